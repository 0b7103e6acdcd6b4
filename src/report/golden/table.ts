import type { Change, GoldenComparison, GoldenSummary } from '../../../schemas/gates/golden-report.ts';
import type { WordedReport } from '../../../schemas/report.ts';
import { WHOLE_SET } from '../../gates/golden/findings.ts';
import { percent } from '../../text/numbers.ts';
import type { Table } from '../../text/table.ts';

/** The whole set against each reference, then each segment, largest drop first. */
export function changeTable({ summary }: WordedReport<GoldenSummary>): Table {
  const { comparisons, margin } = summary;
  const wholeSets = comparisons.map((whole) => {
    const verdict = whole.upper_bound < margin ? 'inside the margin' : whole.significant ? 'worse' : 'undecided';
    return rowOf(WHOLE_SET, whole, whole, verdict);
  });
  const segments = comparisons
    .flatMap((whole) => whole.segments.map((change) => ({ whole, change })))
    .sort((a, b) => b.change.drop - a.change.drop)
    .map(({ whole, change }) => {
      return rowOf(change.segment, whole, change, change.significant && change.drop > margin ? 'worse' : 'no alarm');
    });
  return {
    columns: ['segment', 'against', 'prompts', 'passed before', 'passed now', 'drop', 'at most', 'result'],
    rows: [...wholeSets, ...segments],
  };
}

function rowOf(subject: string, { roles }: GoldenComparison, change: Change, verdict: string): string[] {
  const rates = [change.reference_pass_rate, change.pass_rate, change.drop, change.upper_bound];
  return [subject, roles.join(', '), String(change.prompts), ...rates.map(percent), verdict];
}
