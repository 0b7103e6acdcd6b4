import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import type { MiniflareOptions, WorkerOptions } from 'miniflare';
import { demand, messageOf, Problem } from '../../problem.ts';
import { preventOrphans } from './orphans.ts';

/** PEM texts. With `ca`, no other authority is trusted. */
export interface Tls {
  ca?: string;
  certificate?: string;
  key?: string;
}

export interface LocalSetup {
  /** The root public key and the evaluator's private key, in PEM. */
  root: string;
  evaluatorKey: string;
  /** Without it no verifier runs, and so nothing is ever approved. */
  verifier?: { key: string; token: string };
  /** A folder to keep the Workers' storage in, which the caller has locked. Without it, storage ends with them. */
  state?: string;
  port?: number;
  /** Further Worker secrets, and mTLS bindings, by name. */
  secrets?: Record<string, string>;
  bindings?: Record<string, Tls>;
  /** For calls that go through no binding. */
  tls?: Tls;
  onLog?(line: string): void;
  /** Where the bundles api.js and verifier.js are; by default, beside the command. */
  bundles?: URL;
  /** Lets tests and benchmarks wrap or watch the Workers. */
  adapt?(options: MiniflareOptions & { workers: WorkerOptions[] }): MiniflareOptions;
}

export interface LocalWorkers {
  url: string;
  /** Fires each Worker's cron trigger. The verifier begins to poll at its first. */
  tick(): Promise<void>;
  stop(): Promise<void>;
}

/** Runs the deployable bundles in workerd, on loopback. This is the only file that knows Miniflare's options. */
export async function startWorkers(setup: LocalSetup): Promise<LocalWorkers> {
  preventOrphans();
  const workers = [await apiWorker(setup), ...(setup.verifier ? [await verifierWorker(setup, setup.verifier)] : [])];
  const options: MiniflareOptions & { workers: WorkerOptions[] } = {
    host: '127.0.0.1',
    port: setup.port ?? 0,
    cf: false,
    defaultPersistRoot: setup.state,
    unsafeTriggerHandlers: true,
    handleRuntimeStdio(...streams: Readable[]) {
      for (const input of streams) createInterface({ input }).on('line', (line) => setup.onLog?.(line));
    },
    workers,
  };
  // With `import`, Node would scan Miniflare's 4 MB twice more before running it.
  const { Miniflare }: typeof import('miniflare') = createRequire(import.meta.url)('miniflare');
  const miniflare = new Miniflare(setup.adapt?.(options) ?? options);
  const { origin: url } = await miniflare.ready.catch(async (error) => {
    await miniflare.dispose().catch(() => {});
    throw new Problem('unavailable', `the Workers did not start: ${messageOf(error)}`);
  });

  async function fire({ name = '' }: WorkerOptions): Promise<void> {
    const response = await fetch(`${url}/cdn-cgi/handler/scheduled`, { headers: { 'mf-route-override': name } });
    demand(response.ok, `the cron trigger of ${name} failed: ${await response.text()}`, 'unavailable');
  }
  return { url, tick: async () => void (await Promise.all(workers.map(fire))), stop: () => miniflare.dispose() };
}

async function apiWorker(setup: LocalSetup): Promise<WorkerOptions> {
  const common = await commonOptions(setup, 'api.js');
  return {
    ...common,
    name: 'lockgate',
    bindings: { ...common.bindings, EVALUATOR_KEY: setup.evaluatorKey },
    r2Buckets: { EVIDENCE: 'lockgate-evidence' },
    durableObjects: sqliteObjects({ PROJECTS: 'Project', RUNS: 'Run', LANES: 'Lane', REGISTRY: 'Registry' }),
  };
}

async function verifierWorker(
  setup: LocalSetup,
  { key, token }: { key: string; token: string },
): Promise<WorkerOptions> {
  const common = await commonOptions(setup, 'verifier.js');
  return {
    ...common,
    name: 'lockgate-verifier',
    bindings: { ...common.bindings, VERIFIER_KEY: key, VERIFIER_TOKEN: token },
    serviceBindings: { ...common.serviceBindings, API: 'lockgate' },
    durableObjects: sqliteObjects({ POLLER: 'Poller', VERIFIERS: 'Verifier' }),
  };
}

async function commonOptions(setup: LocalSetup, bundle: string): Promise<WorkerOptions> {
  const contents = await readFile(new URL(bundle, setup.bundles ?? import.meta.url), 'utf8');
  const bindings = Object.entries(setup.bindings ?? {}).map(([name, tls]) => [name, network(tls)]);
  return {
    modules: [{ type: 'ESModule', path: bundle, contents }],
    compatibilityDate: '2026-04-26',
    compatibilityFlags: ['nodejs_compat'],
    bindings: { ...setup.secrets, ROOT_PUBLIC_KEY: setup.root, LOCAL_MODE: true },
    serviceBindings: Object.fromEntries(bindings),
    outboundService: setup.tls && network(setup.tls),
    // Otherwise every outgoing request passes through one more Worker.
    stripCfConnectingIp: false,
  };
}

function sqliteObjects(classes: Record<string, string>): WorkerOptions['durableObjects'] {
  return Object.fromEntries(Object.entries(classes).map(([name, className]) => [name, { className, useSQLite: true }]));
}

function network({ ca, certificate, key }: Tls): WorkerOptions['outboundService'] {
  const keypair = key && certificate ? { privateKey: key, certificateChain: certificate } : undefined;
  // workerd reads one certificate from each entry.
  const trustedCertificates = ca?.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  const tlsOptions = { trustBrowserCas: !ca, trustedCertificates, keypair };
  return { network: { allow: ['public', 'private', '240.0.0.0/4'], tlsOptions } };
}
