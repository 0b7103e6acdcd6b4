import type { Child } from 'hono/jsx';
import type { Html } from '../view.ts';
import type { Tone } from '../words.ts';
import type { Scale } from './scale.ts';

interface Axis extends Scale {
  title?: string;
  label(tick: number): string;
}

const SHAPES: Record<Tone, string> = {
  good: 'M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0',
  bad: 'M-4-4l8 8m0-8l-8 8',
  unsure: 'M0-5l5 5l-5 5l-5-5z',
  blank: 'M-4-4h8v8h-8z',
  busy: 'M0-5l5 9h-10z',
};

/** A frame with a grid and two axes. The label says in words what the plot shows. */
export function Plot(props: { label: string; x: Axis; y: Axis; height: number; children: Child }): Html {
  const { label, x, y, height, children } = props;
  return (
    <div class="plot">
      <svg role="img" aria-label={label} width="100%" height={height}>
        {y.ticks.map((tick) => (
          <>
            <line class="grid" x1="0" x2="100%" y1={y.at(tick)} y2={y.at(tick)} />
            <text x="-10" y={y.at(tick)} dy="4" text-anchor="end">
              {y.label(tick)}
            </text>
          </>
        ))}
        {x.ticks.map((tick) => (
          <text x={x.at(tick)} y="100%" dy="20" text-anchor="middle">
            {x.label(tick)}
          </text>
        ))}
        <text class="axis" x="-44" y="-16">
          {y.title}
        </text>
        <text class="axis" x="50%" y="100%" dy="38" text-anchor="middle">
          {x.title}
        </text>
        {children}
      </svg>
    </div>
  );
}

export function Point({ x, y, tone, title }: { x: string; y: string; tone: Tone; title?: string }): Html {
  return (
    // biome-ignore lint/a11y/noSvgWithoutTitle: it is a part of a chart that has a label
    <svg x={x} y={y}>
      {title && <title>{title}</title>}
      <path class={`point ${tone}`} d={SHAPES[tone]} />
    </svg>
  );
}

export function Trace({ points }: { points: { x: string; y: string }[] }): Html {
  const lines = points.slice(1).map(({ x, y }, at) => <line x1={points[at]?.x} y1={points[at]?.y} x2={x} y2={y} />);
  return <g class="trace">{lines}</g>;
}

/** A horizontal line that marks a limit. */
export function Level({ y, label }: { y: string; label: string }): Html {
  return (
    <>
      <line class="limit" x1="0" x2="100%" y1={y} y2={y} />
      <text class="halo" x="4" y={y} dy="14">
        {label}
      </text>
    </>
  );
}

export function Legend({ entries }: { entries: [Tone, string][] }): Html {
  return (
    <ul class="legend">
      {entries.map(([tone, meaning]) => (
        <li>
          <svg aria-hidden="true" width="14" height="14">
            <Point x="50%" y="50%" tone={tone} />
          </svg>
          {meaning}
        </li>
      ))}
    </ul>
  );
}
