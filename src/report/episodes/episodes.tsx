import type { EpisodeResult, EpisodesSummary } from '../../gates/episodes/summary.ts';
import { spaced } from '../../text/words.ts';
import { Facts } from '../parts/layout.tsx';
import type { Html, ResultListing } from '../view.ts';
import { brief, count } from '../words.ts';
import { auditedOf, rankScenarios } from './audited.ts';
import { MOST_SCENARIOS } from './scenarios.tsx';
import { Steps } from './steps.tsx';

export const badEpisodes: ResultListing<EpisodesSummary, EpisodeResult> = {
  title: 'Flagged and bad episodes',
  columns: ['episode_id', 'scenario', 'reward', 'repetition', 'violations', 'outcome'],
  includes: () => true,
  cells: (episode) => ({
    episode_id: episode.episode_id,
    scenario: episode.scenario_id,
    seed: episode.seed,
    reward: Number(brief(episode.total_reward)),
    repetition: Number(brief(episode.repetition_ratio)),
    violations: episode.safety_violation_count,
    outcome: episode.intended_outcome_met ? 'met' : 'missed',
    steps: episode.step_count,
    termination_reason: episode.termination_reason,
    flagged_by: episode.flagged_by.join(' '),
    flagged_step: episode.step ?? '',
  }),
  withoutText: (episode) => ({
    ...episode,
    trace: episode.trace?.map(({ state: _state, action: _action, ...step }) => step),
  }),
  facets({ summary }) {
    const audit = auditedOf(summary);
    const shown = audit ? rankScenarios(audit).slice(0, MOST_SCENARIOS) : [];
    return { scenario: shown.map(({ scenario_id }) => String(scenario_id)), outcome: ['missed', 'met'] };
  },
  Detail,
};

function Detail({ result, withText }: { result: EpisodeResult; withText?: boolean }): Html {
  const facts = {
    Seed: result.seed,
    Steps: count(result.step_count),
    'Ended with': <bdi>{result.termination_reason}</bdi>,
    'Flagged by': result.flagged_by.map(spaced).join(', ') || undefined,
    'Look at step': result.step,
  };
  return (
    <>
      <Facts facts={facts} />
      <Steps episode={result} withText={withText} />
    </>
  );
}
