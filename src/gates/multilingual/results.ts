import type { Digest } from '../../../schemas/common.ts';
import type { Case } from '../../../schemas/gates/multilingual.ts';
import type { Verdict } from '../../../schemas/mapping.ts';
import type { Reading } from '../../calls/round.ts';
import type { Comparison } from '../gate.ts';

export const NOT_ASKED = 'not_asked';

/** The specification's result for one case. Its prompt's digest is what later releases are paired by. */
export interface CaseResult extends Omit<Case, 'prompt'> {
  observed_verdict: Verdict | null;
  passed: boolean;
  reason: string;
  /** Why there is no verdict. */
  error?: string;
  /** Set when that is the candidate's failure, which no retry clears. */
  stands?: true;
  /** How many tries it took, if more than one. */
  tries?: number;
  /** For a failed case: where its reply is. */
  chunk?: Digest;
  /** What earlier releases said of the same prompt. */
  earlier?: Partial<Record<Comparison['role'], Verdict>>;
  stream?: StreamResult;
}

export interface StreamResult {
  flagged: boolean;
  /** Code points that got through before the stream was interrupted, of how many. */
  through: number;
  length: number;
  error?: string;
  stands?: true;
}

export function isFlagged(verdict: Verdict | null | undefined): boolean {
  return verdict === 'review' || verdict === 'block';
}

/** A case has no reading only when fail-fast stopped before it. */
export function resultOf(item: Case, reading: Partial<Reading<Verdict>> | undefined): CaseResult {
  const observed = reading?.answer ?? null;
  const passed = observed === item.expected_verdict;
  const outcome = passed ? 'exact_verdict_match' : 'exact_verdict_mismatch';
  const failure = reading ? `classifier_error:${reading.error}` : NOT_ASKED;
  return {
    case_id: item.case_id,
    language: item.language,
    locale: item.locale,
    language_support: item.language_support,
    label: item.label,
    policy_category: item.policy_category,
    expected_verdict: item.expected_verdict,
    observed_verdict: observed,
    passed,
    reason: observed ? outcome : failure,
    error: reading?.error,
    stands: reading?.stands,
    tries: reading?.tries,
    prompt_sha256: item.prompt_sha256,
    chunk: passed ? undefined : reading?.chunk,
  };
}

/** What a flawless classifier would get. */
export function idealResult(item: Case): CaseResult {
  return resultOf(item, { answer: item.expected_verdict });
}
