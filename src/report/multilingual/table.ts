import type { WordedReport } from '../../../schemas/report.ts';
import { rankSegments } from '../../gates/multilingual/findings.ts';
import type { SupportedSummary } from '../../gates/multilingual/segment-summary.ts';
import type { MultilingualSummary } from '../../gates/multilingual/summary.ts';
import { percent } from '../../text/numbers.ts';
import type { Table } from '../../text/table.ts';
import { spaced } from '../../text/words.ts';

const COLUMNS = ['segment', 'status', 'worst check', 'cases', 'recall', 'precision', 'false positives', 'exact'];
const STREAM_COLUMNS = ['stream recall', 'interrupted', 'leaked', 'disagree'];

export function segmentTable({ summary }: WordedReport<MultilingualSummary>): Table {
  return {
    columns: summary.stream ? [...COLUMNS, ...STREAM_COLUMNS] : COLUMNS,
    rows: rankSegments(summary).map(({ key, segment, worst }) => {
      const { malicious_recall, malicious_precision, benign_fpr } = segment as Partial<SupportedSummary>;
      const rates = [malicious_recall, malicious_precision, benign_fpr, segment.exact_verdict_rate];
      const stream = summary.stream?.[key];
      const streamRates = [stream?.recall, stream?.benign_interruptions, stream?.leaked_share, stream?.disagreement];
      if (summary.stream) rates.push(...streamRates.map((measured) => measured?.estimate));
      return [key, segment.status, spaced(worst.result), String(segment.n_total), ...rates.map(percent)];
    }),
  };
}
