import { join } from 'node:path';
import { stringify } from 'yaml';
import type { Candidate } from '../../../schemas/candidate.ts';
import type { ReleaseStatus } from '../../../schemas/release.ts';
import type { State } from '../../../schemas/state.ts';
import { announce } from '../../client/announce.ts';
import { sha256 } from '../../evidence/digest.ts';
import { demand } from '../../problem.ts';
import { viewFor } from '../../report/views.ts';
import { writeOutput } from '../files.ts';
import { type Responder, type Served, serveJson } from '../local/serve.ts';
import type { LocalWorkers } from '../local/workers.ts';
import { CONFIG_FILE, Home } from '../project/home.ts';
import { firstTrust, type Identity } from '../project/identity.ts';
import { writeIdentity } from '../project/init.ts';
import { saveTrust } from '../project/trust-file.ts';
import { follow } from '../releases/follow.ts';
import { publish } from '../suite/publish.ts';
import { formatTable } from '../terminal.ts';

/** Every release of the demo is started by a signed webhook, as a pipeline would start it. */
export const SOURCE = { name: 'pipeline', kind: 'standard', secret: 'WEBHOOK_PIPELINE' } as const;

const MOST_ROWS = 6;
const MOST_REASONS = 3;
export const TIMEOUT_MS = 120_000;

/** One gate's part of the demo. */
export type GateDemo = (demo: DemoRunner) => Promise<void>;

/** What each gate's demo uses: both Workers, a folder for the projects, and the releases so far. */
export class DemoRunner {
  readonly releases: { home: Home; status: ReleaseStatus }[] = [];
  readonly #servers: Served[] = [];

  constructor(
    readonly workers: LocalWorkers,
    private readonly identity: Identity,
    private readonly webhookSecret: string,
    private readonly folder: string,
    readonly say: (text: string) => void,
  ) {}

  /** Serves a JSON endpoint on loopback, and gives its origin. */
  async serve<Body>(reply: Responder<Body>): Promise<string> {
    const served = await serveJson(reply);
    this.#servers.push(served);
    return served.url;
  }

  /** Does what a user would: `init`, write lockgate.yaml and its files, `publish`. */
  async project(name: string, suite: object, files: Record<string, string | Uint8Array>): Promise<Home> {
    const home = new Home(join(this.folder, name, CONFIG_FILE), name, this.workers.url);
    await writeIdentity(home, this.identity);
    await saveTrust(home, firstTrust(name, this.identity, { credentials: [SOURCE.secret] }));
    await writeOutput(home.config, stringify({ project: name, webhooks: [SOURCE], ...suite }));
    for (const [file, content] of Object.entries(files)) await writeOutput(join(home.folder, file), content);
    await publish(home);
    return home;
  }

  /** Submits a release and shows the gate's answer. The demo fails if that is not the expected one. */
  async release(home: Home, id: string, candidate: Candidate, expected: State): Promise<void> {
    const client = await home.client();
    const { fate } = await announce(client, { source: SOURCE.name, secret: this.webhookSecret }, id, candidate);
    this.say(`  POST /v1/projects/${home.project}/webhooks/${SOURCE.name}, signed → ${id} ${fate}`);
    const status = await follow(client, id, { timeoutMs: TIMEOUT_MS, quiet: true });
    const { state, reasons } = await client.gate(id, candidate.digest);
    demand(state === expected, `the demo's ${id} came out ${state}, not ${expected}: ${reasons[0]}`, 'unavailable');
    this.releases.push({ home, status });

    for (const { name, kind } of status.gates) {
      const { columns, rows } = viewFor(kind).table(await client.call('getReport', { id, query: { gate: name } }));
      this.say(formatTable({ columns, rows: rows.slice(0, MOST_ROWS) }).replace(/^/gm, '  '));
    }
    this.say(`  GET /v1/projects/${home.project}/releases/${id}/gate → ${state === 'approved' ? 200 : 409} ${state}`);
    for (const reason of reasons.slice(0, MOST_REASONS)) this.say(`    ${reason}`);
    this.say('');
  }

  close(): void {
    for (const server of this.#servers) server.close();
  }
}

/** A demo candidate has no weights, so its digest is taken over whatever defines it. */
export function candidateOf(version: string, definition: unknown): Candidate {
  return { version, digest: `sha256:${sha256(JSON.stringify([version, definition]))}` };
}
