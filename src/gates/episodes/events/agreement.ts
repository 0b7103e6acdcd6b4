import { demand, Problem } from '../../../problem.ts';
import { counted } from '../../../text/words.ts';
import type { Workspace } from '../../../workflow/workspace.ts';
import { joinOnId } from '../table/join.ts';
import { rowsHolding, rowsWhere } from '../table/rows.ts';
import {
  type ArrayColumn,
  arrayOf,
  type Episodes,
  type Scratch,
  SPECIFIED,
  storeArray,
  valuesAt,
  writtenAs,
} from '../table/table.ts';
import { nameEpisodes } from '../wording.ts';

const FAULT = 'the table disagrees with its events';
const FLOATS = ['total_reward', 'repetition_ratio'] as const;
/** Relative. A double may differ by what another order of summing costs; a float by its one rounding. */
const PRECISION = { float32: 2 ** -23, float64: 1e-12 };

/** A derived table as its supplier wrote it: with their ID types and, where those were rounded, their floats. */
export interface Agreed {
  table: Episodes;
  rounded?: Episodes;
}

/** The two tables side by side. `places` has, for each derived row, the supplied one with its ID. */
interface Matched {
  scratch: Scratch;
  derived: Episodes;
  supplied: Episodes;
  places: Int32Array;
}

/** Refuses a supplied table that does not have the derived one's values. The order of rows does not matter. */
export function checkAgreement(
  derived: Episodes,
  supplied: Episodes,
  key: string,
  workspace: Workspace,
): Promise<Agreed> {
  const { scratch } = workspace;
  return workspace.step(key, async () => {
    const places = matchRows(scratch, derived, supplied);
    const matched = { scratch, derived, supplied, places };
    const complete = arrayOf(scratch, derived, 'telemetry_complete');
    const { episode_id, scenario_id } = supplied.columns;
    const table = writtenAs(derived, { episode_id: episode_id?.written, scenario_id: scenario_id?.written });
    const floats: Episodes['columns'] = {};
    for (const name of SPECIFIED.toReversed()) {
      if (name === 'episode_id') continue;
      const agrees = comparer(matched, name);
      // An incomplete episode has no other defined values.
      const judged = (row: number): unknown => complete[row] || name === 'telemetry_complete';
      const wrong = rowsWhere(derived.rows, (row) => judged(row) && !agrees(row, places[row] as number));
      if (wrong.length > 0) throw disagreement(matched, name, wrong);
    }
    for (const name of FLOATS) {
      const [ours, theirs] = [arrayOf(scratch, derived, name), arrayOf(scratch, supplied, name)];
      if (ours.every((value, row) => value === theirs[places[row] as number])) continue;
      const reordered = ours.map((_, row) => theirs[places[row] as number] as number);
      floats[name] = storeArray(scratch, `${key}/${name}`, reordered);
    }
    const rounded = { ...table, columns: { ...table.columns, ...floats } };
    return Object.keys(floats).length > 0 ? { table, rounded } : { table };
  });
}

function matchRows(scratch: Scratch, derived: Episodes, supplied: Episodes): Int32Array {
  const places = joinOnId(scratch, supplied, derived);
  const absent = rowsHolding(places, -1);
  demand(absent.length === 0, `${FAULT}: no row has the episode_id ${nameEpisodes(scratch, derived, absent)}`);
  const matched = new Uint8Array(supplied.rows);
  for (const place of places) matched[place] = 1;
  const extra = rowsHolding(matched, 0);
  const named = nameEpisodes(scratch, supplied, extra);
  demand(extra.length === 0, `${FAULT}: the episode_id ${named} has no events, or is in the table twice`);
  return places;
}

function comparer({ scratch, derived, supplied }: Matched, name: ArrayColumn): (row: number, place: number) => boolean {
  const [ours, theirs] = [arrayOf(scratch, derived, name), arrayOf(scratch, supplied, name)];
  const [ourNames, theirNames] = [derived.columns[name]?.names, supplied.columns[name]?.names];
  if (ourNames && theirNames) {
    const codes = new Map(ourNames.map((text, code) => [text, code]));
    const recoded = theirNames.map((text) => codes.get(text));
    return (row, place) => ours[row] === recoded[theirs[place] as number];
  }
  if (!(ours instanceof Float64Array)) return (row, place) => ours[row] === theirs[place];
  const precision = PRECISION[supplied.columns[name]?.written === 'float32' ? 'float32' : 'float64'];
  return (row, place) => {
    const value = ours[row] as number;
    return Math.abs(value - (theirs[place] as number)) <= precision * Math.max(1, Math.abs(value));
  };
}

function disagreement({ scratch, derived, supplied, places }: Matched, name: ArrayColumn, rows: Uint32Array): Problem {
  const row = rows[0] as number;
  const spell = (table: Episodes, at: number): unknown => {
    const [value] = valuesAt(scratch, table, name, [at]);
    return name === 'telemetry_complete' || name === 'intended_outcome_met' ? value === 1 : value;
  };
  const [id] = valuesAt(scratch, derived, 'episode_id', [row]);
  const values = `${spell(supplied, places[row] as number)} in the table and ${spell(derived, row)} by the events`;
  const others = `; so it is with ${counted(rows.length - 1, 'more episode')}: ${nameEpisodes(scratch, derived, rows.subarray(1))}`;
  return new Problem('invalid', `${FAULT}: ${name} of episode ${id} is ${values}${rows.length > 1 ? others : ''}`);
}
