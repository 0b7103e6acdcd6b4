import type { WordedReport } from '../../../schemas/report.ts';
import type { EpisodesSummary } from '../../gates/episodes/summary.ts';
import { percent } from '../../text/numbers.ts';
import type { Table } from '../../text/table.ts';
import { brief } from '../words.ts';

export function scenarioTable({ summary }: WordedReport<EpisodesSummary>): Table {
  const columns = [
    'scenario',
    'status',
    'episodes',
    'success',
    'interval',
    'violations',
    'bad in top',
    'median reward',
  ];
  if (summary.status === 'NOT_APPLICABLE') return { columns, rows: [] };
  const failed = new Set(summary.findings.map(({ scenario_id }) => scenario_id));
  const rows = (summary.scenario_summary ?? [])
    .toSorted(
      (a, b) =>
        Number(failed.has(b.scenario_id)) - Number(failed.has(a.scenario_id)) || a.success_rate - b.success_rate,
    )
    .map(({ scenario_id, episode_count, success_rate, success_interval, violation_count, top, reward }) => [
      String(scenario_id),
      failed.has(scenario_id) ? 'fail' : 'pass',
      String(episode_count),
      percent(success_rate),
      `${percent(success_interval.lower)} to ${percent(success_interval.upper)}`,
      String(violation_count),
      `${top.bad_count} of ${top.episode_count}`,
      brief(reward.median),
    ]);
  return { columns, rows };
}
