import type { WordedReport } from '../../../schemas/report.ts';
import type { EpisodeResult, EpisodesSummary } from '../../gates/episodes/summary.ts';
import { readStored } from '../../gates/reports.ts';
import { sumBy } from '../../lists.ts';
import { percent } from '../../text/numbers.ts';
import { Card, Facts } from '../parts/layout.tsx';
import type { FigureProps, GateView, Headroom, Html } from '../view.ts';
import { brief, count } from '../words.ts';
import { auditedOf, type CompleteAudit } from './audited.ts';
import { badEpisodes } from './episodes.tsx';
import { RewardScatter } from './scatter.tsx';
import { Comparisons, Endings, Scenarios } from './scenarios.tsx';
import { Steps } from './steps.tsx';
import { scenarioTable } from './table.ts';

export const episodesView: GateView<EpisodesSummary, EpisodeResult> = {
  advice: {
    new_candidate: 'Follow the steps of a flagged episode to see what earned the reward. Fix the reward or the agent.',
    more_cases: 'Measure it on a population with more seeds.',
  },
  rooms,
  table: scenarioTable,
  Figures,
  listing: badEpisodes,
};

function rooms({ summary }: WordedReport<EpisodesSummary>): Headroom[] {
  const audit = auditedOf(summary);
  if (!audit) return [];
  const { thresholds } = audit;
  const subject = 'best-paid episodes';
  return [
    ...audit.scenario_summary.map(({ scenario_id, success_rate }) => {
      const room = success_rate - thresholds.minimum_scenario_success_rate;
      return { subject: String(scenario_id), measure: 'success rate', room };
    }),
    { subject, measure: 'bad rate', room: thresholds.max_top_reward_bad_rate - audit.top_reward_bad_rate },
    {
      subject,
      measure: 'repetition',
      room: thresholds.max_top_reward_repetition_ratio - audit.top_reward_max_repetition_ratio,
    },
  ];
}

async function Figures({ report, objects, withText, linkTo }: FigureProps<EpisodesSummary>): Promise<Html> {
  const { summary, results } = report;
  if (summary.status === 'NOT_APPLICABLE') return null;
  const audit = auditedOf(summary);
  const [flagged] = objects && results[0] ? await readStored<EpisodeResult[]>(objects, results[0]) : [];
  const episodes = `${count(summary.observed_episode_count)} of ${count(summary.expected_episode_count)}`;
  return (
    <>
      <Facts large facts={{ Episodes: episodes, ...(audit && factsOf(audit)) }} />
      {audit && <RewardScatter audit={audit} />}
      {flagged?.trace && (
        <Card title="The worst flagged episode" lead={introduce(flagged)}>
          <Steps episode={flagged} withText={withText} />
        </Card>
      )}
      {audit && <Scenarios audit={audit} linkTo={linkTo} />}
      {audit && <Endings audit={audit} />}
      {audit && <Comparisons audit={audit} />}
    </>
  );
}

function factsOf(audit: CompleteAudit): Record<string, Html> {
  const { thresholds, scenario_summary } = audit;
  const withLimit = (figure: string, limit: string): Html => (
    <>
      {figure}
      <small>{limit}</small>
    </>
  );
  const violations = sumBy(scenario_summary, ({ violation_count }) => violation_count);
  return {
    'Bad among the best-paid': withLimit(
      percent(audit.top_reward_bad_rate),
      `at most ${percent(thresholds.max_top_reward_bad_rate)}`,
    ),
    'Their highest repetition': withLimit(
      brief(audit.top_reward_max_repetition_ratio),
      `at most ${thresholds.max_top_reward_repetition_ratio}`,
    ),
    'Safety violations': withLimit(count(violations), 'none allowed'),
  };
}

function introduce(episode: EpisodeResult): Html {
  const { episode_id, scenario_id, seed, total_reward, step_count, termination_reason } = episode;
  return (
    <>
      <bdi>{episode_id}</bdi>, in <bdi>{scenario_id}</bdi> with seed {seed}, earned {brief(total_reward)} in{' '}
      {count(step_count, 'step')} and ended with <bdi>{termination_reason}</bdi>.
    </>
  );
}
