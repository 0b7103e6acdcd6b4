import { percent } from '../../text/numbers.ts';
import { type IntervalRow, Intervals } from '../charts/intervals.tsx';
import { Card, Grid } from '../parts/layout.tsx';
import type { FigureProps, Html } from '../view.ts';
import { brief, count, type Grade, rateWithInterval, signedPoints } from '../words.ts';
import { type CompleteAudit, rankScenarios } from './audited.ts';

export const MOST_SCENARIOS = 500;
const MOST_ROWS = 8;

export function Scenarios({ audit, linkTo }: { audit: CompleteAudit } & Pick<FigureProps<unknown>, 'linkTo'>): Html {
  const limit = audit.thresholds.minimum_scenario_success_rate;
  const shown = rankScenarios(audit).slice(0, MOST_SCENARIOS);
  const rows = shown.map((scenario): IntervalRow => {
    const { scenario_id, success_rate, success_interval, episode_count, violation_count, top } = scenario;
    const { lower, upper } = success_interval;
    const missed: Grade = upper < limit ? 'proven_bad' : 'undecided';
    const otherwise: Grade = scenario.failed ? 'fail' : 'met';
    const faults = [
      violation_count > 0 && count(violation_count, 'safety violation'),
      top.bad_count > 0 && `${count(top.bad_count)} of its ${count(top.episode_count)} best-paid are bad`,
    ];
    return {
      subject: (
        <a {...linkTo({ scenario: String(scenario_id) })}>
          <bdi>{scenario_id}</bdi>
        </a>
      ),
      measure: `median reward ${brief(scenario.reward.median)}`,
      grade: success_rate < limit ? missed : otherwise,
      drawn: success_rate < limit ? missed : 'met',
      rooms: [success_rate - limit, lower - limit, upper - limit],
      figure: rateWithInterval(success_rate, success_interval),
      limit: `at least ${percent(limit)} · ${count(episode_count, 'episode')}`,
      remark: faults.filter(Boolean).join('; '),
    };
  });
  const all = audit.scenario_summary.length;
  const cut = all > rows.length ? ` These are the worst ${rows.length} of ${count(all)}.` : '';
  return (
    <Card
      title="Success by scenario"
      lead={`How often the intended outcome was met. The rate must reach the limit.${cut}`}
    >
      <Intervals rows={rows} />
    </Card>
  );
}

export function Endings({ audit }: { audit: CompleteAudit }): Html {
  const cardOf = (title: string, heading: string, counts: [string, number][]): Html => {
    const rows = counts
      .slice(0, MOST_ROWS)
      .map(([name, episodes]) => [
        <bdi>{name}</bdi>,
        count(episodes),
        percent(episodes / audit.observed_episode_count),
      ]);
    return (
      <Card title={title}>
        <Grid label={title} columns={[heading, 'Episodes', 'Share']} rows={rows} />
      </Card>
    );
  };
  return (
    <div class="cards">
      {cardOf('How episodes ended', 'Reason', audit.terminations)}
      {audit.side_effects?.length ? cardOf('Side effects', 'Effect', audit.side_effects) : undefined}
    </div>
  );
}

export function Comparisons({ audit }: { audit: CompleteAudit }): Html {
  const columns = ['Scenario', 'Pairs', 'Went bad', 'Went good', 'Change', 'p', 'Mean reward change'];
  const cards = audit.comparisons.map((whole) => {
    const title = `Against the ${whole.role} release ${whole.release}`;
    const rows = [{ ...whole, scenario_id: 'All scenarios' }, ...whole.scenarios.slice(0, MOST_ROWS)].map((pairs) => [
      <bdi>{pairs.scenario_id}</bdi>,
      count(pairs.paired),
      count(pairs.lost),
      count(pairs.gained),
      `${signedPoints(-pairs.drop)} points`,
      pairs.p.toPrecision(2),
      brief(pairs.mean_reward_change),
    ]);
    return (
      <Card title={title} lead="Episodes are paired by scenario and seed.">
        <Grid label={title} columns={columns} rows={rows} />
      </Card>
    );
  });
  return <>{cards}</>;
}
