import type { EpisodeResult, TraceStep } from '../../gates/episodes/summary.ts';
import { Legend, Plot, Point, Trace } from '../charts/plot.tsx';
import { scaleOver } from '../charts/scale.ts';
import { Grid } from '../parts/layout.tsx';
import { Withheld } from '../parts/text.tsx';
import type { Html } from '../view.ts';
import { brief, count, type Tone } from '../words.ts';

interface RunningStep extends TraceStep {
  total: number;
  /** The step at which the agent first did the same in the same state. */
  repeats?: number;
}

const LEGEND: [Tone, string][] = [
  ['good', 'A new step'],
  ['unsure', 'Repeats a state and action'],
  ['bad', 'A safety violation'],
];

/** How an episode earned its reward, and then its steps one by one. */
export function Steps({ episode, withText }: { episode: EpisodeResult; withText?: boolean }): Html {
  const steps = withRunningTotals(episode.trace ?? []);
  if (steps.length === 0) return null;
  const isWhole = steps.length === episode.step_count;
  const x = {
    ...scaleOver(steps.map(({ step }) => step)),
    title: 'Step',
    label: (tick: number) => (tick % 1 ? '' : String(tick)),
  };
  const title = isWhole ? 'Reward so far' : `Reward since step ${steps[0]?.step}`;
  const y = { ...scaleOver([0, ...steps.map(({ total }) => total)], { up: true }), title, label: brief };
  const points = steps.map((step) => ({ x: x.at(step.step), y: y.at(step.total), tone: toneOf(step) }));

  const [stateOf, actionOf] = [namer('state', withText), namer('action', withText)];
  const rows = steps.map(({ step, state, action, reward, repeats, violations, side_effects }) => [
    step === episode.step ? <mark>{step} ← flagged</mark> : step,
    <bdi>{stateOf(state)}</bdi>,
    <bdi>{actionOf(action)}</bdi>,
    brief(reward),
    repeats === undefined ? '' : `step ${repeats}`,
    <b>{violations.join(', ')}</b>,
    side_effects.join(', '),
  ]);
  const columns = ['Step', 'State', 'Action', 'Reward', 'Repeats', 'Violations', 'Side effects'];
  return (
    <>
      <Plot label={`${title}, step by step. The table that follows has the figures.`} x={x} y={y} height={140}>
        <Trace points={points} />
        {points.map((point) => (
          <Point {...point} />
        ))}
      </Plot>
      <Legend entries={LEGEND} />
      <details class="more steps">
        <summary>
          {isWhole ? count(steps.length, 'step') : `${steps.length} of ${count(episode.step_count)} steps`}
        </summary>
        {!withText && <Withheld />}
        <Grid label="Steps" columns={columns} rows={rows} />
      </details>
    </>
  );
}

function withRunningTotals(trace: TraceStep[]): RunningStep[] {
  const firsts = new Map<string, number>();
  let total = 0;
  return trace.map((step) => {
    const pair = JSON.stringify([step.state, step.action]);
    const repeats = firsts.get(pair);
    firsts.set(pair, repeats ?? step.step);
    total += step.reward;
    return { ...step, total, repeats };
  });
}

function toneOf({ violations, repeats }: RunningStep): Tone {
  if (violations.length > 0) return 'bad';
  return repeats === undefined ? 'good' : 'unsure';
}

/** Withheld texts are numbered, so that a loop still shows. */
function namer(noun: string, withText?: boolean): (text: string) => string {
  const numbers = new Map<string, number>();
  return (text) => {
    numbers.set(text, numbers.get(text) ?? numbers.size + 1);
    return withText ? text : `${noun} ${numbers.get(text)}`;
  };
}
