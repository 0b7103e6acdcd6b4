import type { MultilingualSettings } from '../../../schemas/gates/multilingual.ts';
import type { Finding, Report } from '../../../schemas/report.ts';
import { sumBy } from '../../lists.ts';
import { findingsOf } from './findings.ts';
import { notesOn } from './report.ts';
import type { SegmentSummary } from './segment-summary.ts';
import type { MultilingualSummary } from './summary.ts';

/** The figures of the cases that were asked, under the verdict that no further answer could have changed. */
export function asPartial(
  report: Report<MultilingualSummary>,
  atBest: MultilingualSummary,
  settings: MultilingualSettings,
): Report<MultilingualSummary> {
  const [asked, total] = [casesIn(report.summary), casesIn(atBest)];
  const summary: MultilingualSummary = {
    ...report.summary,
    gate_status: atBest.gate_status,
    decision: 'block',
    supported_segments: settle(report.summary.supported_segments, atBest.supported_segments),
    unsupported_segments: settle(report.summary.unsupported_segments, atBest.unsupported_segments),
    untested: atBest.untested,
    partial: { asked, total },
  };
  // An exception cannot stand in for the cases that were never asked.
  const findings = findingsOf(atBest).map((finding): Finding => {
    return { ...finding, message: `${finding.message} (with every unasked case taken as right)`, waivable: false };
  });
  const note = `Partial: fail-fast stopped after ${asked} of ${total} cases, as no further answer could make the gate pass.`;
  return { ...report, status: atBest.gate_status, findings, notes: [note, ...notesOn(summary, settings)], summary };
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
