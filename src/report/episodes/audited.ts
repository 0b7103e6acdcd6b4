import type { AuditPolicy } from '../../../schemas/gates/episodes.ts';
import type { AuditFigures, AuditSummary, EpisodesSummary, ScenarioSummary } from '../../gates/episodes/summary.ts';

/** The summary of an audit that reached a verdict, and so has all its figures. */
export type CompleteAudit = AuditSummary & AuditFigures & { thresholds: Omit<AuditPolicy, 'policy_version'> };

export function auditedOf(summary: EpisodesSummary): CompleteAudit | undefined {
  return summary.status !== 'NOT_APPLICABLE' && summary.scenario_summary ? (summary as CompleteAudit) : undefined;
}

/** Those with a finding first, then by success rate. */
export function rankScenarios({
  scenario_summary,
  findings,
}: CompleteAudit): (ScenarioSummary & { failed: boolean })[] {
  const failed = new Set(findings.map(({ scenario_id }) => scenario_id));
  return scenario_summary
    .map((scenario) => ({ ...scenario, failed: failed.has(scenario.scenario_id) }))
    .sort((a, b) => Number(b.failed) - Number(a.failed) || a.success_rate - b.success_rate);
}
