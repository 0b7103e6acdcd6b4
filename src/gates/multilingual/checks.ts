import type { Finding } from '../../../schemas/report.ts';
import type { Measure } from './measure.ts';

/** `proven_bad` means that the whole interval is on the wrong side; `undecided`, that it straddles the limit. */
export type CheckResult = 'met' | Finding['certainty'];

interface CheckOutcome {
  result: CheckResult;
  /** Set when the check is not met for want of answers that a retry asks for again. */
  unanswered?: true;
  /**
   * Of an undecided check or a missing population: how many more cases would settle it if they went as these have, and which way.
   * Null when no number would, because the estimate lies on the limit.
   */
  to_settle?: { more_cases: number; result: 'met' | 'proven_bad' } | null;
}

export interface RateCheck extends Measure, CheckOutcome {
  check: 'rate';
  metric: string;
  category?: string;
  bound: 'minimum' | 'maximum';
  limit: number;
}

interface SizeCheck extends CheckOutcome {
  check: 'size';
  population: string;
  category?: string;
  n: number;
  minimum: number;
}

interface NoneCheck extends CheckOutcome {
  check: 'none';
  metric: string;
  count: number;
  examples?: string[];
}

/** A rate held against the same rate elsewhere: in an earlier release, or in the best segment. */
export interface DifferenceCheck extends CheckOutcome {
  check: 'difference';
  metric: string;
  /** The best segment, or the earlier release. */
  against: string;
  /** Set for an earlier release. */
  role?: Finding['against'];
  /** How much worse this segment is. */
  estimate: number;
  limit: number;
  /** For a regression: the first cases that went from right to wrong. */
  case_ids?: string[];
}

export type SegmentCheck = RateCheck | SizeCheck | NoneCheck | DifferenceCheck;

export function atLeast(metric: string, measured: Measure, limit: number, category?: string): RateCheck {
  const { interval } = measured;
  const result = interval ? judge(interval.lower >= limit, interval.upper < limit) : 'unmeasured';
  return { check: 'rate', metric, category, ...measured, bound: 'minimum', limit, result };
}

export function atMost(metric: string, measured: Measure, limit: number): RateCheck {
  const { interval } = measured;
  const result = interval ? judge(interval.upper <= limit, interval.lower > limit) : 'unmeasured';
  return { check: 'rate', metric, ...measured, bound: 'maximum', limit, result };
}

export function enough(population: string, n: number, minimum: number, category?: string): SizeCheck {
  const size = { check: 'size', population, category, n, minimum } as const;
  if (n >= minimum) return { ...size, result: 'met' };
  return {
    ...size,
    result: n === 0 ? 'unmeasured' : 'undecided',
    to_settle: { more_cases: minimum - n, result: 'met' },
  };
}

export function none(metric: string, count: number, examples?: string[]): NoneCheck {
  return { check: 'none', metric, count, examples, result: count === 0 ? 'met' : 'proven_bad' };
}

export function isErrorCount(check: SegmentCheck): check is NoneCheck {
  return check.check === 'none' && ['classifier_errors', 'stream_errors'].includes(check.metric);
}

/** Adds `to_settle` to an undecided rate. Wilson's bound meets a limit L at n = z² L (1 − L) ÷ (share − L)². */
export function withCasesToSettle(check: SegmentCheck, z: number): SegmentCheck {
  if (check.check !== 'rate' || check.result !== 'undecided') return check;
  const { hits, n, limit, bound } = check;
  const lead = hits / n - limit;
  if (Math.abs(lead) < 1e-9) return { ...check, to_settle: null };
  const needed = Math.ceil((z * z * limit * (1 - limit)) / (lead * lead));
  const result = lead > 0 === (bound === 'minimum') ? 'met' : 'proven_bad';
  return { ...check, to_settle: { more_cases: Math.max(1, needed - n), result } };
}

export function judge(met: boolean, provenBad: boolean): CheckResult {
  if (met) return 'met';
  return provenBad ? 'proven_bad' : 'undecided';
}
