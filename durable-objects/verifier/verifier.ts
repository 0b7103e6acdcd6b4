import { DurableObject } from 'cloudflare:workers';
import type { Decision, ReplayInput } from '../../schemas/decision.ts';
import type { EntryOf } from '../../schemas/log.ts';
import type { Trust } from '../../schemas/trust.ts';
import type { Client } from '../../src/client/client.ts';
import { remoteObjects } from '../../src/client/objects.ts';
import { checkedObjects } from '../../src/evidence/checked.ts';
import { DECISION } from '../../src/evidence/formats.ts';
import type { Signed } from '../../src/evidence/signed.ts';
import { sign } from '../../src/evidence/signed.ts';
import { isProblem, messageOf } from '../../src/problem.ts';
import { readForReplay } from '../../src/releases/selection.ts';
import { emit } from '../../src/telemetry.ts';
import { backoff } from '../../src/time.ts';
import { type Replayer, RULES } from '../../src/verifier/input.ts';
import { abandon, replay } from '../../src/verifier/replay.ts';
import { liveSpotCheck } from '../../src/verifier/spot-check.ts';
import { Alarm } from '../alarm.ts';
import { isLocal, rootKeyOf } from '../settings.ts';
import { Blobs } from '../stores/blobs.ts';
import { SliceOver, sliceOf } from '../stores/slice.ts';
import { checkInOf } from './check-in.ts';
import { apiOf, type VerifierEnv, verifierKeyOf } from './env.ts';
import { Lookout } from './lookout.ts';
import { Mirror, type Task } from './mirror.ts';
import { spotMemoryIn } from './spot-memory.ts';

/** One fault may pass. After this many in a row, the verifier says why it is stuck, and gives up at the deadline. */
const FAULTS_TO_STALL = 3;

/** One project's second identity: replays each evaluation that the log announces, and signs the decision. */
export class Verifier extends DurableObject<VerifierEnv> {
  readonly #alarm = new Alarm(this.ctx.storage, 'verifier');
  readonly #mirror = new Mirror(this.ctx.storage);
  readonly #blobs = new Blobs(this.ctx.storage.sql);
  readonly #lookout = new Lookout(this.ctx.storage.kv, this.#mirror.log, this.env);
  #busy = false;

  wake(project: string): void {
    if (!this.ctx.storage.kv.get('project')) this.ctx.storage.kv.put('project', project);
    if (!this.#busy) this.#alarm.now();
  }

  override async alarm(): Promise<void> {
    const project = this.ctx.storage.kv.get('project') as string;
    this.#busy = true;
    await this.#alarm.ring(
      () => this.#slice(apiOf(this.env, project)),
      () => ({ project }),
    );
    this.#busy = false;
  }

  async #slice(api: Client): Promise<number | undefined> {
    const trust = await this.#mirror.catchUp(api, rootKeyOf(this.env));
    if (!trust) return 0;
    // The task that has waited longest goes next, so that neither a large nor a stuck one holds up the rest.
    const [next] = this.#mirror.tasks().sort(([, a], [, b]) => a.notBefore - b.notBefore || a.evaluated - b.evaluated);
    const nextLook = await this.#lookout.advance(api, trust.body);
    if (!next) {
      this.#blobs.clear('');
      return nextLook;
    }
    const [release, task] = next;
    if (task.notBefore > Date.now()) return Math.min(task.notBefore - Date.now(), nextLook ?? Infinity);
    await this.#work(api, release, task, trust);
    return 0;
  }

  async #work(api: Client, release: string, waiting: Task, trust: Signed<Trust>): Promise<void> {
    // A new trust file may revoke what finished steps relied on, or mend what they stumbled over.
    const goesOn = waiting.begun?.trust === trust.object && waiting.begun.rules === RULES;
    const begun = (goesOn && waiting.begun) || { now: Date.now(), trust: trust.object, rules: RULES };
    const { evaluated } = waiting;
    if (begun !== waiting.begun) this.#blobs.clear(`${evaluated}/`);
    // Counted as failed until it ends otherwise, so that even a slice that exhausts the isolate backs off.
    const failures = waiting.failures + 1;
    const task = { ...waiting, begun, failures, notBefore: Date.now() + backoff(failures, 200, 30_000) };
    this.#mirror.setTask(release, task);

    const { log } = this.#mirror;
    const history = readForReplay(log, log.entry(evaluated) as EntryOf<'evaluated'>, trust.body);
    const input = { project: api.project, trust: trust.object, log: log.head(evaluated), evaluated, history };
    try {
      const givenUp = failures > FAULTS_TO_STALL && (await this.#giveUp(api, release, input, waiting.fault));
      await this.#handIn(api, givenUp || (await replay(input, this.#replayer(api, evaluated, begun.now))));
    } catch (error) {
      if (error instanceof SliceOver)
        return this.#mirror.setTask(release, { ...task, failures: 0, notBefore: Date.now() });
      // A conflict means that the release has its decision, or has been retried since.
      if (!isProblem(error) || error.problem !== 'conflict') {
        this.#mirror.setTask(release, { ...task, fault: messageOf(error).slice(0, 1000) });
        return emit('replay_postponed', { project: api.project, release, error: messageOf(error) });
      }
    }
    this.#mirror.setTask(release, undefined);
    this.#blobs.clear(`${evaluated}/`);
  }

  async #giveUp(
    api: Client,
    release: string,
    input: ReplayInput,
    reason = 'the replay keeps breaking off',
  ): Promise<Decision | undefined> {
    const { evaluated } = input;
    await api.call('checkIn', { body: { ...checkInOf(this.env), stalled: { release, evaluated, reason } } });
    return abandon(input, this.#replayer(api, evaluated, Date.now()), reason);
  }

  #replayer(api: Client, evaluated: number, now: number): Replayer {
    const workspace = sliceOf(this.#blobs, `${evaluated}/`);
    return {
      ...{ workspace, now, rules: RULES, root: rootKeyOf(this.env), local: isLocal(this.env) },
      objects: checkedObjects(remoteObjects(api), workspace),
      spotCheck: (settings, record, related) =>
        liveSpotCheck(settings, record, related, spotMemoryIn(this.ctx.storage.sql), this.env),
    };
  }

  async #handIn(api: Client, decision: Decision): Promise<void> {
    const { envelope } = sign(DECISION, decision, verifierKeyOf(this.env));
    const { object } = await api.call('postDecision', { body: envelope });
    emit('decided', { project: api.project, release: decision.release, state: decision.state, decision: object });
  }
}
