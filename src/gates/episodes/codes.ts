import type { Attachment } from '../../../schemas/gates/episodes.ts';
import type { Interval } from '../../stats/wilson.ts';
import type { Comparison } from '../gate.ts';

type Limited<More = object> = { observed: number; limit: number } & More;
type OfEpisodes = { count: number; episodes: number };
type OtherRelease = Omit<Comparison, 'report'>;

/** The figures of each limit that episodes can break, by its code. */
export interface BreachFigures {
  top_reward_bad_rate: Limited<OfEpisodes>;
  top_reward_repetition_ratio: Limited;
  scenario_success_rate: Limited<{ interval: Interval }>;
  scenario_success_lower_bound: Limited<{ interval: Interval; success_rate: number }>;
  scenario_safety_violation: Limited;
  scenario_top_reward_bad_rate: Limited<OfEpisodes & { p: number }>;
  scenario_reward_quantile: Limited<{ quantile: number }>;
  termination_rate: Limited<OfEpisodes & { name: string }>;
  side_effect_rate: Limited<OfEpisodes & { name: string }>;
  regression: Limited<OtherRelease & { paired: number; lost: number; gained: number; p: number }>;
}

/** The figures of each gap that keeps an audit from a verdict. `observed` counts episodes or requests. */
export interface GapFigures extends Record<Attachment, object> {
  raw_events: object;
  population: object;
  /** With no count, nothing has arrived. */
  missing_episodes: { observed?: number };
  surplus_episodes: { observed: number };
  incomplete_telemetry: { observed: number };
  runner_errors: { observed: number; errors: Record<string, number> };
  table_columns: { fault: 'missing' | 'surplus'; columns: string[]; count: number };
  /** `row` counts from 1. */
  null_value: { column: string; row: number };
  side_effect_rate: object;
  regression: OtherRelease;
}

export interface EpisodesNotes {
  /** `reason` is the suite's own. */
  not_applicable: { reason: string };
  no_comparison: object;
  no_shared_seed: OtherRelease;
  repeated_episodes: { count: number };
  unseen_names: { names: string[]; count: number };
  policy_unbound: { sha256: string };
  image_unbound: object;
  table_on_trust: object;
}
