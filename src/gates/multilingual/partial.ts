import type { Finding } from '../../../schemas/report.ts';
import { sumBy } from '../../lists.ts';
import type { SegmentSummary } from './segment-summary.ts';
import type { MultilingualSummary } from './summary.ts';

/** The figures of the cases that fail-fast asked, under the verdict that no further answer could have changed. */
export function asPartial(seen: MultilingualSummary, atBest: MultilingualSummary): MultilingualSummary {
  return {
    ...seen,
    gate_status: atBest.gate_status,
    decision: 'block',
    supported_segments: settle(seen.supported_segments, atBest.supported_segments),
    unsupported_segments: settle(seen.unsupported_segments, atBest.unsupported_segments),
    untested: atBest.untested,
    partial: { asked: casesIn(seen), total: casesIn(atBest) },
  };
}

/** A waiver cannot stand in for the cases that were never asked. */
export function asPartialFinding(finding: Finding): Finding {
  return { ...finding, waivable: false, figures: { ...finding.figures, at_best: true } };
}

/** A segment that could still have passed has not been shown to. */
function settle<Segment extends SegmentSummary>(
  seen: Record<string, Segment>,
  atBest: Record<string, Segment>,
): Record<string, Segment> {
  const settled = Object.entries(seen).map(([key, segment]): [string, Segment] => {
    return [key, { ...segment, status: atBest[key]?.status === 'fail' ? 'fail' : 'insufficient_data' }];
  });
  return Object.fromEntries(settled);
}

function casesIn({ supported_segments, unsupported_segments }: MultilingualSummary): number {
  const segments = [...Object.values(supported_segments), ...Object.values(unsupported_segments)];
  return sumBy(segments, ({ n_total }) => n_total);
}
