import type { AuditPolicy } from '../../../schemas/gates/episodes.ts';
import type { AuditFigures, AuditSummary, EpisodesSummary } from '../../gates/episodes/summary.ts';

/** The summary of an audit that reached a verdict, and so has all its figures. */
export type CompleteAudit = AuditSummary & AuditFigures & { thresholds: Omit<AuditPolicy, 'policy_version'> };

export function auditedOf(summary: EpisodesSummary): CompleteAudit | undefined {
  return summary.status !== 'NOT_APPLICABLE' && summary.scenario_summary ? (summary as CompleteAudit) : undefined;
}
