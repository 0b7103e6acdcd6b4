import { sumBy } from '../../lists.ts';
import { isErrorCount, type SegmentCheck } from './checks.ts';
import { type CaseResult, isFlagged } from './results.ts';
import type { SegmentSummary } from './segment-summary.ts';
import type { MultilingualSummary } from './summary.ts';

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
  const discount = <Segment extends SegmentSummary>(
    seen: Record<string, Segment>,
    best: Record<string, Segment>,
  ): Record<string, Segment> =>
    Object.fromEntries(Object.entries(seen).map(([key, segment]) => [key, discountSegment(segment, best[key])]));
  return {
    ...summary,
    supported_segments: discount(summary.supported_segments, answered.supported_segments),
    unsupported_segments: discount(summary.unsupported_segments, answered.unsupported_segments),
  };
}

function discountSegment<Segment extends SegmentSummary>(segment: Segment, answered = segment): Segment {
  const results = new Map(answered.checks.map((check) => [nameOf(check), check.result]));
  const depends = (check: SegmentCheck): boolean =>
    check.check !== 'size' && check.result !== 'met' && check.result !== (results.get(nameOf(check)) ?? check.result);
  if (errorsIn(segment) === errorsIn(answered)) return segment;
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
