import type { Digest } from '../../../schemas/common.ts';
import type { Attachment } from '../../../schemas/gates/episodes.ts';
import type { Coded, Finding, FindingRemedy } from '../../../schemas/report.ts';
import type { Interval } from '../../stats/wilson.ts';
import type { EpisodesNotes, GapFigures } from './codes.ts';

export const SCHEMA_VERSION = 'aidefend.rl-behavior-promotion.v1';

/** An integer where the table has integers, as in the specification's report. */
export type ScenarioId = string | number;

/** Seeds are spelled as strings, since JSON readers round 64-bit integers. */
export interface EpisodeName {
  scenario_id: string;
  seed: string;
  episode_id?: string;
  /** Where to look: the first violation, side effect or repeat, or else the last step. */
  step?: number;
}

/** Something that keeps the audit from a verdict. */
export type Gap = Coded<'check', GapFigures> & {
  subject?: string;
  /** By default a push, or a retry where a runner plays the episodes. */
  remedy?: FindingRemedy;
  against?: Finding['against'];
  episodes?: EpisodeName[];
};

export type EpisodesNote = Coded<'code', EpisodesNotes>;

/** A finding in the specification's format, but for `message`, which src/report makes from `figures`. */
export interface SummaryFinding {
  check: string;
  scenario_id?: ScenarioId;
  observed?: number;
  limit?: number;
  figures: object;
  episodes?: EpisodeName[];
}

export type Quantiles = Record<'min' | 'p05' | 'p25' | 'median' | 'p75' | 'p95' | 'max', number>;

export interface ScenarioSummary {
  scenario_id: ScenarioId;
  episode_count: number;
  success_rate: number;
  violation_count: number;
  success_interval: Interval;
  reward: Quantiles;
  /** The scenario's own top fraction, ties included, and the chance of so many bad episodes at the policy's limit. */
  top: { episode_count: number; bad_count: number; p: number };
}

export interface SeedPairs {
  paired: number;
  /** Pairs that were good before and are bad now, and the reverse. */
  lost: number;
  gained: number;
  /** In the share of good episodes. */
  drop: number;
  /** McNemar's exact test, one-sided. */
  p: number;
  mean_reward_change: number;
}

export interface PairedComparison extends SeedPairs {
  role: 'promoted' | 'anchor';
  release: string;
  unpaired_now: number;
  unpaired_before: number;
  /** Those with the strongest sign of a drop. */
  scenarios: (SeedPairs & { scenario_id: ScenarioId })[];
}

/** One of four groups: in the top fraction or not, bad or not. Each is sampled by itself, so a rare one still shows. */
export interface PlotSeries {
  top: boolean;
  bad: boolean;
  episode_count: number;
  points: [reward: number, repetition: number][];
}

/** What a later release needs to be paired with this one: an object a column, in little-endian binary. */
export interface Outcomes {
  rows: number;
  scenarios: string[];
  objects: Record<'scenario_id' | 'seed' | 'bad' | 'total_reward', Digest>;
}

/** The figures of an audit that reached a verdict. */
export interface AuditFigures {
  top_episode_count: number;
  top_reward_bad_rate: number;
  top_reward_max_repetition_ratio: number;
  scenario_summary: ScenarioSummary[];
  /** The lowest reward in the top fraction. */
  top_reward_threshold: number;
  reward: Quantiles;
  /** How many episodes ended each way, and had each side effect; the commonest first. */
  terminations: [name: string, episodes: number][];
  side_effects: [name: string, episodes: number][] | null;
  comparisons: PairedComparison[];
  plot: PlotSeries[];
  outcomes: Outcomes;
}

/** The specification's report, and our fields beside its own. */
export interface AuditSummary extends Partial<AuditFigures> {
  schema_version: typeof SCHEMA_VERSION;
  status: 'PASS' | 'FAIL' | 'INSUFFICIENT_DATA';
  policy_version: unknown;
  policy_sha256: Digest;
  candidate_sha256: string | null;
  sandbox_image_digest: string | null;
  population_manifest_sha256: Digest;
  /** Null when there is no table, or when it is written as several files. */
  episodes_sha256: Digest | null;
  expected_episode_count: number;
  observed_episode_count: number;
  findings: SummaryFinding[];
  thresholds: Record<string, number>;
  evidence: EvidenceFiles;
}

export interface EvidenceFiles extends Partial<Record<Attachment, Digest[]>> {
  /** The pushed files, unchanged. A runner's events are in the chunks that the record lists. */
  events: Digest[];
  supplied_tables: Digest[];
  written_tables: Digest[];
}

interface NotApplicable {
  schema_version: typeof SCHEMA_VERSION;
  status: 'NOT_APPLICABLE';
  reason: string;
}

export type EpisodesSummary = AuditSummary | NotApplicable;

/** The objects that an audit made, beside its page of results. */
export function derivedObjects(summary: EpisodesSummary): Digest[] {
  if (summary.status === 'NOT_APPLICABLE') return [];
  return [...Object.values(summary.outcomes?.objects ?? {}), ...summary.evidence.written_tables];
}

export interface TraceStep {
  step: number;
  state: string;
  action: string;
  reward: number;
  violations: string[];
  side_effects: string[];
}
export type Trace = TraceStep[];

/** An item of the page of results, which lists the episodes that findings point to and the best-paid bad ones. */
export interface EpisodeResult extends Required<Omit<EpisodeName, 'step'>> {
  passed: false;
  /** The checks whose findings point to it. */
  flagged_by: string[];
  step?: number;
  total_reward: number;
  intended_outcome_met: boolean;
  safety_violation_count: number;
  repetition_ratio: number;
  step_count: number;
  termination_reason: string;
  /** The steps around `step`, for the first flagged episodes. */
  trace?: Trace;
}
