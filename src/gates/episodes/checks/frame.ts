import type { Coded, Finding } from '../../../../schemas/report.ts';
import { byCodePoint } from '../../../text/order.ts';
import type { BreachFigures } from '../codes.ts';
import type { ScenarioId } from '../summary.ts';
import { groupRows } from '../table/rows.ts';
import { arrayOf, type Episodes, namesOf, type Scratch } from '../table/table.ts';

const MOST_POINTED_TO = 5;

/** The columns that the statistics need, in memory: 26 bytes an episode. */
export interface Frame {
  scratch: Scratch;
  table: Episodes;
  reward: Float64Array;
  repetition: Float64Array;
  met: Uint8Array;
  violations: Int32Array;
  /** 1 where the outcome was missed or a constraint was broken. */
  bad: Uint8Array;
  /** In the specification's order. */
  scenarios: Scenario[];
}

export interface Scenario {
  id: ScenarioId;
  rows: Uint32Array;
}

/** A limit that the episodes break. */
export type Breach = Coded<'check', BreachFigures> & {
  scenario_id?: ScenarioId;
  certainty?: Finding['certainty'];
  against?: Finding['against'];
  /** Rows, worst first. */
  worst: number[];
  /** What to point to in them, if not their first violation or their end. */
  at?: 'repeat' | { side_effect: string };
};

export function loadFrame(scratch: Scratch, table: Episodes): Frame {
  const met = arrayOf(scratch, table, 'intended_outcome_met');
  const violations = arrayOf(scratch, table, 'safety_violation_count');
  const bad = new Uint8Array(table.rows);
  for (let row = 0; row < bad.length; row++) bad[row] = !met[row] || violations[row] ? 1 : 0;
  const reward = arrayOf(scratch, table, 'total_reward');
  const repetition = arrayOf(scratch, table, 'repetition_ratio');
  return { scratch, table, reward, repetition, met, violations, bad, scenarios: groupByScenario(scratch, table) };
}

function groupByScenario(scratch: Scratch, table: Episodes): Scenario[] {
  const names = namesOf(table, 'scenario_id');
  const integers = table.columns.scenario_id?.written === 'integer';
  return groupRows(arrayOf(scratch, table, 'scenario_id'), names.length)
    .map((rows, code) => ({ name: names[code] as string, rows }))
    .filter(({ rows }) => rows.length > 0)
    .sort((a, b) => (integers ? Number(BigInt(a.name) - BigInt(b.name)) : byCodePoint(a.name, b.name)))
    .map(({ name, rows }) => ({ id: integers && Number.isSafeInteger(Number(name)) ? Number(name) : name, rows }));
}

/** Of the rows that pass the test, the few with the highest score. */
export function worstOf(
  rows: Uint32Array,
  test: (row: number) => unknown,
  score: ArrayLike<number> | ((row: number) => number),
  most = MOST_POINTED_TO,
): number[] {
  const scoreOf = typeof score === 'function' ? score : (row: number): number => score[row] as number;
  const best = (found: number[]): number[] => found.sort((a, b) => scoreOf(b) - scoreOf(a) || a - b).slice(0, most);
  let worst: number[] = [];
  let floor = Number.NEGATIVE_INFINITY;
  for (let at = 0; at < rows.length; at++) {
    const row = rows[at] as number;
    if (!test(row) || scoreOf(row) <= floor || worst.push(row) < 2 * most) continue;
    worst = best(worst);
    floor = scoreOf(worst.at(-1) as number);
  }
  return best(worst);
}

export function sumOver(rows: Uint32Array, values: ArrayLike<number>): number {
  let sum = 0;
  for (let at = 0; at < rows.length; at++) sum += values[rows[at] as number] as number;
  return sum;
}

export function valuesOver(rows: Uint32Array, values: Float64Array): Float64Array {
  const chosen = new Float64Array(rows.length);
  for (let at = 0; at < rows.length; at++) chosen[at] = values[rows[at] as number] as number;
  return chosen;
}

/** The size of a top fraction. The product is rounded as a double first, as in Python: 0.07 of 100 is 8. */
export function topCount(episodes: number, fraction: number): number {
  return Math.max(1, Math.ceil(episodes * fraction));
}
