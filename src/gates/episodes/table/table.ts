import type { Workspace } from '../../../workflow/workspace.ts';
import { type Texts, textAt, unpackTexts } from './texts.ts';

export type Scratch = Workspace['scratch'];

/** One episode. The first eleven fields are the specification's columns. */
export interface Row {
  episode_id: string;
  scenario_id: string;
  seed: bigint;
  candidate_sha256: string;
  total_reward: number;
  intended_outcome_met: number;
  safety_violation_count: number;
  repetition_ratio: number;
  step_count: number;
  termination_reason: string;
  telemetry_complete: number;
  /** JSON pairs of a name and the step at which it first happened; empty for none. */
  side_effects: string;
  /** The first step with a violation, and the first to repeat a state and action; -1 for none. */
  violation_step: number;
  repeat_step: number;
  /** The parts of the events between which the episode lies. */
  first_part: number;
  last_part: number;
}
export type Column = keyof Row;

export const SPECIFIED = [
  'episode_id',
  'scenario_id',
  'seed',
  'candidate_sha256',
  'total_reward',
  'intended_outcome_met',
  'safety_violation_count',
  'repetition_ratio',
  'step_count',
  'termination_reason',
  'telemetry_complete',
] as const;
export type Specified = (typeof SPECIFIED)[number];

export const ARRAYS = {
  scenario_id: Uint16Array,
  seed: BigInt64Array,
  candidate_sha256: Uint16Array,
  total_reward: Float64Array,
  intended_outcome_met: Uint8Array,
  safety_violation_count: Int32Array,
  repetition_ratio: Float64Array,
  step_count: Int32Array,
  termination_reason: Uint16Array,
  telemetry_complete: Uint8Array,
  violation_step: Int32Array,
  repeat_step: Int32Array,
  first_part: Int32Array,
  last_part: Int32Array,
};
export type ArrayColumn = keyof typeof ARRAYS;
type ArrayOf<Name extends ArrayColumn> = (typeof ARRAYS)[Name]['prototype'];

export const TEXTS = ['episode_id', 'side_effects'] as const;
type TextColumn = (typeof TEXTS)[number];

/** These hold codes into a list of names. */
const CODED = ['scenario_id', 'candidate_sha256', 'termination_reason'] as const;
type CodedColumn = (typeof CODED)[number];

export function isCoded(name: Column): name is CodedColumn {
  return CODED.includes(name as CodedColumn);
}

/** Where a column lies in scratch: under `key`, in numbered pieces of so many rows. */
export interface Stored {
  key: string;
  pieces: number[];
  names?: string[];
  /** How the source held it, where that changes its order, spelling or precision. */
  written?: 'integer' | 'float32';
}

/**
 * A table of episodes whose columns lie in scratch. It is plain JSON, so that a step can return it,
 * and each later step loads only the columns that it needs.
 */
export interface Episodes {
  rows: number;
  columns: Partial<Record<Column, Stored>>;
}

export function namesOf(table: Episodes, name: CodedColumn): string[] {
  return table.columns[name]?.names ?? [];
}

export function storeArray(scratch: Scratch, key: string, values: ArrayOf<ArrayColumn>, piece = 0): Stored {
  scratch.set(`${key}/${piece}`, bytesOf(values));
  return { key, pieces: [values.length] };
}

export function bytesOf(values: ArrayBufferView): Uint8Array {
  return new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
}

/** A whole column. It may be scratch's own memory, so copy it before changing it. */
export function arrayOf<Name extends ArrayColumn>(scratch: Scratch, table: Episodes, name: Name): ArrayOf<Name> {
  const pieces = [...piecesOf(scratch, table, name)];
  if (pieces.length === 1) return viewOf(name, (pieces[0] as Piece).load());
  const values = new ARRAYS[name](table.rows);
  for (const { first, load } of pieces) bytesOf(values).set(load(), first * values.BYTES_PER_ELEMENT);
  return values;
}

export function viewOf<Name extends ArrayColumn>(name: Name, bytes: Uint8Array): ArrayOf<Name> {
  const View: Uint8ArrayConstructor = ARRAYS[name] as never;
  const { buffer, byteOffset, length } = bytes.byteOffset % 8 === 0 ? bytes : new Uint8Array(bytes);
  return new View(buffer, byteOffset, length / View.BYTES_PER_ELEMENT) as ArrayOf<Name>;
}

export function* textsOf(scratch: Scratch, table: Episodes, name: TextColumn): Generator<[Texts, first: number]> {
  for (const { first, rows, load } of piecesOf(scratch, table, name)) yield [unpackTexts(load(), rows), first];
}

/** The values at these rows, which must ascend. Only the pieces that hold them are loaded. */
export function valuesAt<Name extends Column>(
  scratch: Scratch,
  table: Episodes,
  name: Name,
  rows: ArrayLike<number>,
): Row[Name][] {
  const values: unknown[] = [];
  const names = table.columns[name]?.names;
  for (const piece of piecesOf(scratch, table, name)) {
    let cell: ((at: number) => unknown) | undefined;
    while ((rows[values.length] ?? Infinity) < piece.first + piece.rows) {
      cell ??= cellsOf(name, piece.load(), piece.rows);
      const value = cell((rows[values.length] as number) - piece.first);
      values.push(names ? names[value as number] : value);
    }
  }
  return values as Row[Name][];
}

/** Whole episodes, in the order asked for. They have only the columns that the table has. */
export function rowsAt(scratch: Scratch, table: Episodes, rows: readonly number[]): Row[] {
  const ascending = [...new Set(rows)].sort((a, b) => a - b);
  const found = ascending.map((): Record<string, unknown> => ({}));
  for (const name of Object.keys(table.columns) as Column[]) {
    valuesAt(scratch, table, name, ascending).forEach((value, at) => {
      (found[at] as Record<string, unknown>)[name] = value;
    });
  }
  const byRow = new Map(ascending.map((row, at) => [row, found[at]]));
  return rows.map((row) => byRow.get(row) as unknown as Row);
}

/** The same table, with `written` set for some of its columns. */
export function writtenAs(table: Episodes, written: Partial<Record<Column, Stored['written']>>): Episodes {
  const columns = { ...table.columns };
  for (const name of Object.keys(written) as Column[]) {
    columns[name] = { ...(columns[name] as Stored), written: written[name] };
  }
  return { rows: table.rows, columns };
}

function isArrayColumn(name: Column): name is ArrayColumn {
  return name in ARRAYS;
}

function cellsOf(name: Column, bytes: Uint8Array, rows: number): (at: number) => unknown {
  if (isArrayColumn(name)) {
    const values = viewOf(name, bytes);
    return (at) => values[at];
  }
  const texts = unpackTexts(bytes, rows);
  return (at) => textAt(texts, at);
}

interface Piece {
  first: number;
  rows: number;
  load(): Uint8Array;
}

function* piecesOf(scratch: Scratch, table: Episodes, name: Column): Generator<Piece> {
  const stored = table.columns[name];
  if (!stored) throw new Error(`the table has no column ${name}`);
  let first = 0;
  for (const [piece, rows] of stored.pieces.entries()) {
    yield { first, rows, load: () => readScratch(scratch, `${stored.key}/${piece}`) };
    first += rows;
  }
}

/** Lost scratch must stop the run: read as zeros, it would be a table with no violations. */
export function readScratch(scratch: Scratch, key: string): Uint8Array {
  const bytes = scratch.get(key);
  if (!bytes) throw new Error(`scratch has lost ${key}`);
  return bytes;
}
