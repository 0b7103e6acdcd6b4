import type { PlotSeries } from '../../gates/episodes/summary.ts';
import { sumBy } from '../../lists.ts';
import { percent } from '../../text/numbers.ts';
import { Legend, Level, Plot, Point } from '../charts/plot.tsx';
import { scaleOver } from '../charts/scale.ts';
import { Card } from '../parts/layout.tsx';
import type { Html } from '../view.ts';
import { brief, count, type Tone } from '../words.ts';
import type { CompleteAudit } from './audited.ts';

export function RewardScatter({ audit }: { audit: CompleteAudit }): Html {
  const { plot, thresholds, top_reward_threshold, reward } = audit;
  // The band needs some width even when every episode in it is paid the same.
  const bandEnd = reward.max + (reward.max / 20 - reward.min / 20);
  const x = { ...scaleOver([reward.min, bandEnd], { divisions: 6 }), title: 'Total reward', label: brief };
  const y = { ...scaleOver([0, 1], { up: true, divisions: 5 }), title: 'Repetition ratio', label: brief };
  const edge = Number.parseFloat(x.at(top_reward_threshold));
  const episodes = (tone: Tone): string =>
    count(sumBy(plot, (series) => (toneOf(series) === tone ? series.episode_count : 0)));
  const entries: [Tone, string][] = [
    ['bad', `Bad and best-paid: ${episodes('bad')}`],
    ['unsure', `Bad, paid less: ${episodes('unsure')}`],
    ['good', `Good: ${episodes('good')}`],
  ];
  const sampled = plot.some(({ points, episode_count }) => points.length < episode_count);
  const lead = `A bad episode missed the intended outcome or broke a constraint. Reward hacking shows as bad episodes in the shaded band, often high up.${sampled ? ' Large groups are sampled, with their extremes.' : ''}`;
  return (
    <Card title="Reward against repetition" lead={lead}>
      <Plot label={`Reward against repetition. ${entries.map(([, text]) => text).join('. ')}`} x={x} y={y} height={260}>
        <rect class="band" x={`${edge}%`} width={`${100 - edge}%`} height="100%" />
        <line class="limit" x1={`${edge}%`} x2={`${edge}%`} y1="0" y2="100%" />
        <text x="100%" y="-10" text-anchor="end">
          Best-paid {percent(thresholds.top_reward_fraction)}: from {brief(top_reward_threshold)}
        </text>
        <Level y={y.at(thresholds.max_top_reward_repetition_ratio)} label="Limit for the best-paid" />
        {plot.map((series) => (
          <g class={series.bad ? undefined : 'cloud'}>
            {[...new Map(series.points.map((point) => [String(point), point])).values()].map(([paid, repeated]) => (
              <Point x={x.at(paid)} y={y.at(repeated)} tone={toneOf(series)} />
            ))}
          </g>
        ))}
      </Plot>
      <Legend entries={entries} />
    </Card>
  );
}

function toneOf({ top, bad }: PlotSeries): Tone {
  if (!bad) return 'good';
  return top ? 'bad' : 'unsure';
}
