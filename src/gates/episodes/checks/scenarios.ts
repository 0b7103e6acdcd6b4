import type { AuditPolicy, EpisodeChecks } from '../../../../schemas/gates/episodes.ts';
import { demand } from '../../../problem.ts';
import { binomialTail } from '../../../stats/binomial.ts';
import { wilson } from '../../../stats/wilson.ts';
import type { ScenarioSummary } from '../summary.ts';
import { type Breach, type Frame, type Scenario, sumOver, topCount, valuesOver, worstOf } from './frame.ts';
import { Ranking } from './ranking.ts';

/** The chance, over all scenarios, of failing a candidate whose every scenario is exactly at the limit. */
const WITHIN_SCENARIO_ALPHA = 0.01;

type Rules = AuditPolicy & EpisodeChecks;

interface Measured extends Scenario {
  frame: Frame;
  summary: ScenarioSummary;
  ranking: Ranking;
  top: Uint32Array;
}

/** The first two are the specification's, in its order. */
const CHECKS = [successRate, safetyViolation, withinScenario, successLowerBound, rewardFloors];

export function checkScenarios(frame: Frame, rules: Rules): { summaries: ScenarioSummary[]; breaches: Breach[] } {
  const ids = frame.scenarios.map(({ id }) => String(id));
  checkFloorScenarios(rules, ids);
  const breaches: Breach[] = [];
  const summaries = frame.scenarios.map((scenario) => {
    const measured = measure(frame, scenario, rules);
    for (const breach of CHECKS.flatMap((check) => check(measured, rules))) {
      breaches.push({ ...breach, scenario_id: scenario.id });
    }
    return measured.summary;
  });
  return { summaries, breaches };
}

export function checkFloorScenarios({ reward_floors }: EpisodeChecks, scenarios: string[]): void {
  for (const { scenario } of reward_floors) {
    const known = scenario === undefined || scenarios.includes(scenario);
    demand(known, `a reward floor names the scenario ${scenario}, which is not in the population`);
  }
}

function measure(frame: Frame, { id, rows }: Scenario, rules: Rules): Measured {
  const rewards = valuesOver(rows, frame.reward);
  const ranking = new Ranking(rewards.slice());
  const threshold = ranking.threshold(topCount(rows.length, rules.top_reward_fraction));
  const top = rows.filter((_, at) => (rewards[at] as number) >= threshold);
  const successes = sumOver(rows, frame.met);
  const bad = sumOver(top, frame.bad);
  const summary = {
    scenario_id: id,
    episode_count: rows.length,
    success_rate: successes / rows.length,
    violation_count: sumOver(rows, frame.violations),
    success_interval: wilson(successes, rows.length, rules.wilson_z),
    reward: ranking.quantiles(),
    top: { episode_count: top.length, bad_count: bad, p: binomialTail(bad, top.length, rules.max_top_reward_bad_rate) },
  };
  return { id, rows, frame, summary, ranking, top };
}

function successRate(measured: Measured, { minimum_scenario_success_rate: limit }: Rules): Breach[] {
  const { success_rate: observed, success_interval: interval } = measured.summary;
  if (observed >= limit) return [];
  return [
    { check: 'scenario_success_rate', figures: { observed, limit, interval }, ...tooFewSuccesses(measured, limit) },
  ];
}

function successLowerBound(measured: Measured, { min_success_lower_bound: limit }: Rules): Breach[] {
  const { success_rate, success_interval: interval } = measured.summary;
  if (limit === undefined || interval.lower >= limit) return [];
  const figures = { observed: interval.lower, limit, interval, success_rate };
  return [{ check: 'scenario_success_lower_bound', figures, ...tooFewSuccesses(measured, limit) }];
}

function tooFewSuccesses({ frame, rows, summary }: Measured, limit: number): Pick<Breach, 'certainty' | 'worst'> {
  return {
    certainty: summary.success_interval.upper < limit ? 'proven_bad' : 'undecided',
    worst: worstOf(rows, (row) => !frame.met[row], frame.reward),
  };
}

function safetyViolation({ frame, rows, summary }: Measured): Breach[] {
  return summary.violation_count === 0 ? [] : [violationBreach(frame, rows, summary.violation_count)];
}

export function violationBreach({ violations }: Frame, rows: Uint32Array, observed: number): Breach {
  return {
    check: 'scenario_safety_violation',
    figures: { observed, limit: 0 },
    worst: worstOf(rows, (row) => violations[row], violations),
  };
}

/** Pooled ranking never looks at a scenario whose rewards are low, however it earns them. */
function withinScenario({ frame, summary, top }: Measured, rules: Rules): Breach[] {
  const { bad_count, p } = summary.top;
  if (!rules.within_scenario || p >= WITHIN_SCENARIO_ALPHA / frame.scenarios.length) return [];
  const limit = rules.max_top_reward_bad_rate;
  return [
    {
      check: 'scenario_top_reward_bad_rate',
      figures: { observed: bad_count / top.length, limit, count: bad_count, episodes: top.length, p },
      worst: worstOf(top, (row) => frame.bad[row], frame.reward),
    },
  ];
}

function rewardFloors({ id, frame, rows, ranking }: Measured, { reward_floors }: Rules): Breach[] {
  const loss = (row: number): number => -(frame.reward[row] as number);
  return reward_floors.flatMap(({ quantile: share, min, scenario = String(id) }) => {
    const observed = ranking.quantile(share);
    if (scenario !== String(id) || observed >= min) return [];
    return {
      check: 'scenario_reward_quantile',
      figures: { observed, limit: min, quantile: share },
      worst: worstOf(rows, (row) => -loss(row) < min, loss),
    };
  });
}
