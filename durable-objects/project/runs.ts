import type { EntryOf } from '../../schemas/log.ts';
import type { Objection } from '../../schemas/objection.ts';
import { gateFor } from '../../src/gates/index.ts';
import type { GateRun, StoredEvaluation } from '../../src/releases/evaluation.ts';
import { lacksPush, planAttempt } from '../../src/releases/plan.ts';
import type { Job } from '../../src/releases/record.ts';
import { readContext, readHistory } from '../../src/releases/selection.ts';
import type { SuiteGate } from '../../src/releases/suite.ts';
import { hasPassed, later } from '../../src/time.ts';
import { type Env, runOf } from '../env.ts';
import { isLocal } from '../settings.ts';
import type { Ledger } from './ledger.ts';

const WATCHDOG_MS = 10_000;
const CAPTURE_POLL_MS = 500;

export type FinishedAttempt = Pick<EntryOf<'record'>, 'attempt' | 'outcome' | 'object' | 'key'>;

/** Takes each running evaluation through its attempts, up to the verifier. */
export class Runs {
  /** The runs that have lately been told to go on, or to stop, and when. */
  readonly #toldAt = new Map<string, number>();
  /** The attempts of captures that have found production still running another version. */
  #notDeployed = new Set<number>();

  constructor(
    private readonly ledger: Ledger,
    private readonly env: Env,
  ) {}

  /** Returns the milliseconds until it should be called again, while anything runs. */
  async drive(now: number): Promise<number | undefined> {
    const { evaluations } = this.ledger;
    for (const [order, at] of this.#toldAt) if (now - at >= WATCHDOG_MS) this.#toldAt.delete(order);
    const running = evaluations.inStage('running').map((evaluation) => this.#advance(evaluation, now));
    await Promise.all(running.flatMap(({ gates, cancelled }) => gates.map((gate) => this.#tell(gate, cancelled, now))));
    if (running.some(({ gates }) => gates.some(({ obstacle }) => obstacle?.code === 'baseline_due'))) {
      await this.#askCaptures();
      return CAPTURE_POLL_MS;
    }
    return evaluations.inStage('running', 1).length > 0 ? WATCHDOG_MS : undefined;
  }

  finish(id: string, finished: FinishedAttempt, now: number): void {
    const { evaluations, log, kv } = this.ledger;
    const evaluation = evaluations.get(id);
    const gate = evaluation.gates.find(({ attempt, record }) => attempt === finished.attempt && !record);
    if (!gate) return;
    log.append({ type: 'record', digest: evaluation.candidate.digest, ...finished }, now);
    kv.delete(`job/${finished.attempt}`);
    Object.assign(gate, { record: finished.object, outcome: finished.outcome });
    evaluations.save(evaluation);
  }

  /** Reserves what attempts it can, or ends the evaluation if they are over. */
  #advance(was: StoredEvaluation, now: number): StoredEvaluation {
    const { evaluations, log } = this.ledger;
    const gates = was.gates.map((gate) => (gate.attempt || gate.refusal ? gate : this.#reserve(was, gate, now)));
    if (!gates.every(({ record, refusal }) => record || refusal)) {
      return JSON.stringify(gates) === JSON.stringify(was.gates) ? was : evaluations.save({ ...was, gates });
    }
    const { id: release, candidate, cancelled } = was;
    const ended = gates.map(({ name, attempt, refusal }) => ({ name, attempt, refusal }));
    const { seq } = log.append({ type: 'evaluated', digest: candidate.digest, release, cancelled, gates: ended }, now);
    return evaluations.save({ ...was, gates, stage: 'verifying', evaluated: seq });
  }

  #reserve(evaluation: StoredEvaluation, { name, kind }: GateRun, now: number): GateRun {
    if (evaluation.cancelled) return { name, kind, refusal: { state: 'error', code: 'cancelled' } };
    const { log, kv, project } = this.ledger;
    const { id: release, purpose, candidate } = evaluation;
    const [trust, suite] = [this.ledger.trust.body, this.ledger.suiteOf(evaluation.suite)];
    const gate = suite.gates.find(({ settings }) => settings.name === name) as SuiteGate;
    const { settings } = gate;
    const history = readHistory(log, candidate.digest);
    const context = readContext(log, candidate, history, trust);
    const subject = { release, purpose, candidate };
    const plan = planAttempt({ ...subject, history, context, trust, suite: suite.body, gate, now });

    const deadline = later(evaluation.began_at, settings.limits.deadline);
    const noPush: Objection | undefined = lacksPush(plan, gate)
      ? { state: 'pending', code: 'no_push', remedy: 'push' }
      : undefined;
    const objection = plan.objection ?? this.#baselineDue(evaluation, name);
    const obstacle = objection ?? noPush;
    if (obstacle?.state === 'pending' && !hasPassed(deadline, now)) {
      return { name, kind, obstacle: { ...obstacle, gate: name } };
    }
    if (objection) {
      return { name, kind, refusal: objection.state === 'pending' ? { ...objection, state: 'error' } : objection };
    }

    const entry = { digest: candidate.digest, release, purpose, gate: name, kind, ...plan.terms };
    const { seq, at } = log.append({ type: 'attempt', ...entry }, now);
    const run = { attempt: seq, started_at: at };
    kv.put(`job/${seq}`, {
      attempt: { project, ...subject, suite: evaluation.suite, gate: name, ...run, pins: plan.pins },
      settings,
      local: isLocal(this.env),
      // A push may come at the last moment, and is still scored.
      deadline: gateFor(kind).awaitsPush?.(settings) ? undefined : deadline,
    } satisfies Job);
    return { name, kind, ...run };
  }

  /** While production is being captured, the baseline in force may be that of a model which it has replaced. */
  #baselineDue(evaluation: StoredEvaluation, gate: string): Objection | undefined {
    const isDue = ({ name, attempt = 0 }: GateRun): boolean => name === gate && !this.#notDeployed.has(attempt);
    const waits = evaluation.purpose === 'release' && this.#captures().some(isDue);
    return waits ? { state: 'pending', code: 'baseline_due' } : undefined;
  }

  async #askCaptures(): Promise<void> {
    const attempts = this.#captures().flatMap(({ attempt, record }) => (attempt && !record ? attempt : []));
    const progress = await Promise.all(attempts.map((each) => runOf(this.env, this.ledger.project, each).progress()));
    this.#notDeployed = new Set(attempts.filter((_, at) => progress[at]?.awaits_version));
  }

  #captures(): GateRun[] {
    return this.ledger.evaluations.openCaptures().flatMap(({ gates }) => gates);
  }

  async #tell({ attempt, record }: GateRun, cancelled: boolean, now: number): Promise<void> {
    const order = `${attempt} ${cancelled}`;
    if (!attempt || record || this.#toldAt.has(order)) return;
    await runOf(this.env, this.ledger.project, attempt).start(this.ledger.kv.get(`job/${attempt}`) as Job, cancelled);
    this.#toldAt.set(order, now);
  }
}
