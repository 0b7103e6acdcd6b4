import { DurableObject } from 'cloudflare:workers';
import type { Decision, ReplayInput } from '../../schemas/decision.ts';
import type { EntryOf } from '../../schemas/log.ts';
import type { Trust } from '../../schemas/trust.ts';
import type { Client } from '../../src/client/client.ts';
import { remoteObjects } from '../../src/client/objects.ts';
import { DECISION } from '../../src/evidence/formats.ts';
import type { Signed } from '../../src/evidence/signed.ts';
import { sign } from '../../src/evidence/signed.ts';
import { isRefusal, messageOf } from '../../src/problem.ts';
import { readForReplay } from '../../src/releases/selection.ts';
import { emit } from '../../src/telemetry.ts';
import { checkedObjects } from '../../src/verifier/checked-objects.ts';
import { type Replayer, RULES } from '../../src/verifier/input.ts';
import { abandon, replay } from '../../src/verifier/replay.ts';
import { liveSpotCheck } from '../../src/verifier/spot-check.ts';
import { Alarm } from '../alarm.ts';
import { isLocal, rootKeyOf } from '../settings.ts';
import { Blobs } from '../stores/blobs.ts';
import type { Queued } from '../stores/retry-queue.ts';
import { SliceOver, sliceOf } from '../stores/slice.ts';
import { checkInOf } from './check-in.ts';
import { apiOf, type VerifierEnv, verifierKeyOf } from './env.ts';
import { ReadBacks } from './read-back.ts';
import { Replica, type Task } from './replica.ts';
import { spotMemoryIn } from './spot-memory.ts';

/** One fault may pass. After this many in a row, the verifier says why it is stuck, and gives up at the deadline. */
const FAULTS_TO_STALL = 3;

/** One project's second identity: replays each evaluation that the log announces, and signs the decision. */
export class Verifier extends DurableObject<VerifierEnv> {
  readonly #alarm = new Alarm(this.ctx.storage, 'verifier');
  readonly #replica = new Replica(this.ctx.storage);
  readonly #blobs = new Blobs(this.ctx.storage.sql);
  readonly #readBacks = new ReadBacks(this.ctx.storage.kv, this.#replica.log, this.env);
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
    const trust = await this.#replica.catchUp(api, rootKeyOf(this.env));
    if (!trust) return 0;
    const nextRead = await this.#readBacks.advance(api, trust.body);
    const { tasks } = this.#replica;
    // The task that has waited longest goes next, so that neither a large nor a stuck one holds up the rest.
    const [next] = tasks.due(Date.now(), 1);
    if (next) return this.#work(api, next, trust).then(() => 0);
    const nextTask = tasks.msUntilDue(Date.now());
    if (nextTask !== undefined) return Math.min(nextTask, nextRead ?? nextTask);
    this.#blobs.clear('');
    return nextRead;
  }

  async #work(api: Client, waiting: Queued<Task>, trust: Signed<Trust>): Promise<void> {
    const { log, tasks } = this.#replica;
    const { id: release, task, failures, fault } = waiting;
    const { evaluated } = task;
    // A new trust file may revoke what finished steps relied on, or mend what they stumbled over.
    const begun = task.begun?.trust === trust.object ? task.begun : { now: Date.now(), trust: trust.object };
    if (begun !== task.begun) this.#blobs.clear(`${evaluated}/`);
    const item = { ...waiting, task: { evaluated, begun } };
    // Counted as failed until it ends otherwise, so that even a slice that exhausts the isolate backs off.
    tasks.fail(item, 'the replay keeps breaking off', Date.now());

    const history = readForReplay(log, log.entry(evaluated) as EntryOf<'evaluated'>, trust.body);
    const input = { project: api.project, trust: trust.object, log: log.head(evaluated), evaluated, history };
    try {
      const givenUp = fault && failures >= FAULTS_TO_STALL && (await this.#giveUp(api, release, input, fault));
      await this.#handIn(api, givenUp || (await replay(input, this.#replayer(api, evaluated, begun.now))));
    } catch (error) {
      if (error instanceof SliceOver) return tasks.postpone({ ...item, failures: 0 }, Date.now());
      // A conflict means that the release has its decision, or has been retried since.
      if (!isRefusal(error, 'conflict')) {
        tasks.fail(item, messageOf(error).slice(0, 1000), Date.now());
        return emit('replay_postponed', { project: api.project, release, error: messageOf(error) });
      }
    }
    tasks.remove(release);
    this.#blobs.clear(`${evaluated}/`);
  }

  /** Tells the project why the release waits, and gives a decision if its deadline has passed. */
  async #giveUp(api: Client, release: string, input: ReplayInput, reason: string): Promise<Decision | undefined> {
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
