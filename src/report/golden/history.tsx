import type { BaselineHistory, ListedBaseline } from '../../../schemas/baseline.ts';
import { percent } from '../../text/numbers.ts';
import { capitalised } from '../../text/words.ts';
import { Trend } from '../charts/trend.tsx';
import { Card, Facts, FirstOf, Grid } from '../parts/layout.tsx';
import { When } from '../parts/marks.tsx';
import type { Html } from '../view.ts';
import { type Grade, signedPoints } from '../words.ts';

const TITLE = 'Baselines against the anchor';
const COLUMNS = ['Baseline', 'Cause', 'Version', 'Sampled', 'Pass rate', 'Against the anchor', 'Drift'];

/** Small losses that each pass against the last baseline add up, and show here. */
export function History({ history, margin }: { history: BaselineHistory; margin: number }): Html {
  const { baselines, obstacles, refused, next_sampling_at } = history;
  const points = baselines.toReversed().flatMap((baseline) => {
    const value = changeOf(baseline);
    if (value === undefined) return [];
    const name = `#${baseline.sequence}`;
    const grade: Grade = value > -margin ? 'met' : 'fail';
    return { name, value, grade, title: `${name}: ${signedPoints(value)} points` };
  });
  const levels = [
    { value: 0, label: 'Anchor' },
    { value: -margin, label: 'Margin' },
  ];
  const rows = baselines.map((baseline, at) => {
    const change = changeOf(baseline);
    return [
      <>
        #{baseline.sequence}{' '}
        <small>{[at === 0 && 'in force', baseline.is_anchor && 'the anchor'].filter(Boolean).join(', ')}</small>
      </>,
      baseline.cause,
      <bdi>{baseline.candidate.version}</bdi>,
      <When time={baseline.sampled_at} />,
      percent(baseline.pass_rate),
      change === undefined ? '-' : `${signedPoints(change)} points`,
      baseline.drift?.toFixed(3) ?? '-',
    ];
  });
  const dates = {
    'The baseline expires': baselines[0] && <When time={baselines[0].expires_at} />,
    'Next sampling': next_sampling_at && <When time={next_sampling_at} />,
    'The last sampling was refused': refused,
  };
  return (
    <Card title={TITLE} lead="The baseline follows production. The anchor stays until the policy key moves it.">
      {obstacles.map((obstacle) => (
        <p class="alert unsure">{capitalised(obstacle)}.</p>
      ))}
      {points.length > 0 && (
        <Trend
          label={TITLE}
          points={points}
          levels={levels}
          axis={{ title: 'Pass rate, in points from the anchor', label: signedPoints }}
        />
      )}
      {rows.length > 0 && (
        <FirstOf items={rows} shown={5} show={(some) => <Grid label={TITLE} columns={COLUMNS} rows={some} />} />
      )}
      <Facts facts={dates} />
    </Card>
  );
}

function changeOf({ is_anchor, against_anchor }: ListedBaseline): number | undefined {
  if (is_anchor) return 0;
  return against_anchor ? -against_anchor.drop : undefined;
}
