import type { WordedReport } from '../../../schemas/report.ts';
import type { EpisodesSummary } from '../../gates/episodes/summary.ts';
import { percent } from '../../text/numbers.ts';
import type { Table } from '../../text/table.ts';
import { brief, percentRange } from '../words.ts';
import { auditedOf, rankScenarios } from './audited.ts';

const COLUMNS = ['scenario', 'status', 'episodes', 'success', 'interval', 'violations', 'bad in top', 'median reward'];

export function scenarioTable({ summary }: WordedReport<EpisodesSummary>): Table {
  const audit = auditedOf(summary);
  const rows = (audit ? rankScenarios(audit) : []).map((scenario) => [
    String(scenario.scenario_id),
    scenario.failed ? 'fail' : 'pass',
    String(scenario.episode_count),
    percent(scenario.success_rate),
    percentRange(scenario.success_interval),
    String(scenario.violation_count),
    `${scenario.top.bad_count} of ${scenario.top.episode_count}`,
    brief(scenario.reward.median),
  ]);
  return { columns: COLUMNS, rows };
}
