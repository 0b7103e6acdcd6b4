import type { Candidate } from '../../schemas/candidate.ts';
import type { Digest } from '../../schemas/common.ts';
import type { Objection } from '../../schemas/objection.ts';
import type { GateProgress, ReleaseStatus } from '../../schemas/release.ts';

/** How far the latest evaluation under an ID has come. What it comes to is not here: the log says that. */
export interface EvaluationProgress {
  id: string;
  candidate: Candidate;
  submitted_at: string;
  began_at: string;
  suite: Digest;
  stage: ReleaseStatus['stage'];
  cancelled: boolean;
  gates: GateRun[];
  /** The log entry that ended the runs. */
  evaluated?: number;
  /** Why the verifier has not been able to decide, in its own words. */
  stalled?: string;
  decision?: Digest;
}

/** An obstacle keeps the attempt from beginning for now, and a refusal for good. */
export type GateRun = Omit<GateProgress, 'refusal' | 'waiting'> & { obstacle?: Objection; refusal?: Objection };

export interface Release extends EvaluationProgress {
  purpose: 'release';
  /** A retry came after it was cancelled, and begins once it is decided. */
  retryQueued?: boolean;
}

/** One golden gate run against production, for a baseline. It goes through the same runs and replay, and approves nothing. */
export interface Sampling extends EvaluationProgress {
  purpose: 'capture' | 'renewal';
}

export type StoredEvaluation = Release | Sampling;

/** IDs that start with this are kept for samplings. */
export const SAMPLING_PREFIX = 'baseline:';
