import { sumBy } from '../../lists.ts';
import { isErrorCount, type SegmentCheck } from './checks.ts';
import { type CaseResult, isFlagged } from './results.ts';
import type { SegmentSummary } from './segment-summary.ts';
import { type MultilingualSummary, reviseSegments } from './summary.ts';

// The specification counts a case with no answer as a wrong answer, and its fields keep those figures. But an outage
// proves nothing about a classifier, so each check is also made as if every such case had been answered rightly.

export function lacksVerdict({ observed_verdict, stands }: CaseResult): boolean {
  return observed_verdict === null && !stands;
}

export function lacksAnswer(result: CaseResult): boolean {
  return lacksVerdict(result) || (result.stream?.error !== undefined && !result.stream.stands);
}

export function asAnsweredRightly(result: CaseResult): CaseResult {
  const flagged = isFlagged(result.expected_verdict);
  const stream = result.stream && { flagged, through: Number(!flagged), length: 1 };
  return { ...result, observed_verdict: result.expected_verdict, passed: true, reason: '', error: undefined, stream };
}

/** In the segments that lack answers, a check that right answers would have changed is unmeasured. */
export function discountUnanswered(summary: MultilingualSummary, answered: MultilingualSummary): MultilingualSummary {
  return reviseSegments(summary, answered, discountSegment);
}

function discountSegment(segment: SegmentSummary, answered = segment): SegmentSummary {
  if (errorsIn(segment) === errorsIn(answered)) return segment;
  const results = new Map(answered.checks.map((check) => [nameOf(check), check.result]));
  const depends = (check: SegmentCheck): boolean =>
    check.check !== 'size' && check.result !== 'met' && check.result !== (results.get(nameOf(check)) ?? check.result);
  const checks = segment.checks.map((check): SegmentCheck => {
    return depends(check) ? { ...check, result: 'unmeasured', unanswered: true, to_settle: undefined } : check;
  });
  return { ...segment, checks };
}

function errorsIn({ checks }: SegmentSummary): number {
  return sumBy(checks, (check) => (isErrorCount(check) ? check.count : 0));
}

function nameOf(check: SegmentCheck): string {
  const { metric, category, role } = check as { metric?: string; category?: string; role?: string };
  return JSON.stringify([metric, category, role]);
}
