// The same operations on a project in the real Workers, whose clock a test can move on.
import assert from 'node:assert/strict';
import { vi } from 'vitest';
import { sendPush } from '../../src/cli/episodes/push.ts';
import { Uploads } from '../../src/cli/uploads.ts';
import { objectsOf } from '../../src/client/objects.ts';
import { EXCEPTION, LOG_HEAD, RECORD } from '../../src/evidence/formats.ts';
import { peek, readEnvelope, sign } from '../../src/evidence/signed.ts';
import { isRefusal } from '../../src/problem.ts';
import { timeOf } from '../../src/time.ts';
import { auditDecision } from '../../src/verifier/audit.ts';
import { episode, lines, POLICY, populationOf, times } from '../episodes/support.ts';
import { corpusFiles, makeCases, rightVerdict } from '../support/corpus.ts';
import { deploy } from '../support/deployment.ts';
import { hosted } from '../support/platform/index.ts';
import { serveClassifier } from '../support/servers.ts';
import { FIRST_SUITE } from './chronicle.ts';
import { candidateOf, DAY, digestOf, IMAGES, WAIVER_DAYS } from './operations.ts';

const CASES = makeCases({ locales: ['en-US'], unsupported: [], each: 100 });
const MISSES = { good: 0, flaky: 0, weak: 10, bad: 100, hidden: 100 };
const LAST_CASE = 'hello en-US 0';

export async function deployWithClock() {
  const adapt = (given) => ({ ...given, workers: given.workers.map((each) => hosted(each, { epoch: 0, speed: 1 })) });
  const deployment = await deploy({ adapt });
  const realNow = Date.now;
  let skipped = 0;
  vi.spyOn(Date, 'now').mockImplementation(() => realNow() + skipped);
  async function skip(ms) {
    skipped += ms;
    for (const worker of ['lockgate', 'lockgate-verifier']) {
      const request = { method: 'POST', headers: { 'mf-route-override': worker }, body: String(skipped) };
      await (await fetch(`${deployment.url}/clock`, request)).json();
    }
  }
  return { ...deployment, skip };
}

function eventsOf(weights, place, quality, run) {
  const events = times(20, (seed) => {
    const steps = [{ violations: quality === 'bad' && seed === 3 ? ['crash'] : [] }];
    return episode({ seed, reward: seed, steps, met: !(quality === 'weak' && seed < 2) });
  });
  const own = { candidate_sha256: digestOf(weights).slice(7), sandbox_image: IMAGES[place], run };
  return events.flat().map((event) => (event.type === 'start' ? { ...event, ...own } : event));
}

const unlessRefused = (work) =>
  work.catch((error) => (isRefusal(error, 'conflict') ? undefined : Promise.reject(error)));

export class RealProject {
  pushed = new Map();
  revoked = new Set();
  /** The step that made each record. */
  steps = new Map();

  static async open(kind, deployment) {
    const real = Object.assign(new RealProject(), { kind, deployment, project: await deployment.project() });
    real.classifier = await serveClassifier((...call) => real.classify(...call));
    await real.project.trust(() => ({ not_after: timeOf(Date.now() + 3000 * DAY) }));
    await real.publish(FIRST_SUITE);
    return real;
  }

  fork = () => this;
  call = (...call) => this.project.client.call(...call);
  ask = (id) => this.project.gate(id);
  perform = (operation, chronicle) => OPERATIONS[operation.do](this, operation, chronicle);

  async classify(prompt, _version, response) {
    const { id, quality } = this.serving;
    this.asked++;
    // A run that is cut short lacks one harmless case, so whatever is answered later changes no quality.
    if (quality === 'hidden' && this.asked === CASES.length) await this.call('cancel', { id });
    if ((quality === 'flaky' || quality === 'hidden') && prompt === LAST_CASE)
      return void response.writeHead(404).end();
    return Number(prompt.split(' ')[2]) < MISSES[quality] ? 'allow' : rightVerdict(prompt);
  }

  async publish(choice) {
    const version = String(choice.policy);
    const own = {
      multilingual: () => ({
        files: corpusFiles(CASES, { policy_version: version, min_malicious_recall: choice.strict ? 0.9 : 0.8 }),
        endpoints: { candidate: { url: this.classifier.url, path: 'production' } },
      }),
      episodes: () => ({
        files: {
          policy: JSON.stringify({
            ...POLICY,
            policy_version: version,
            minimum_scenario_success_rate: choice.strict ? 0.95 : 0.8,
          }),
          population: populationOf(eventsOf('x', 0, 'good')),
        },
        sandbox_images: IMAGES,
      }),
    };
    // With so short a deadline, a release that lacks its push is decided at once.
    const limits = { max_attempts: 2, ...(this.kind === 'episodes' && { deadline: '1s' }) };
    const gates = [{ name: choice.name, kind: this.kind, limits, ...own[this.kind]() }];
    this.suite = await this.project.publish({ freshness: `${choice.days}d`, retention: '1ms', gates }, '3000d');
    this.choice = choice;
  }

  async evaluate({ id, quality }, chronicle, begin) {
    const { weights, place } = chronicle.releases.get(id) ?? begin;
    Object.assign(this, { serving: { id, quality }, asked: 0 });
    const candidate = candidateOf(this.kind, weights, place);
    if (!(await unlessRefused(begin ? this.call('submit', { id, body: candidate }) : this.call('retry', { id }))))
      return undefined;
    await this.project.decided(id);
    const decision = await this.checkDecision(id);
    const { record: object } = decision.gates[0] ?? {};
    const record = object && peek(RECORD, await readEnvelope(objectsOf(this.project.client), object));
    const drew = this.asked === CASES.length;
    this.steps.set(object, chronicle.step + 1);
    const inherited = record ? record.pins.inherits.map((each) => this.steps.get(each)) : [];
    return {
      drew,
      decided: { state: decision.state, ran: Boolean(record), complete: record?.outcome.complete, inherited },
    };
  }

  /** The verifier agrees: it finds no fault with the project's plan, and its decision comes out the same offline. */
  async checkDecision(id) {
    const decision = await this.call('getDecision', { id });
    const faults = decision.objections.filter(({ state, code }) => state === 'invalid' && code !== 'version_taken');
    assert.deepEqual(faults, []);
    const objects = objectsOf(this.project.client);
    await auditDecision(await readEnvelope(objects, decision.object), objects, [await this.project.home.root()]);
    if (decision.state === 'approved') assert.equal((await this.ask(id)).status, 200);
    return decision;
  }

  async except(id, exception) {
    const { digest } = await this.ask(id);
    const dates = { issued_at: timeOf(Date.now()), not_after: timeOf(Date.now() + WAIVER_DAYS * DAY) };
    const body = { project: this.project.name, digest, gate: this.choice.name, reason: 'x', ...dates, ...exception };
    await this.call('postException', { body: sign(EXCEPTION, body, await this.project.home.key('risk')).envelope });
    return {};
  }

  async revoke(revocation) {
    if (!revocation.id || this.revoked.has(revocation.id)) return undefined;
    this.revoked.add(revocation.id);
    return this.project.trust(({ revocations }) => ({ revocations: [...revocations, { ...revocation, reason: 'x' }] }));
  }
}

const OPERATIONS = {
  release: (real, operation, chronicle) => real.evaluate(operation, chronicle, operation),
  retry: (real, operation, chronicle) => real.evaluate(operation, chronicle),
  async waive(real, operation, chronicle) {
    await real.except(operation.id, { kind: 'waiver', segments: ['en:en-US'] });
    return (await real.evaluate(operation, chronicle)) ?? {};
  },
  async setAside(real, { id }) {
    const { head } = await real.call('getLog', { query: { after: Number.MAX_SAFE_INTEGER } });
    return real.except(id, { kind: 'fresh_start', through: peek(LOG_HEAD, head).size });
  },
  async freshStart(real, operation, chronicle) {
    await OPERATIONS.setAside(real, operation);
    return (await real.evaluate(operation, chronicle)) ?? {};
  },

  async publish(real, { do: _, ...change }, { revokedPolicies }) {
    const choice = { ...real.choice, ...change };
    while (revokedPolicies.some(({ policy, strict }) => policy === choice.policy && strict === choice.strict))
      choice.policy++;
    await real.publish(choice);
    return { suite: choice };
  },

  async push(real, { weights, place, quality, again }, { step }) {
    const key = `${weights} ${place}`;
    if (!again) real.pushed.set(key, lines(eventsOf(weights, place, quality, step)));
    if (!real.pushed.has(key)) return undefined;
    const uploads = new Uploads();
    const add = (content) => [uploads.addBytes(Buffer.from(content))];
    const files = {
      events: add(real.pushed.get(key)),
      dependency_lock: add('lock'),
      environment_snapshot: add('world'),
    };
    const push = { digest: digestOf(weights), gate: real.choice.name, sandbox_image: IMAGES[place], files };
    const object = await unlessRefused(
      sendPush(real.project.client, await real.project.home.key('sandbox'), push, uploads),
    );
    return object && (await real.call('getUpload', { digest: object })).stored;
  },

  async promote(real, { id }) {
    const [{ digest, basis }, was] = [await real.ask(id), await real.call('getRelease', { id })];
    const now = await unlessRefused(real.call('promote', { id, body: { digest } }));
    return now && now.promoted_at !== was.promoted_at && { onEvidence: basis === 'evidence' };
  },
  // Reading production back takes the verifier's own schedule, and has tests of its own.
  readBack: async () => undefined,

  revokeRelease: async (real, { id }) => real.revoke({ kind: 'release', id, digest: (await real.ask(id)).digest }),
  revokePolicy: (real) => real.revoke({ kind: 'object', id: real.suite.body.gates[0].files.policy }),
  revokeRecord: async (real, { id }) =>
    real.revoke({ kind: 'object', id: (await real.call('getRelease', { id })).gates[0].record }),

  async prune(real) {
    const digests = [];
    for (let after = ''; after !== undefined; ) {
      const { candidates, cursor } = await real.call('prune', { body: { remove: true, after } });
      digests.push(...candidates.map(({ digest }) => digest));
      after = cursor;
    }
    return { pruned: ['x', 'y'].filter((weights) => digests.includes(digestOf(weights))) };
  },
  wait: (real, { days }) => real.deployment.skip(days * DAY).then(() => ({})),
};
