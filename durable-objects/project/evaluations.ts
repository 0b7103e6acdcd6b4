import type { Candidate } from '../../schemas/candidate.ts';
import type { GateSettings } from '../../schemas/suite.ts';
import { fingerprint } from '../../src/evidence/digest.ts';
import { revocationOfRelease, whyCannotSign } from '../../src/evidence/trust.ts';
import { demand, isProblem, Problem } from '../../src/problem.ts';
import { checkCandidate, checkCredentials, suiteObjections } from '../../src/releases/admission.ts';
import {
  type EvaluationProgress,
  type Release,
  SAMPLING_PREFIX,
  type Sampling,
  type StoredEvaluation,
} from '../../src/releases/evaluation.ts';
import { describeObjection } from '../../src/report/objections.ts';
import { timeOf } from '../../src/time.ts';
import { type Env, evaluatorKeyOf } from '../env.ts';
import { isLocal } from '../settings.ts';
import type { Ledger } from './ledger.ts';

const MOST_RUNNING = 500;

type Subject<Kind extends StoredEvaluation> = Pick<Kind, 'id' | 'purpose' | 'candidate' | 'submitted_at'>;

/** Begins and cancels releases and samplings. Nothing here awaits, so each change is one transaction. */
export class Evaluations {
  constructor(
    private readonly ledger: Ledger,
    private readonly env: Env,
  ) {}

  submit(id: string, candidate: Candidate, now: number): Release {
    demand(!id.startsWith(SAMPLING_PREFIX), `a release ID may not start with "${SAMPLING_PREFIX}"`);
    if (!this.ledger.evaluations.find(id)) {
      return this.#beginRelease({ id, purpose: 'release', candidate, submitted_at: timeOf(now) }, now);
    }
    const known = this.ledger.evaluations.release(id);
    const same = fingerprint(known.candidate) === fingerprint(candidate);
    demand(same, `the release ${id} is bound to another candidate; use a new ID`, 'conflict');
    return known;
  }

  retry(id: string, now: number): Release {
    const release = this.ledger.evaluations.release(id);
    const isOutdated = release.stage === 'verifying' && release.suite !== this.ledger.suite?.object;
    if (release.stage === 'decided' || isOutdated) return this.#beginRelease(release, now);
    if (!release.cancelled) return release;
    // It waits for the decision, so that cancelling cannot keep a failure from the verifier.
    this.#checkRelease(release, now);
    return this.ledger.evaluations.save({ ...release, retryQueued: true });
  }

  /** After a decision. If something has come to stand in the way of the retry, the gate's answer names that. */
  beginQueuedRetry(id: string, now: number): void {
    const decided = this.ledger.evaluations.get(id);
    try {
      if ('retryQueued' in decided && decided.retryQueued) this.#beginRelease(decided, now);
    } catch (error) {
      if (!isProblem(error)) throw error;
    }
  }

  cancel(id: string): StoredEvaluation {
    const evaluation = this.ledger.evaluations.get(id);
    demand(evaluation.stage === 'running' || evaluation.cancelled, `the runs of ${id} are over already`, 'conflict');
    return this.ledger.evaluations.save({ ...evaluation, cancelled: true, retryQueued: undefined });
  }

  /** Runs one gate of the current suite against production. */
  sample(sampling: Subject<Sampling>, gate: GateSettings, now: number): Sampling {
    // A capture is how a revoked anchor gets replaced.
    this.#checkSuite(now, sampling.purpose === 'capture' ? 'anchor' : undefined);
    this.#checkReady(sampling.candidate, [gate], now);
    return this.#begin(sampling, [gate], now, gate.name);
  }

  #beginRelease(release: Subject<Release>, now: number): Release {
    this.#checkRelease(release, now);
    return this.#begin(release, this.ledger.currentSuite().body.gates, now);
  }

  #begin<Kind extends StoredEvaluation>(
    subject: Subject<Kind>,
    gates: GateSettings[],
    now: number,
    only?: string,
  ): Kind {
    const { id, purpose, candidate, submitted_at } = subject;
    const { log, evaluations } = this.ledger;
    log.append({ type: 'release', digest: candidate.digest, release: id, purpose, candidate, gate: only }, now);
    const progress: EvaluationProgress = {
      id,
      candidate,
      submitted_at,
      began_at: timeOf(now),
      suite: this.ledger.currentSuite().object,
      stage: 'running',
      cancelled: false,
      gates: gates.map(({ name, kind }) => ({ name, kind })),
    };
    return evaluations.save({ ...progress, purpose } as Kind);
  }

  #checkRelease({ id, candidate }: Subject<Release>, now: number): void {
    const revocation = revocationOfRelease(this.ledger.trust.body, id, candidate.digest);
    if (revocation) throw new Problem('conflict', revocation);
    this.#checkSuite(now);
    this.#checkReady(candidate, this.ledger.currentSuite().body.gates, now);
  }

  /** Refuses work whose evidence could never approve. */
  #checkSuite(now: number, excused?: 'anchor'): void {
    const objections = suiteObjections(this.ledger.currentSuite(), this.ledger.trust.body, now);
    const obstacle = objections.find(({ subjects }) => !excused || subjects?.[0] !== excused);
    if (obstacle) throw new Problem('conflict', describeObjection(obstacle));
  }

  #checkReady(candidate: Candidate, gates: GateSettings[], now: number): void {
    const trust = this.ledger.trust.body;
    const unfit = whyCannotSign(trust, 'evaluator', evaluatorKeyOf(this.env).publicKey, now);
    demand(!unfit, `this Worker's evaluator key cannot sign for the project: ${unfit}`, 'unavailable');
    const crowded = this.ledger.evaluations.inStage('running').length >= MOST_RUNNING;
    demand(!crowded, `${MOST_RUNNING} releases are running already; try again later`, 'unavailable');
    for (const settings of gates) {
      checkCredentials(settings, trust);
      checkCandidate(candidate, settings, isLocal(this.env));
    }
  }
}
