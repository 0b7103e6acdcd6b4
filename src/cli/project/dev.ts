import { join } from 'node:path';
import * as z from 'zod';
import { milliseconds } from '../../../schemas/common.ts';
import { CredentialName } from '../../../schemas/endpoint.ts';
import { Client } from '../../client/client.ts';
import { TRUST } from '../../evidence/formats.ts';
import { peek } from '../../evidence/signed.ts';
import { demand, isRefusal, messageOf, validate } from '../../problem.ts';
import { sleep } from '../../time.ts';
import { readText } from '../files.ts';
import { noteAddress } from '../local/address.ts';
import { lockState } from '../local/lock.ts';
import { readTls, type TlsFlags } from '../local/tls.ts';
import { type LocalSetup, startWorkers } from '../local/workers.ts';
import { answer, warn } from '../terminal.ts';
import { CONFIG_FILE, Home } from './home.ts';
import { foldersSharingState, listAsSharing } from './shared-state.ts';
import { savedTrust, trustInForce } from './trust-file.ts';

const DEV_PORT = 8787;

interface DevFlags extends TlsFlags {
  config?: string;
  port?: number;
  binding?: string;
  cronEvery: string;
  json?: boolean;
}

export async function devCommand(flags: DevFlags): Promise<void> {
  const home = await Home.open(flags);
  const port = validate(z.int().min(0).max(65_535), flags.port ?? DEV_PORT, '--port');
  const state = home.secret('state');
  const setup: LocalSetup = {
    root: await readText(home.rootFile),
    evaluatorKey: await home.pem('evaluator'),
    verifier: { key: await home.pem('verifier'), token: await home.token('verifier') },
    state,
    secrets: { ...secretsIn(process.env), ...(await home.webhookSecrets()) },
    ...(await tlsOf(flags)),
    onLog: warn,
  };
  const lock = await lockState(state);
  // The storage may be an older copy that lacks a revocation. Until its trust files are reconciled, the
  // Workers listen on a random port that no client knows.
  let workers = await startWorkers(setup);
  try {
    await listAsSharing(home);
    for (const folder of await foldersSharingState(home)) await reconcileTrust(folder, workers.url);
    if (port !== 0) {
      await workers.stop();
      workers = await startWorkers({ ...setup, port });
    }
    const { url } = workers;
    await noteAddress(state, url);
    await workers.tick();
    answer(
      flags,
      { url, project: home.project },
      `The API, its web view and the verifier are running at ${url}. Ctrl-C stops them.`,
    );
    for (;;) {
      await sleep(Math.min(milliseconds(flags.cronEvery), 2 ** 31 - 1));
      await workers.tick();
    }
  } finally {
    await workers.stop().finally(() => lock.close());
  }
}

async function reconcileTrust(folder: string, url: string): Promise<void> {
  const config = join(folder, CONFIG_FILE);
  const saved = await savedTrust(new Home(config, ''));
  if (!saved) return;
  const home = new Home(config, peek(TRUST, saved).project, url, { LOCKGATE_ROOT_KEY: process.env.LOCKGATE_ROOT_KEY });
  const client = new Client({ url, project: home.project, token: await home.token('verifier') });
  await trustInForce(home, client).catch((error) => {
    // Expired, or signed by a former root key: the gate says no until `renew trust`, which needs the Workers running.
    if (!isRefusal(error, 'invalid')) throw error;
    warn(`${home.project}: ${messageOf(error)}`);
  });
}

function secretsIn(env: NodeJS.ProcessEnv): Record<string, string> {
  const named = Object.entries(env).filter(([name]) => CredentialName.safeParse(name).success);
  return Object.fromEntries(named) as Record<string, string>;
}

async function tlsOf({ binding, ...flags }: DevFlags): Promise<Pick<LocalSetup, 'tls' | 'bindings'>> {
  const tls = await readTls(flags);
  if (!binding) return { tls };
  demand(tls, '--binding needs --ca, or --client-cert and --client-key');
  return { bindings: { [validate(CredentialName, binding, '--binding')]: tls } };
}
