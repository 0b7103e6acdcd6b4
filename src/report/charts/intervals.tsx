import type { Child } from 'hono/jsx';
import { FirstOf } from '../parts/layout.tsx';
import { Badge } from '../parts/marks.tsx';
import type { Html } from '../view.ts';
import { GRADES, type Grade } from '../words.ts';
import { Point } from './plot.tsx';
import { type Scale, scaleOver } from './scale.ts';

const SHOWN = 16;

export interface IntervalRow {
  subject: Child;
  measure: string;
  grade: Grade;
  /** The interval's own grade, where the row's grade depends on other checks too. */
  drawn?: Grade;
  /** The estimate and the ends of its interval, as distances from the limit: negative on its wrong side. */
  rooms?: [estimate: number, end: number, end: number];
  figure: string;
  limit: string;
  remark?: string;
}

/** Intervals against their limits. The limits are lined up and worse is always left, so rows compare by eye. */
export function Intervals({ rows }: { rows: IntervalRow[] }): Html {
  const rooms = rows.flatMap((row) => row.rooms ?? []);
  const reach = rooms.reduce((most, room) => Math.max(most, Math.abs(room)), 0.01);
  const scale = scaleOver([-reach / 3, reach / 3, ...rooms], { divisions: 20 });
  const show = (some: IntervalRow[]): Html => <ul class="intervals">{some.map((row) => rowOf(row, scale))}</ul>;
  return (
    <>
      <div class="intervals-head" aria-hidden="true">
        <svg aria-hidden="true" width="100%" height="18">
          <text x={scale.at(0)} y="12" text-anchor="middle">
            ← worse · limit · better →
          </text>
        </svg>
      </div>
      <FirstOf items={rows} shown={SHOWN} show={show} />
    </>
  );
}

function rowOf(
  { subject, measure, grade, drawn = grade, rooms, figure, limit, remark }: IntervalRow,
  scale: Scale,
): Html {
  const { tone } = GRADES[drawn];
  const [estimate, from, to] = rooms?.map(scale.at) ?? [];
  return (
    <li>
      <div>
        <b>{subject}</b>
        <small dir="auto">{measure}</small>
      </div>
      <svg aria-hidden="true" class={tone} width="100%" height="44">
        <rect class="wrong-side" width={scale.at(0)} height="100%" />
        <line class="limit" x1={scale.at(0)} x2={scale.at(0)} y1="0" y2="100%" />
        {estimate && <line class="interval" x1={from} x2={to} y1="50%" y2="50%" />}
        {estimate && <Point x={estimate} y="50%" tone={tone} />}
      </svg>
      <div>
        {figure}
        <small>{limit}</small>
      </div>
      <div>
        <Badge grade={grade} />
        {remark && <small>{remark}</small>}
      </div>
    </li>
  );
}
