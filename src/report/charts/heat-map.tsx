import type { Child } from 'hono/jsx';
import { FirstOf, Scroller } from '../parts/layout.tsx';
import { GLYPHS } from '../parts/marks.tsx';
import type { Html } from '../view.ts';
import { GRADES, type Grade } from '../words.ts';

const SHOWN = 24;
/** A cell deepens at each of these distances beyond its limit. */
const DEPTHS = [0.1, 0.3];

export interface HeatCell {
  grade: Grade;
  figure: string;
  shortfall: number;
  title: string;
  link?: Record<string, string>;
}

interface HeatRow {
  name: Child;
  /** A cell is absent where its column does not apply. */
  cells: (HeatCell | undefined)[];
}

interface HeatMapProps {
  label: string;
  corner: string;
  groups: { title: string; columns: string[] }[];
  rows: HeatRow[];
}

export function HeatMap({ label, corner, groups, rows }: HeatMapProps): Html {
  const filled = groups.filter(({ columns }) => columns.length > 0);
  const show = (some: HeatRow[]): Html => (
    <Scroller label={label}>
      <table class="heat">
        <thead>
          <tr>
            <th scope="col" rowspan={2}>
              {corner}
            </th>
            {filled.map(({ title, columns }) => (
              <th scope="col" class="group" colspan={columns.length}>
                {title}
              </th>
            ))}
          </tr>
          <tr>
            {filled
              .flatMap(({ columns }) => columns)
              .map((column) => (
                <th scope="col" dir="auto">
                  {column}
                </th>
              ))}
          </tr>
        </thead>
        <tbody>
          {some.map(({ name, cells }) => (
            <tr>
              <th scope="row">{name}</th>
              {cells.map(cellOf)}
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  );
  return <FirstOf items={rows} shown={SHOWN} show={show} />;
}

function cellOf(cell: HeatCell | undefined): Html {
  if (!cell) return <td />;
  const { label, tone } = GRADES[cell.grade];
  const depth = DEPTHS.filter((distance) => cell.shortfall >= distance).length;
  const text = `${GLYPHS[tone]} ${cell.figure}`;
  return (
    <td class={`${tone} depth-${depth}`} title={`${label}: ${cell.title}`}>
      {cell.link ? <a {...cell.link}>{text}</a> : text}
    </td>
  );
}
