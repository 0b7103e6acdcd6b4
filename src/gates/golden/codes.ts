import type { Digest } from '../../../schemas/common.ts';
import type { GoldenComparison } from '../../../schemas/gates/golden-report.ts';
import type { Coded, Finding } from '../../../schemas/report.ts';
import type { RetryNotes } from '../retries.ts';
import type { CallFailure } from './collect.ts';

export type ReferenceName = Pick<GoldenComparison, 'roles' | 'name' | 'report'>;

export interface RateChange extends Pick<GoldenComparison, 'pass_rate' | 'reference_pass_rate'> {
  reference: ReferenceName;
  margin: number;
}

export interface DriftFigures {
  from: 'baseline' | 'anchor';
  distance: number;
  p: number;
  most_moved: string[];
}

/** Why a baseline or anchor cannot be compared with. */
export type UnusableReference =
  | { cause: 'missing' }
  | { cause: 'other_setup' | 'not_passed' | 'lacks_prompts'; release: string }
  | { cause: 'expired'; release: string; at: string };

/** The figures of each finding, by its code. */
export interface GoldenFindings {
  /** With no `share`, none of a batch's first samples had an answer, and the rest were not asked for. */
  unanswered: CallFailure & { side: string; share?: { count: number; samples: number } };
  cached: { side: string };
  /** With a `chunk`, it failed in a reply there that is none of the prompt's samples. */
  critical: { assertion: number; type: string; unread?: CallFailure } & (
    | { count: number; samples: number }
    | { chunk: Digest; unfinished: boolean }
  );
  no_passes: object;
  drop: RateChange & Pick<GoldenComparison, 'upper_bound' | 'significant' | 'samples_needed'>;
  segment: RateChange;
  prompt: Record<'passes' | 'samples' | 'reference_passes' | 'reference_samples', number> & {
    reference: ReferenceName;
  };
  drift: (DriftFigures & { limit?: number }) | { error: string };
  version: CallFailure & { version: string };
  baseline: UnusableReference;
  anchor: UnusableReference;
}

export type GoldenFault = Coded<'check', GoldenFindings>;

/** The figures of a finding that stands for all those of its code that are not listed. */
export interface MoreOfTheSame {
  more: number;
}

export interface GoldenNotes extends RetryNotes {
  /** A fault that would have failed a release, but does not stop a capture. */
  shortfall: Finding;
  /** Replies that stand as failed samples, with the first one's error. */
  failed_replies: CallFailure & { count: number };
  baseline_revoked: object;
  drift: DriftFigures;
  unversioned: object;
  too_few_samples: object;
  never_pass: { prompts: string[]; count: number };
  similar_by_wording: object;
}
