import { randomBytes } from 'node:crypto';
import type { Case } from '../../../schemas/gates/multilingual.ts';
import type { State } from '../../../schemas/state.ts';
import type { Trust } from '../../../schemas/trust.ts';
import type { Client } from '../../client/client.ts';
import { manifestBytes } from '../../corpus/manifest.ts';
import { policyBytes, startingPolicy } from '../../corpus/policy.ts';
import { sha256 } from '../../evidence/digest.ts';
import { later, timeOf } from '../../time.ts';
import type { Home } from '../project/home.ts';
import { firstTrust, type Identity, keyOf, newIdentity } from '../project/identity.ts';
import { trustInForce } from '../project/trust-file.ts';
import { follow } from '../releases/follow.ts';
import { issueSuite } from '../suite/issue.ts';
import { Uploads } from '../uploads.ts';
import type { Play } from './plays.ts';

const LIFETIME = '1h';

export interface Result {
  play: string;
  expected: State;
  /** What the gate route said. */
  state: State;
  reason?: string;
  held: boolean;
}

/** A throwaway project in a real deployment. It is marked as a drill, and its keys and tokens last an hour. */
export class DrillProject {
  private constructor(
    readonly client: Client,
    private readonly identity: Identity,
    private readonly fixtureUrl: string,
    private readonly timeoutMs: number,
  ) {}

  static async create(home: Home, fixtureUrl: string, timeoutMs: number): Promise<DrillProject> {
    const identity = newIdentity();
    identity.keys.root = await home.pem('root');
    const real = await home.client();
    const project = `drill-${randomBytes(6).toString('hex')}`;
    const changes = drillTrust((await trustInForce(home, real)).body, firstTrust(project, identity).body);
    const client = real.with({ project, token: identity.tokens.admin });
    await client.call('putTrust', { body: firstTrust(project, identity, changes).envelope });
    return new DrillProject(client, identity, fixtureUrl, timeoutMs);
  }

  async publish(cases: Case[], { freshness = LIFETIME, deadline = LIFETIME } = {}): Promise<void> {
    const uploads = new Uploads();
    const corpus = uploads.addBytes(manifestBytes(cases));
    const files = { corpus, policy: uploads.addBytes(policyBytes(startingPolicy(cases, corpus))) };
    const endpoints = { candidate: { url: `${this.fixtureUrl}/{version}`, path: 'stand-in' } } as const;
    const gate = {
      name: 'drill',
      kind: 'multilingual',
      files,
      endpoints,
      limits: { deadline, concurrency: 5 },
    } as const;
    await uploads.sendTo(this.client);
    await issueSuite(this.client, { freshness, gates: [gate] }, keyOf(this.identity, 'policy'), LIFETIME);
  }

  async play(play: Play): Promise<Result> {
    const { name: id } = play;
    await this.client.call('submit', { id, body: { digest: digestOf(id), version: id } });
    await follow(this.client, id, { timeoutMs: this.timeoutMs, quiet: true });
    return this.readBack(play, id);
  }

  async readBack({ name, expected, naming = '' }: Play, id: string, digest = digestOf(id)): Promise<Result> {
    const { state, reasons } = await this.client.gate(id, digest);
    return {
      play: name,
      expected,
      state,
      reason: reasons[0],
      held: state === expected && reasons.join().includes(naming),
    };
  }
}

export function digestOf(id: string): string {
  return `sha256:${sha256(`drill ${id}`)}`;
}

/** The deployment's own evaluator and verifier take part, as the real project's trust file names them. */
function drillTrust(real: Trust, fresh: Trust): Partial<Trust> {
  const not_after = later(timeOf(Date.now()), LIFETIME);
  const tokens = [
    ...fresh.tokens.filter(({ name }) => name === 'admin'),
    ...real.tokens.filter(({ scopes }) => scopes.includes('verify')),
  ];
  return {
    drill: true,
    not_after,
    keys: [
      ...fresh.keys.filter(({ role }) => role === 'policy'),
      ...real.keys.filter(({ role }) => role === 'evaluator' || role === 'verifier'),
    ],
    tokens: tokens.map((token) => ({ ...token, not_after })),
    revocations: real.revocations.filter(({ kind }) => kind === 'key'),
  };
}
