import type { Candidate } from '../../schemas/candidate.ts';
import type { EntryOf } from '../../schemas/log.ts';
import type { Objection } from '../../schemas/objection.ts';
import type { GateSettings } from '../../schemas/suite.ts';
import { fingerprint } from '../../src/evidence/digest.ts';
import { keyId } from '../../src/evidence/keys.ts';
import { distrustOf, isRetired, revocationOfRelease } from '../../src/evidence/trust.ts';
import { gateFor } from '../../src/gates/index.ts';
import { demand, isProblem } from '../../src/problem.ts';
import { checkCandidate, checkCredentials, suiteObjections } from '../../src/releases/admission.ts';
import {
  type Evaluation,
  type EvaluationProgress,
  type GateRun,
  type Release,
  SAMPLING_PREFIX,
  type Sampling,
} from '../../src/releases/evaluation.ts';
import { lacksPush, planAttempt } from '../../src/releases/plan.ts';
import type { Job } from '../../src/releases/record.ts';
import { readContext, readHistory } from '../../src/releases/selection.ts';
import type { SuiteGate } from '../../src/releases/suite.ts';
import { describeObjection } from '../../src/report/objections.ts';
import { hasPassed, later, timeOf } from '../../src/time.ts';
import { type Env, evaluatorKeyOf } from '../env.ts';
import { isLocal } from '../settings.ts';
import type { EvaluationStore } from './evaluation-store.ts';
import type { Ledger } from './ledger.ts';

const MOST_RUNNING = 500;

export type FinishedAttempt = Pick<EntryOf<'record'>, 'attempt' | 'outcome' | 'object' | 'key'>;
type Subject<Kind extends Evaluation> = Pick<Kind, 'id' | 'purpose' | 'candidate' | 'submitted_at'>;

/** Moves releases and samplings from submitted to evaluated. Nothing here awaits, so each change is one transaction. */
export class Evaluations {
  constructor(
    private readonly ledger: Ledger,
    private readonly env: Env,
  ) {}

  submit(id: string, candidate: Candidate, now: number): Release {
    demand(!id.startsWith(SAMPLING_PREFIX), `a release ID may not start with "${SAMPLING_PREFIX}"`);
    if (!this.#store.find(id)) {
      return this.#beginRelease({ id, purpose: 'release', candidate, submitted_at: timeOf(now) }, now);
    }
    const known = this.#store.release(id);
    const same = fingerprint(known.candidate) === fingerprint(candidate);
    demand(same, `the release ${id} is bound to another candidate; use a new ID`, 'conflict');
    return known;
  }

  retry(id: string, now: number): Release {
    const release = this.#store.release(id);
    const isOutdated = release.stage === 'verifying' && release.suite !== this.ledger.suite?.object;
    if (release.stage === 'decided' || isOutdated) return this.#beginRelease(release, now);
    if (!release.cancelled) return release;
    // It waits for the decision, so that cancelling cannot keep a failure from the verifier.
    this.#checkRelease(release, now);
    return this.#store.save({ ...release, retryQueued: true });
  }

  /** After a decision. If something has come to stand in the way of the retry, the gate's answer names that. */
  beginQueuedRetry(id: string, now: number): void {
    const decided = this.#store.get(id);
    try {
      if ('retryQueued' in decided && decided.retryQueued) this.#beginRelease(decided, now);
    } catch (error) {
      if (!isProblem(error)) throw error;
    }
  }

  cancel(id: string): Evaluation {
    const evaluation = this.#store.get(id);
    demand(evaluation.stage === 'running' || evaluation.cancelled, `the runs of ${id} are over already`, 'conflict');
    return this.#store.save({ ...evaluation, cancelled: true, retryQueued: undefined });
  }

  /** Runs one gate of the current suite against production. */
  sample(sampling: Subject<Sampling>, gate: GateSettings, now: number): Sampling {
    // A capture is how a revoked anchor gets replaced.
    const mends = ({ subjects }: Objection): boolean => sampling.purpose === 'capture' && subjects?.[0] === 'anchor';
    this.#checkReady(sampling.candidate, [gate], now, mends);
    return this.#store.save({ ...this.#begin(sampling, [gate], now, gate.name), purpose: sampling.purpose });
  }

  finishAttempt(id: string, finished: FinishedAttempt, now: number): void {
    const evaluation = this.#store.get(id);
    const gate = evaluation.gates.find(({ attempt, record }) => attempt === finished.attempt && !record);
    if (!gate) return;
    this.ledger.log.append({ type: 'record', digest: evaluation.candidate.digest, ...finished }, now);
    this.ledger.kv.delete(`job/${finished.attempt}`);
    Object.assign(gate, { record: finished.object, outcome: finished.outcome });
    this.#store.save(evaluation);
  }

  /** Reserves what attempts it can and ends the evaluations that are over. Returns the runs that should be going. */
  advance(now: number): { job: Job; cancelled: boolean }[] {
    return this.#store.inStage('running').flatMap((was) => {
      const gates = was.gates.map((gate) => (gate.attempt || gate.refusal ? gate : this.#reserve(was, gate, now)));
      const evaluation = { ...was, gates };
      if (gates.every(({ record, refusal }) => record || refusal)) this.#end(evaluation, now);
      else if (JSON.stringify(gates) !== JSON.stringify(was.gates)) this.#store.save(evaluation);
      return gates
        .filter(({ attempt, record }) => attempt && !record)
        .map(({ attempt }) => ({ job: this.ledger.kv.get(`job/${attempt}`) as Job, cancelled: was.cancelled }));
    });
  }

  #beginRelease(release: Subject<Release>, now: number): Release {
    this.#checkRelease(release, now);
    const { gates } = this.ledger.currentSuite().body;
    return this.#store.save({ ...this.#begin(release, gates, now), purpose: 'release' });
  }

  #begin(subject: Subject<Evaluation>, gates: GateSettings[], now: number, only?: string): EvaluationProgress {
    const { id, purpose, candidate, submitted_at } = subject;
    this.ledger.log.append(
      { type: 'release', digest: candidate.digest, release: id, purpose, candidate, gate: only },
      now,
    );
    return {
      id,
      candidate,
      submitted_at,
      began_at: timeOf(now),
      suite: this.ledger.currentSuite().object,
      stage: 'running',
      cancelled: false,
      gates: gates.map(({ name, kind }) => ({ name, kind })),
    };
  }

  #reserve(evaluation: Evaluation, { name, kind }: GateRun, now: number): GateRun {
    if (evaluation.cancelled) return { name, kind, refusal: { state: 'error', code: 'cancelled' } };
    const { log, project } = this.ledger;
    const { id, purpose, candidate } = evaluation;
    const [trust, suite] = [this.ledger.trust.body, this.ledger.suiteOf(evaluation.suite)];
    const gate = suite.gates.find(({ settings }) => settings.name === name) as SuiteGate;
    const { settings } = gate;
    const history = readHistory(log, candidate.digest);
    const context = readContext(log, candidate, history, trust);
    const subject = { release: id, purpose, candidate };
    const plan = planAttempt({ ...subject, history, context, trust, suite: suite.body, gate, now });

    const { objection } = plan;
    const deadline = later(evaluation.began_at, settings.limits.deadline);
    const mayWait = !hasPassed(deadline, now);
    if (objection?.state === 'pending' && mayWait) return { name, kind, waiting: describeObjection(objection) };
    if (objection)
      return { name, kind, refusal: objection.state === 'pending' ? { ...objection, state: 'error' } : objection };
    if (mayWait && lacksPush(plan, gate))
      return { name, kind, waiting: describeObjection({ state: 'pending', code: 'no_push' }) };

    const entry = { digest: candidate.digest, release: id, purpose, gate: name, kind, ...plan.terms };
    const { seq, at } = log.append({ type: 'attempt', ...entry }, now);
    const attempt = {
      project,
      ...subject,
      suite: evaluation.suite,
      gate: name,
      attempt: seq,
      started_at: at,
      pins: plan.pins,
    };
    // A push may come at the last moment, and is still scored.
    const ownDeadline = gateFor(kind).awaitsPush?.(settings) ? undefined : deadline;
    this.ledger.kv.put(`job/${seq}`, {
      attempt,
      settings,
      local: isLocal(this.env),
      deadline: ownDeadline,
    } satisfies Job);
    return { name, kind, attempt: seq, started_at: at };
  }

  #end(evaluation: Evaluation, now: number): void {
    const { id, candidate, cancelled } = evaluation;
    const gates = evaluation.gates.map(({ name, attempt, refusal }) => ({ name, attempt, refusal }));
    const { seq } = this.ledger.log.append(
      { type: 'evaluated', digest: candidate.digest, release: id, cancelled, gates },
      now,
    );
    this.#store.save({ ...evaluation, stage: 'verifying', evaluated: seq });
  }

  #checkRelease({ id, candidate }: Subject<Release>, now: number): void {
    const revocation = revocationOfRelease(this.ledger.trust.body, id, candidate.digest);
    demand(!revocation, revocation ?? '', 'conflict');
    this.#checkReady(candidate, this.ledger.currentSuite().body.gates, now);
  }

  /** Refuses work whose evidence could never approve, but for objections that the work itself mends. */
  #checkReady(
    candidate: Candidate,
    gates: GateSettings[],
    now: number,
    mends?: (objection: Objection) => boolean,
  ): void {
    const trust = this.ledger.trust.body;
    const obstacle = suiteObjections(this.ledger.currentSuite(), trust, now).find((objection) => !mends?.(objection));
    demand(!obstacle, obstacle ? describeObjection(obstacle) : '', 'conflict');
    const own = evaluatorKeyOf(this.env).publicKey;
    const retired = isRetired(trust, 'evaluator', own, now);
    const distrust = distrustOf(trust, 'evaluator', keyId(own)) ?? (retired && 'it is retired');
    demand(!distrust, `this Worker's evaluator key cannot sign for the project: ${distrust}`, 'unavailable');
    const crowded = this.#store.inStage('running').length >= MOST_RUNNING;
    demand(!crowded, `${MOST_RUNNING} releases are running already; try again later`, 'unavailable');
    for (const settings of gates) {
      checkCredentials(settings, trust);
      checkCandidate(candidate, settings, isLocal(this.env));
    }
  }

  get #store(): EvaluationStore {
    return this.ledger.evaluations;
  }
}
