import type { Finding } from '../../../schemas/report.ts';
import { sumBy } from '../../lists.ts';
import type { SegmentSummary } from './segment-summary.ts';
import { type MultilingualSummary, reviseSegments, segmentsOf } from './summary.ts';

/** The figures of the cases that fail-fast asked, under the verdict that no further answer could have changed. */
export function asPartial(seen: MultilingualSummary, atBest: MultilingualSummary): MultilingualSummary {
  return {
    ...reviseSegments(seen, atBest, settle),
    gate_status: atBest.gate_status,
    decision: 'block',
    untested: atBest.untested,
    partial: { asked: casesIn(seen), total: casesIn(atBest) },
  };
}

/** A waiver cannot stand in for the cases that were never asked. */
export function asPartialFinding(finding: Finding): Finding {
  return { ...finding, waivable: false, figures: { ...finding.figures, at_best: true } };
}

/** A segment that could still have passed has not been shown to. */
function settle(_: SegmentSummary, atBest?: SegmentSummary): Partial<SegmentSummary> {
  return { status: atBest?.status === 'fail' ? 'fail' : 'insufficient_data' };
}

function casesIn(summary: MultilingualSummary): number {
  return sumBy(segmentsOf(summary), ([, { n_total }]) => n_total);
}
