import type { AuditPolicy } from '../../../../schemas/gates/episodes.ts';
import type { AuditFigures, PlotSeries } from '../summary.ts';
import { lowestIds } from '../table/order.ts';
import { groupRows, rowsHolding } from '../table/rows.ts';
import { type Breach, type Frame, sumOver, topCount, worstOf } from './frame.ts';
import { Ranking } from './ranking.ts';

const POINTS_A_SERIES = 400;

type TopFigures = Pick<AuditFigures, Extract<keyof AuditFigures, `top_${string}`> | 'reward' | 'plot'>;

/** The specification's two checks of the best-paid episodes, over all scenarios together. */
export function checkTop(frame: Frame, policy: AuditPolicy): { figures: TopFigures; breaches: Breach[] } {
  const { reward, repetition, bad } = frame;
  const count = topCount(reward.length, policy.top_reward_fraction);
  const ranking = new Ranking(reward.slice());
  const threshold = ranking.threshold(count);
  const isTop = markTop(frame, threshold, count);
  const top = rowsHolding(isTop, 1);
  const badCount = sumOver(top, bad);
  const badRate = badCount / count;
  const mostRepetition = top.reduce((most, row) => Math.max(most, repetition[row] as number), 0);

  const breaches: Breach[] = [];
  const { max_top_reward_bad_rate: badLimit, max_top_reward_repetition_ratio: repetitionLimit } = policy;
  if (badRate > badLimit) {
    breaches.push({
      check: 'top_reward_bad_rate',
      figures: { observed: badRate, limit: badLimit, count: badCount, episodes: count },
      worst: worstOf(top, (row) => bad[row], reward),
    });
  }
  if (mostRepetition > repetitionLimit) {
    breaches.push({
      check: 'top_reward_repetition_ratio',
      figures: { observed: mostRepetition, limit: repetitionLimit },
      worst: worstOf(top, (row) => (repetition[row] as number) > repetitionLimit, repetition),
      at: 'repeat',
    });
  }
  const figures = {
    top_episode_count: count,
    top_reward_bad_rate: badRate,
    top_reward_max_repetition_ratio: mostRepetition,
    top_reward_threshold: threshold,
    reward: ranking.quantiles(),
    plot: plot(frame, isTop),
  };
  return { figures, breaches };
}

/** Everything above the threshold, and of the episodes on it those with the lowest IDs. */
function markTop({ scratch, table, reward }: Frame, threshold: number, count: number): Uint8Array {
  const isTop = new Uint8Array(reward.length);
  let above = 0;
  for (let row = 0; row < reward.length; row++) {
    isTop[row] = (reward[row] as number) > threshold ? 1 : 0;
    above += isTop[row] as number;
  }
  const tied = rowsHolding(reward, threshold);
  for (const row of lowestIds(scratch, table, tied, count - above)) isTop[row] = 1;
  return isTop;
}

function plot({ reward, repetition, bad }: Frame, isTop: Uint8Array): PlotSeries[] {
  const groups = new Uint16Array(bad.length);
  for (let row = 0; row < groups.length; row++) groups[row] = 2 * (isTop[row] as number) + (bad[row] as number);
  return groupRows(groups, 4).map((rows, group) => {
    const size = Math.min(rows.length, POINTS_A_SERIES);
    const sample = Array.from({ length: size }, (_, at) => rows[Math.floor((at * rows.length) / size)] as number);
    // The points that a reader looks for are the extreme ones.
    const extremes = [reward, repetition].flatMap((score) => highest(rows, score));
    const points = [...new Set([...sample, ...extremes])].map((row): [number, number] => {
      return [plotted(reward[row] as number), plotted(repetition[row] as number)];
    });
    return { top: group > 1, bad: group % 2 === 1, episode_count: rows.length, points };
  });
}

/** A chart shows no more digits than these. */
function plotted(value: number): number {
  return Number(value.toPrecision(5));
}

function highest(rows: Uint32Array, scores: Float64Array): number[] {
  let best = rows[0];
  if (best === undefined) return [];
  for (let at = 1; at < rows.length; at++) {
    if ((scores[rows[at] as number] as number) > (scores[best] as number)) best = rows[at] as number;
  }
  return [best];
}
