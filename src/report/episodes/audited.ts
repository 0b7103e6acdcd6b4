import type { AuditPolicy } from '../../../schemas/gates/episodes.ts';
import type { AuditSummary, EpisodesSummary, Figures } from '../../gates/episodes/summary.ts';

/** The summary of an audit that reached a verdict, and so has all its figures. */
export type Audited = AuditSummary & Figures & { thresholds: Omit<AuditPolicy, 'policy_version'> };

export function auditedOf(summary: EpisodesSummary): Audited | undefined {
  return summary.status !== 'NOT_APPLICABLE' && summary.scenario_summary ? (summary as Audited) : undefined;
}
