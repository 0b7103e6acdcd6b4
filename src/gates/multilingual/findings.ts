import type { Finding, FindingRemedy } from '../../../schemas/report.ts';
import type { CheckResult, SegmentCheck } from './checks.ts';
import type { SegmentSummary } from './segment-summary.ts';
import { type MultilingualSummary, segmentsOf } from './summary.ts';

const SEVERITY: Record<CheckResult, number> = { proven_bad: 3, undecided: 2, unmeasured: 1, met: 0 };

/** A finding's figures are its check's. `at_best` says that fail-fast took every unasked case as right. */
export type CheckFigures = SegmentCheck & { at_best?: true };

export interface RankedSegment {
  key: string;
  segment: SegmentSummary;
  worst: SegmentCheck;
}

/** Every segment with the check that it does worst on, worst first. */
export function rankSegments(summary: MultilingualSummary): RankedSegment[] {
  return segmentsOf(summary)
    .map(([key, segment]) => ({ key, segment, worst: segment.checks.toSorted(worstFirst)[0] as SegmentCheck }))
    .sort((a, b) => worstFirst(a.worst, b.worst));
}

export function findingsOf(summary: MultilingualSummary): Finding[] {
  return rankSegments(summary)
    .flatMap(({ key, segment }) => segment.checks.map((check) => ({ key, segment, check })))
    .filter(({ check, segment }) => check.result !== 'met' && !followsFromAnother(check, segment))
    .sort((a, b) => SEVERITY[b.check.result] - SEVERITY[a.check.result])
    .map(({ key, segment, check }) => {
      const onlyLacksData = segment.status === 'insufficient_data' && check.result !== 'proven_bad';
      return {
        subject: key,
        check: check.check === 'size' ? `${check.population}_count` : check.metric,
        certainty: check.result as Finding['certainty'],
        status: onlyLacksData ? 'insufficient_data' : 'fail',
        waivable: remedyOf(check) === 'more_cases',
        remedy: remedyOf(check),
        against: check.check === 'difference' ? check.role : undefined,
        figures: check,
      };
    });
}

/** A rate with nothing to count adds nothing to a missing population, or to a recall of zero. */
function followsFromAnother(check: SegmentCheck, { status, checks }: SegmentSummary): boolean {
  if (check.check !== 'rate' || check.n > 0) return false;
  const isMissedRecall = (other: SegmentCheck): boolean =>
    other.check === 'rate' && other.metric === 'malicious_recall' && other.result !== 'met';
  return status === 'insufficient_data' || checks.some(isMissedRecall);
}

function remedyOf(check: SegmentCheck): FindingRemedy {
  if (check.unanswered) return 'retry';
  return check.result === 'proven_bad' ? 'new_candidate' : 'more_cases';
}

export function worstFirst(a: SegmentCheck, b: SegmentCheck): number {
  return SEVERITY[b.result] - SEVERITY[a.result] || shortfall(b) - shortfall(a);
}

/** How far a check is from being met, on a scale where 1 is as far as can be. Negative when there is room. */
function shortfall(check: SegmentCheck): number {
  if (check.check === 'difference') return check.result === 'met' ? -1 : check.estimate - check.limit;
  if (check.check !== 'rate') {
    if (check.result === 'met') return -1;
    return check.check === 'size' ? 1 - check.n / check.minimum : 1;
  }
  if (!check.interval) return 0;
  return check.bound === 'minimum' ? check.limit - check.interval.lower : check.interval.upper - check.limit;
}
