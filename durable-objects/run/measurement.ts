import type { Chunk } from '../../schemas/observation.ts';
import type { Outcome } from '../../schemas/record.ts';
import type { Progress } from '../../schemas/release.ts';
import { destinationOf, endpointsOf } from '../../src/calls/destination.ts';
import { kindOf, stopsRun } from '../../src/calls/failures.ts';
import { type Assignment, type LaneOrders, type LaneReport, lanesFor, NOTHING_TO_DO } from '../../src/calls/lanes.ts';
import type { Send } from '../../src/calls/observations.ts';
import { probeVersion } from '../../src/calls/probe.ts';
import { cutRanges } from '../../src/calls/ranges.ts';
import type { Round } from '../../src/calls/round.ts';
import { sha256 } from '../../src/evidence/digest.ts';
import { RECORD } from '../../src/evidence/formats.ts';
import { peek, readEnvelope, sign } from '../../src/evidence/signed.ts';
import { evaluateAttempt, type Outlook } from '../../src/gates/evaluation.ts';
import { gateFor } from '../../src/gates/index.ts';
import { demand, isPermanent, messageOf } from '../../src/problem.ts';
import { connect } from '../../src/protocols/http.ts';
import { describeFailure } from '../../src/protocols/version.ts';
import { type Job, outcomeOf, recordOf, type Stop, stoppedOutcome } from '../../src/releases/record.ts';
import { emit } from '../../src/telemetry.ts';
import { toBytes } from '../../src/text/utf8.ts';
import { backoff, later, timeOf } from '../../src/time.ts';
import type { Workspace } from '../../src/workflow/workspace.ts';
import type { Alarm } from '../alarm.ts';
import { bucketOf, type Env, evaluatorKeyOf, projectOf } from '../env.ts';
import { Blobs } from '../stores/blobs.ts';
import { SliceOver, sliceOf } from '../stores/slice.ts';
import { Dispatcher, WATCH_MS } from './dispatcher.ts';
import { Ranges } from './ranges.ts';

/** About two minutes of failing storage. The answers so far stand, so a retry loses nothing. */
const MOST_FAILED_SLICES = 12;
/** Longer than any request stays open. A lane that has not handed in by then is not going to. */
const LONGEST_STOP_MS = 15 * 60_000;
/** A 401 or 403 may last for a moment while a version is being deployed. */
const DENIED_PROBES = 6;

interface RunState {
  /** The probe has been answered under the candidate's version. */
  greeted?: true;
  /** The round that the lanes are working on. */
  assignment?: Assignment;
  /** When they were given it, and how many requests had an answer then. */
  pace?: { since: number; done: number };
  stop?: Stop & { at: number };
  ending?: { outcome: Outcome; at: string };
}

/** Takes a run from its job to its signed record, one slice at a time. */
export class Measurement {
  readonly id: string;
  readonly #blobs: Blobs;
  readonly #ranges: Ranges;
  readonly #dispatcher: Dispatcher;
  #state: RunState;
  #waiting: { reason: string; probes: number; setupFaults: number } | undefined;

  constructor(
    private readonly job: Job,
    private readonly env: Env,
    private readonly storage: DurableObjectStorage,
    private readonly alarm: Alarm,
  ) {
    const { project, attempt } = job.attempt;
    this.id = `${project}/${attempt}`;
    this.#state = storage.kv.get('state') ?? {};
    this.#blobs = new Blobs(storage.sql);
    this.#ranges = new Ranges(storage.sql, this.#blobs);
    this.#dispatcher = new Dispatcher(this.#ranges, job.settings.limits, (lane, workers) =>
      env.LANES.getByName(`${this.id}/${lane}`).wake({ project, attempt, lane, workers }),
    );
  }

  stop(status: Stop['status'], reason: string, remedy?: Stop['remedy']): void {
    if (this.#state.stop || this.#state.ending) return;
    this.#save({ stop: { status, reason, remedy, at: Date.now() } });
    this.alarm.now();
  }

  sync(report: LaneReport): LaneOrders {
    const { assignment, ending } = this.#state;
    // The record is being written from the chunks as they are.
    if (ending) return NOTHING_TO_DO;
    const fault = this.#dispatcher.faultIn(report, assignment);
    if (fault) this.stop('error', fault);
    const orders = this.#dispatcher.ordersFor(report, assignment, Boolean(this.#state.stop));
    if (report.handIns.length > 0 && !orders.more && this.#ranges.busyLanes().length === 0) this.alarm.now();
    return { ...orders, cutOff: orders.stop && this.#msLeft() === 0 };
  }

  progress(): Progress {
    const { total, done } = this.#ranges.counts();
    const answered = Math.min(total, done + this.#dispatcher.underWay);
    const { assignment, pace } = this.#state;
    const each = assignment && pace && answered > pace.done && (Date.now() - pace.since) / (answered - pace.done);
    const ms_left = each ? Math.round(each * (total - answered)) : undefined;
    const awaits_version = Boolean(this.#waiting && !this.#state.stop);
    return { activity: this.#activity(total), awaits_version, answered, total, ms_left };
  }

  /** Returns the time until the next slice, or nothing once the project has the record. */
  async advance(): Promise<number | undefined> {
    const { settings } = this.job;
    if (this.#msLeft() === 0) {
      const waiting = this.#waiting ? `, ${this.#activity(0)}` : '';
      this.stop('error', `the run passed its deadline of ${settings.limits.deadline}${waiting}`);
    }

    const { assignment, stop } = this.#state;
    const lent = this.#ranges.busyLanes().length > 0;
    if (assignment && (stop ? lent && Date.now() < stop.at + LONGEST_STOP_MS : lent || this.#ranges.hasFree())) {
      await this.#dispatcher.watch(assignment, Boolean(stop));
      return WATCH_MS;
    }
    if (!this.#state.ending) {
      const outcome = await (stop ? this.#conclude(stop) : this.#evaluate());
      if (typeof outcome === 'number') return outcome;
      this.#save({ ending: { outcome, at: timeOf(Date.now()) } });
    }
    await this.#seal(this.#state.ending as NonNullable<RunState['ending']>);
    return undefined;
  }

  /** The outcome, or the time until it is worth going on. */
  async #evaluate(): Promise<Outcome | number> {
    const { attempt, settings } = this.job;
    const bucket = bucketOf(this.env, attempt.project);
    if (this.#state.assignment) this.#save({ assignment: undefined });
    try {
      const evaluation = await evaluateAttempt(attempt, settings, {
        objects: bucket,
        workspace: sliceOf(this.#blobs),
        keep: (bytes) => bucket.keep(bytes),
        chunksFor: (...round) => this.#chunksFor(...round),
      });
      return outcomeOf(evaluation);
    } catch (error) {
      if (error instanceof SliceOver) return error.resumeInMs;
      if (this.#mayPass(error)) throw error;
      const ofTheInput = isPermanent(error) && (error.problem === 'invalid' || error.problem === 'too_large');
      this.stop(ofTheInput ? 'invalid' : 'error', messageOf(error));
      return 0;
    }
  }

  /** A stopped run makes no report, but stopping it must not hide a critical failure among its answers. */
  async #conclude(stop: Stop): Promise<Outcome | number> {
    const { attempt, settings } = this.job;
    const outcome = { ...stoppedOutcome(stop, this.#ranges.oldest()), greeted: this.#state.greeted };
    if (!outcome.observed_since || !gateFor(settings.kind).hasCriticalAssertions) return outcome;
    try {
      const { report } = await evaluateAttempt(attempt, settings, {
        stopped: true,
        objects: bucketOf(this.env, attempt.project),
        workspace: sliceOf(this.#blobs),
        keep: async (bytes) => sha256(bytes),
        chunksFor: async ({ name }) => this.#ranges.chunks(name),
      });
      return { ...outcome, failed_critical: report.failed_critical };
    } catch (error) {
      if (error instanceof SliceOver) return error.resumeInMs;
      if (this.#mayPass(error)) throw error;
      return outcome;
    }
  }

  #mayPass(error: unknown): boolean {
    return !isPermanent(error) && this.alarm.failures < MOST_FAILED_SLICES;
  }

  /** Sets the lanes going and ends the slice, until a later slice finds the round done. */
  async #chunksFor<Input, Answer>(
    round: Round<Input, Answer>,
    lacks: (key: string) => boolean,
    workspace: Workspace,
    outlook: Outlook,
  ): Promise<Chunk[]> {
    const { attempt, settings, local } = this.job;
    const { concurrency, max_calls, max_tries, requests_per_second, wait_for_version } = settings.limits;
    await cutRanges(round, lacks, lanesFor(concurrency), workspace, (pile, ranges) => {
      this.#ranges.replacePile(round.name, pile, ranges);
    });
    const open = this.#ranges.openIn(round.name);
    if (open === 0) return this.#ranges.chunks(round.name);

    const total = this.#ranges.counts().total + (max_calls ? await outlook.laterRequests() : 0);
    if (total > (max_calls ?? total)) {
      this.stop('error', `the run needs ${total} requests, and max_calls is ${max_calls}`, 'publish');
      throw new SliceOver(0);
    }
    const destination = destinationOf(round, endpointsOf(settings, attempt.candidate, local));
    // Only the probe goes through this, but it also shows that the credentials are there.
    const send = connect({ ...destination, timeoutMs: Math.min(destination.timeoutMs, this.#msLeft()) }, this.env);
    const isFirst = this.#ranges.chunks().every(({ endpoint }) => endpoint !== round.endpoint);
    if (wait_for_version && isFirst && round.probe !== undefined) await this.#awaitVersion(round, send);

    const assignment: Assignment = {
      round: round.name,
      endpoint: round.endpoint,
      destination,
      requests: this.#ranges.counts(round.name).total,
      heard: outlook.heard,
      maxTries: max_tries,
      lanes: Math.min(lanesFor(concurrency), open),
      requestsPerSecond: requests_per_second,
    };
    this.#save({ assignment, pace: { since: Date.now(), done: this.#ranges.counts().done } });
    if (!this.#state.stop) await this.#dispatcher.watch(assignment, false);
    throw new SliceOver(WATCH_MS);
  }

  /** Ends the slice unless the endpoint names the candidate's version. */
  async #awaitVersion<Input, Answer>(round: Round<Input, Answer>, send: Send): Promise<void> {
    const { project, pins } = this.job.attempt;
    const bucket = bucketOf(this.env, project);
    const { observation, failure } = await probeVersion(round, send);
    if (!failure) {
      this.#waiting = undefined;
      this.#save({ greeted: true });
      if (!round.isFromFilter) return;
      // A filter's replies count from when the version was seen, so a replay needs to see it too.
      const bytes = toBytes(`${JSON.stringify(observation)}\n`);
      const chunk = { sha256: await bucket.keep(bytes), bytes: bytes.length };
      return this.#ranges.addChunk({ ...chunk, endpoint: round.endpoint, round: round.name });
    }

    const { probes = 0, setupFaults: earlier = 0 } = this.#waiting ?? {};
    const setupFaults = kindOf(failure.code) === 'setup' ? earlier + 1 : 0;
    const refused = stopsRun(failure.code, setupFaults, DENIED_PROBES);
    demand(!refused, `the endpoint refuses the run's requests: ${failure.message}`, 'forbidden');
    const versions: string[] = [];
    for (const { record } of pins.comparisons)
      versions.push(peek(RECORD, await readEnvelope(bucket, record)).candidate.version);
    this.#waiting = { reason: describeFailure(failure, versions), probes: probes + 1, setupFaults };
    throw new SliceOver(backoff(probes + 1, 250, 15_000));
  }

  // Ed25519 signatures are deterministic, so doing this again after a restart gives the same record.
  async #seal({ outcome, at }: NonNullable<RunState['ending']>): Promise<void> {
    const { project, release, gate, attempt } = this.job.attempt;
    const record = sign(RECORD, recordOf(this.job, this.#ranges.chunks(), outcome, at), evaluatorKeyOf(this.env));
    const { object, key } = record;
    await bucketOf(this.env, project).keepSigned(record);
    await projectOf(this.env, project).finishAttempt(release, { attempt, outcome, object, key });
    emit('run_finished', { run: this.id, release, gate, status: outcome.status, record: object });
  }

  /** The time until the deadline. An unreadable one counts as passed. */
  #msLeft(): number {
    const { attempt, settings, deadline = later(attempt.started_at, settings.limits.deadline) } = this.job;
    return Math.max(0, Date.parse(deadline) - Date.now()) || 0;
  }

  #activity(total: number): string {
    if (this.#state.stop) return 'stopping';
    if (this.#waiting) return `waiting for version ${this.job.attempt.candidate.version}: ${this.#waiting.reason}`;
    if (this.#state.assignment) return 'asking';
    return total > 0 ? 'scoring' : 'reading the inputs';
  }

  #save(change: RunState): void {
    this.#state = { ...this.#state, ...change };
    this.storage.kv.put('state', this.#state);
  }
}
