import type { Candidate } from '../../schemas/candidate.ts';
import type { EntryOf } from '../../schemas/log.ts';
import type { Purpose } from '../../schemas/record.ts';
import { fingerprint } from '../../src/evidence/digest.ts';
import { keyId } from '../../src/evidence/keys.ts';
import { distrustOf, isRetired, revocationOfRelease } from '../../src/evidence/trust.ts';
import { gateFor } from '../../src/gates/index.ts';
import { demand } from '../../src/problem.ts';
import { checkCandidate, checkCredentials, suiteObjections } from '../../src/releases/admission.ts';
import { type EvaluationProgress, type GateRun, SAMPLING_PREFIX } from '../../src/releases/evaluation.ts';
import { lacksPush, planAttempt } from '../../src/releases/plan.ts';
import type { Job } from '../../src/releases/record.ts';
import { readContext, readHistory } from '../../src/releases/selection.ts';
import type { SuiteGate } from '../../src/releases/suite.ts';
import { describeObjection } from '../../src/report/objections.ts';
import { hasPassed, later, timeOf } from '../../src/time.ts';
import { type Env, evaluatorKeyOf } from '../env.ts';
import { isLocal } from '../settings.ts';
import type { Ledger } from './ledger.ts';

const MOST_RUNNING = 500;

export type FinishedAttempt = Pick<EntryOf<'record'>, 'attempt' | 'outcome' | 'object' | 'key'>;
type Subject = Pick<EvaluationProgress, 'id' | 'purpose' | 'candidate' | 'submitted_at'>;

/** Moves releases and samplings from submitted to evaluated. Nothing here awaits, so each change is one transaction. */
export class Evaluations {
  constructor(
    private readonly ledger: Ledger,
    private readonly env: Env,
  ) {}

  submit(id: string, candidate: Candidate, now: number): EvaluationProgress {
    demand(!id.startsWith(SAMPLING_PREFIX), `a release ID may not start with "${SAMPLING_PREFIX}"`);
    const known = this.ledger.releases.find(id);
    const same = known && fingerprint(known.candidate) === fingerprint(candidate);
    demand(!known || same, `the release ${id} is bound to another candidate; use a new ID`, 'conflict');
    return known ?? this.#beginRelease({ id, purpose: 'release', candidate, submitted_at: timeOf(now) }, now);
  }

  retry(id: string, now: number): EvaluationProgress {
    const release = this.ledger.releases.get(id);
    demand(release.purpose === 'release', `${id} is a sampling of production, not a release`);
    const underWay = release.stage === 'verifying' && release.suite === this.ledger.suite?.object;
    return release.stage === 'running' || underWay ? release : this.#beginRelease(release, now);
  }

  cancel(id: string): EvaluationProgress {
    const release = this.ledger.releases.get(id);
    demand(release.stage === 'running' || release.cancelled, `the runs of ${id} are over already`, 'conflict');
    return this.#save({ ...release, cancelled: true });
  }

  #beginRelease(release: Subject, now: number): EvaluationProgress {
    const revocation = revocationOfRelease(this.ledger.trust.body, release.id, release.candidate.digest);
    demand(!revocation, revocation ?? '', 'conflict');
    return this.begin(release, now);
  }

  /** Starts an evaluation under the current suite: of every gate, or of the one that a sampling names. */
  begin({ id, purpose, candidate, submitted_at }: Subject, now: number, only?: string): EvaluationProgress {
    const suite = this.ledger.currentSuite();
    const gates = suite.body.gates.filter(({ name }) => name === (only ?? name));
    demand(gates.length > 0, `the suite has no gate ${only}`);
    this.#checkReady(purpose, now);
    for (const settings of gates) {
      checkCredentials(settings, this.ledger.trust.body);
      checkCandidate(candidate, settings, isLocal(this.env));
    }

    this.ledger.log.append(
      { type: 'release', digest: candidate.digest, release: id, purpose, candidate, gate: only },
      now,
    );
    return this.#save({
      id,
      purpose,
      candidate,
      submitted_at,
      began_at: timeOf(now),
      suite: suite.object,
      stage: 'running',
      cancelled: false,
      gates: gates.map(({ name, kind }) => ({ name, kind })),
    });
  }

  finishAttempt(id: string, finished: FinishedAttempt, now: number): void {
    const release = this.ledger.releases.get(id);
    const gate = release.gates.find(({ attempt, record }) => attempt === finished.attempt && !record);
    if (!gate) return;
    this.ledger.log.append({ type: 'record', digest: release.candidate.digest, ...finished }, now);
    this.ledger.kv.delete(`job/${finished.attempt}`);
    Object.assign(gate, { record: finished.object, outcome: finished.outcome });
    this.#save(release);
  }

  /** Reserves what attempts it can and ends the evaluations that are over. Returns the runs that should be going. */
  advance(now: number): { job: Job; cancelled: boolean }[] {
    return this.ledger.releases.inStage('running').flatMap((was) => {
      const gates = was.gates.map((gate) => (gate.attempt || gate.refusal ? gate : this.#reserve(was, gate, now)));
      const release = { ...was, gates };
      if (gates.every(({ record, refusal }) => record || refusal)) this.#end(release, now);
      else if (JSON.stringify(gates) !== JSON.stringify(was.gates)) this.#save(release);
      const running = gates.filter(({ attempt, record }) => attempt && !record);
      return running.map(({ attempt }) => ({
        job: this.ledger.kv.get(`job/${attempt}`) as Job,
        cancelled: was.cancelled,
      }));
    });
  }

  #reserve(release: EvaluationProgress, { name, kind }: GateRun, now: number): GateRun {
    if (release.cancelled) return { name, kind, refusal: { state: 'error', code: 'cancelled' } };
    const { log, project } = this.ledger;
    const { id, purpose, candidate } = release;
    const [trust, suite] = [this.ledger.trust.body, this.ledger.suiteOf(release.suite)];
    const gate = suite.gates.find(({ settings }) => settings.name === name) as SuiteGate;
    const { settings } = gate;
    const history = readHistory(log, candidate.digest);
    const context = readContext(log, candidate, history, trust);
    const subject = { release: id, purpose, candidate };
    const plan = planAttempt({ ...subject, history, context, trust, suite: suite.body, gate, now });

    const { objection } = plan;
    const deadline = later(release.began_at, settings.limits.deadline);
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
      suite: release.suite,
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

  #end(release: EvaluationProgress, now: number): void {
    const { id, candidate, cancelled } = release;
    const gates = release.gates.map(({ name, attempt, refusal }) => ({ name, attempt, refusal }));
    const { seq } = this.ledger.log.append(
      { type: 'evaluated', digest: candidate.digest, release: id, cancelled, gates },
      now,
    );
    this.#save({ ...release, stage: 'verifying', evaluated: seq });
  }

  /** Refuses work whose evidence could never approve. */
  #checkReady(purpose: Purpose, now: number): void {
    const trust = this.ledger.trust.body;
    const objections = suiteObjections(this.ledger.currentSuite(), trust, now);
    // A capture is how a revoked anchor gets replaced.
    const obstacle = objections.find(({ subjects }) => purpose !== 'capture' || subjects?.[0] !== 'anchor');
    demand(!obstacle, obstacle ? describeObjection(obstacle) : '', 'conflict');
    const own = evaluatorKeyOf(this.env).publicKey;
    const retired = isRetired(trust, 'evaluator', own, now);
    const distrust = distrustOf(trust, 'evaluator', keyId(own)) ?? (retired && 'it is retired');
    demand(!distrust, `this Worker's evaluator key cannot sign for the project: ${distrust}`, 'unavailable');
    const crowded = this.ledger.releases.inStage('running').length >= MOST_RUNNING;
    demand(!crowded, `${MOST_RUNNING} releases are running already; try again later`, 'unavailable');
  }

  #save(release: EvaluationProgress): EvaluationProgress {
    this.ledger.releases.save(release);
    return release;
  }
}
