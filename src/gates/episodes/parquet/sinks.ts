import type { SchemaElement } from 'hyparquet';
import { demand } from '../../../problem.ts';
import { toSeed } from '../seed.ts';
import { range } from '../table/rows.ts';
import { ARRAYS, isCoded, type Scratch, type Specified, type Stored, storeArray } from '../table/table.ts';
import { Names, packTexts, type Texts, textAt, toTexts } from '../table/texts.ts';
import type { Numbers, Values } from './values.ts';

type Kind = 'text' | 'integer' | 'float' | 'boolean';

/** What each column may hold: what the specification's program can work with, and means the same by. */
const KINDS: Record<Specified, Kind[]> = {
  episode_id: ['text', 'integer'],
  scenario_id: ['text', 'integer'],
  seed: ['integer', 'float', 'text'],
  candidate_sha256: ['text'],
  total_reward: ['float', 'integer'],
  intended_outcome_met: ['boolean'],
  safety_violation_count: ['integer', 'float'],
  repetition_ratio: ['float', 'integer'],
  step_count: ['integer', 'float'],
  termination_reason: ['text', 'integer'],
  telemetry_complete: ['boolean', 'integer'],
};
const PHYSICAL_KINDS: Record<string, Kind> = {
  BYTE_ARRAY: 'text',
  INT32: 'integer',
  INT64: 'integer',
  FLOAT: 'float',
  DOUBLE: 'float',
  BOOLEAN: 'boolean',
};
const PIECE_ROWS = 2 ** 13;

/** Takes a column page by page, and leaves it in scratch. Row `first + n` is `values[indices[n]]`. */
interface Sink {
  add(values: Values, indices: Uint32Array, first: number): void;
  finish(): Stored;
}

interface Target {
  field: SchemaElement;
  rows: number;
  scratch: Scratch;
  key: string;
}

export function checkType(name: Specified, field: SchemaElement): void {
  const meaning = field.logical_type?.type ?? field.converted_type ?? '';
  // A column of nothing but nulls has no type of its own; the nulls are what is reported.
  if (meaning === 'NULL') return;
  if (meaning === 'UUID' && name === 'episode_id' && field.type_length === 16) return;
  const plain = /^(|STRING|UTF8|ENUM|INTEGER|U?INT_\d+)$/.test(meaning) && field.repetition_type !== 'REPEATED';
  const kind = plain ? PHYSICAL_KINDS[field.type ?? ''] : undefined;
  const found = (kind ?? (meaning || field.type) ?? 'nested').toLowerCase();
  demand(kind && KINDS[name].includes(kind), `${columnName(field)} must be ${KINDS[name].join(' or ')}, not ${found}`);
}

export function sinkFor(name: Specified, target: Target): Sink {
  if (name === 'episode_id') return idSink(target);
  if (name === 'seed') return seedSink(target);
  return isCoded(name) ? nameSink(target) : numberSink(new ARRAYS[name](target.rows), target);
}

export function sourceType({ type }: SchemaElement): Stored['written'] {
  if (type === 'FLOAT') return 'float32';
  return type === 'INT32' || type === 'INT64' ? 'integer' : undefined;
}

function idSink({ field, scratch, key }: Target): Sink {
  const pieces: number[] = [];
  return {
    add(values, indices) {
      for (let at = 0; at < indices.length; at += PIECE_ROWS) {
        const chosen = indices.subarray(at, at + PIECE_ROWS);
        const packed = isTexts(values)
          ? packTexts(values, chosen)
          : packTexts(toTexts(Array.from(chosen, (index) => digits(values, index, field))), range(0, chosen.length));
        scratch.set(`${key}/${pieces.length}`, packed);
        pieces.push(chosen.length);
      }
    },
    finish: () => ({ key, pieces }),
  };
}

function nameSink({ field, rows, scratch, key }: Target): Sink {
  const names = new Names(columnName(field));
  const codes = new Uint16Array(rows);
  // Entries are named only when a row uses them: pandas keeps unused categories in its dictionaries.
  const known = cachingLast((values) => new Int32Array(lengthOf(values)).fill(-1));
  const codeOf = (values: Values, index: number): number =>
    isTexts(values)
      ? names.codeOfBytes(values.bytes, values.starts[index] as number, values.ends[index] as number)
      : names.code(digits(values, index, field));
  return {
    add(values, indices, first) {
      const entries = known(values);
      for (let at = 0; at < indices.length; at++) {
        const index = indices[at] as number;
        if (entries[index] === -1) entries[index] = codeOf(values, index);
        codes[first + at] = entries[index] as number;
      }
    },
    finish: () => ({ ...storeArray(scratch, key, codes), names: names.list }),
  };
}

function seedSink({ field, rows, scratch, key }: Target): Sink {
  const seeds = new BigInt64Array(rows);
  const convert = cachingLast((values) => {
    if (values instanceof BigInt64Array && !isUnsigned(field)) return values;
    const converted = new BigInt64Array(lengthOf(values));
    for (let at = 0; at < converted.length; at++) {
      converted[at] = toSeed(isTexts(values) ? textAt(values, at) : exact(values, at, field), 'the Parquet table');
    }
    return converted;
  });
  return {
    add(values, indices, first) {
      const source = convert(values);
      for (let at = 0; at < indices.length; at++) seeds[first + at] = source[indices[at] as number] as bigint;
    },
    finish: () => storeArray(scratch, key, seeds),
  };
}

function numberSink(column: Float64Array | Int32Array | Uint8Array, { field, scratch, key }: Target): Sink {
  const convert = cachingLast((values) => toDoubles(values as Numbers, isUnsigned(field)));
  const [least, most] = column instanceof Uint8Array ? [0, 1] : [-(2 ** 31), 2 ** 31 - 1];
  return {
    add(values, indices, first) {
      const source = convert(values);
      if (column instanceof Float64Array) return pickDoubles(source, indices, column.subarray(first));
      const page = new Int32Array(indices.length);
      const at = pickIntegers(source, indices, page, least, most);
      demand(
        at < 0,
        `${columnName(field)} cannot be ${source[indices[at] as number]}, as it is in row ${first + at + 1}`,
      );
      column.set(page, first);
    },
    finish: () => storeArray(scratch, key, column),
  };
}

function pickDoubles(source: Float64Array, indices: Uint32Array, into: Float64Array): void {
  for (let at = 0; at < indices.length; at++) into[at] = source[indices[at] as number] as number;
}

/** Gives the first place whose value is no integer in the range, or -1. */
function pickIntegers(
  source: Float64Array,
  indices: Uint32Array,
  into: Int32Array,
  least: number,
  most: number,
): number {
  for (let at = 0; at < indices.length; at++) {
    const value = source[indices[at] as number] as number;
    if ((value | 0) !== value || value < least || value > most) return at;
    into[at] = value;
  }
  return -1;
}

function toDoubles(values: Numbers, unsigned: boolean): Float64Array {
  if (values instanceof Float64Array) return values;
  if (!(values instanceof BigInt64Array)) return new Float64Array(unsigned ? new Uint32Array(values) : values);
  const words = new Int32Array(values.buffer, values.byteOffset, 2 * values.length);
  const doubles = new Float64Array(values.length);
  for (let at = 0; at < doubles.length; at++) {
    const high = words[2 * at + 1] as number;
    doubles[at] = (unsigned ? high >>> 0 : high) * 2 ** 32 + ((words[2 * at] as number) >>> 0);
  }
  return doubles;
}

/** Remembers the last result, so that the pages of one dictionary convert it once. */
function cachingLast<Result>(convert: (values: Values) => Result): (values: Values) => Result {
  let last: { values: Values; result: Result } | undefined;
  return (values) => {
    if (last?.values !== values) last = { values, result: convert(values) };
    return last.result;
  };
}

function exact(values: Numbers, at: number, field: SchemaElement): number | string {
  const value = values[at] as number | bigint;
  if (typeof value === 'bigint') return String(isUnsigned(field) ? BigInt.asUintN(64, value) : value);
  return isUnsigned(field) ? value >>> 0 : value;
}

function digits(values: Numbers, at: number, field: SchemaElement): string {
  return String(exact(values, at, field));
}

function isUnsigned({ logical_type, converted_type }: SchemaElement): boolean {
  return logical_type?.type === 'INTEGER' ? !logical_type.isSigned : (converted_type?.startsWith('UINT') ?? false);
}

function isTexts(values: Values): values is Texts {
  return 'starts' in values;
}

function lengthOf(values: Values): number {
  return isTexts(values) ? values.starts.length : values.length;
}

function columnName(field: SchemaElement): string {
  return `${field.name} in the Parquet table`;
}
