import { arrayOf, type Episodes, namesOf, type Scratch, textsOf } from './table.ts';
import type { Texts } from './texts.ts';

/** A key a row: 64 bits in two words, and a tag. */
interface Keys {
  words: Int32Array;
  tags: Uint16Array;
}

const UNKNOWN_SCENARIO = 0xffff;
/** A mask wide enough for the most episodes that a table may have. */
const ROW_MASK = 2 ** 21 - 1;

/** For each row of `asked`, the first row of `known` with the same scenario and seed, or -1. */
export function joinOnSeed(scratch: Scratch, known: Episodes, asked: Episodes): Int32Array {
  const keysOf = (table: Episodes): Keys => {
    const { buffer, byteOffset, length } = arrayOf(scratch, table, 'seed');
    return { words: new Int32Array(buffer, byteOffset, 2 * length), tags: arrayOf(scratch, table, 'scenario_id') };
  };
  const keys = keysOf(known);
  const scenarios = namesOf(known, 'scenario_id').length;
  if (known === asked) return joinByPlace(keys, scenarios) ?? join(keys);
  const codes = new Map(namesOf(known, 'scenario_id').map((name, code) => [name, code]));
  const recoded = Uint16Array.from(namesOf(asked, 'scenario_id'), (name) => codes.get(name) ?? UNKNOWN_SCENARIO);
  const { words, tags: own } = keysOf(asked);
  const tags = new Uint16Array(own.length);
  for (let row = 0; row < tags.length; row++) tags[row] = recoded[own[row] as number] as number;
  return joinByPlace(keys, scenarios, { words, tags }) ?? join(keys, { words, tags });
}

/** Most scenarios have consecutive seeds, or nearly. Then every key has a cell of its own, found without a hash. */
function joinByPlace(known: Keys, scenarios: number, asked: Keys = known): Int32Array | undefined {
  const spans = spansOf(known, scenarios);
  if (!spans) return undefined;
  const cells = new Int32Array(spans.size).fill(-1);
  const places = placesIn(spans, known);
  for (let row = places.length - 1; row >= 0; row--) cells[places[row] as number] = row;
  const found = asked === known ? places : placesIn(spans, asked);
  for (let row = 0; row < found.length; row++) {
    if (found[row] !== -1) found[row] = cells[found[row] as number] as number;
  }
  return found;
}

/** For each tag, the high word that its keys share, their least and greatest low word, and its first cell. */
type Spans = Record<'high' | 'least' | 'most' | 'start', Int32Array> & { size: number };

function spansOf({ words, tags }: Keys, count: number): Spans | undefined {
  const [high, start] = [new Int32Array(count), new Int32Array(count)];
  const [least, most] = [new Int32Array(count).fill(2 ** 31 - 1), new Int32Array(count).fill(-(2 ** 31))];
  for (let row = 0; row < tags.length; row++) {
    const tag = tags[row] as number;
    const low = words[2 * row] as number;
    if ((least[tag] as number) > (most[tag] as number)) high[tag] = words[2 * row + 1] as number;
    if (high[tag] !== words[2 * row + 1]) return undefined;
    if (low < (least[tag] as number)) least[tag] = low;
    if (low > (most[tag] as number)) most[tag] = low;
  }
  let size = 0;
  for (let tag = 0; tag < count; tag++) {
    start[tag] = size;
    size += Math.max(0, (most[tag] as number) - (least[tag] as number) + 1);
  }
  return size <= 2 * tags.length ? { high, least, most, start, size } : undefined;
}

function placesIn({ high, least, most, start }: Spans, { words, tags }: Keys): Int32Array {
  const places = new Int32Array(tags.length);
  for (let row = 0; row < tags.length; row++) {
    const tag = tags[row] as number;
    const low = words[2 * row] as number;
    const inside = words[2 * row + 1] === high[tag] && low >= (least[tag] as number) && low <= (most[tag] as number);
    places[row] = inside ? (start[tag] as number) + (low - (least[tag] as number)) : -1;
  }
  return places;
}

/**
 * Joins on the episode ID, through a 64-bit hash of it. Two IDs in a million collide about once in forty million
 * tables, and are then refused as a duplicate.
 */
export function joinOnId(scratch: Scratch, known: Episodes, asked: Episodes): Int32Array {
  return join(hashIds(scratch, known), known === asked ? undefined : hashIds(scratch, asked));
}

function hashIds(scratch: Scratch, table: Episodes): Keys {
  const words = new Int32Array(2 * table.rows);
  for (const [texts, first] of textsOf(scratch, table, 'episode_id')) hashTexts(texts, words.subarray(2 * first));
  return { words, tags: new Uint16Array(table.rows) };
}

function hashTexts({ bytes, starts, ends }: Texts, words: Int32Array): void {
  for (let at = 0; at < starts.length; at++) {
    let low = 1;
    let high = 2;
    for (let from = starts[at] as number, end = ends[at] as number; from < end; from++) {
      low = mixLow(low, bytes[from] as number);
      high = mixHigh(high, bytes[from] as number);
    }
    words[2 * at] = low;
    words[2 * at + 1] = high;
  }
}

/** Two independent 32-bit hash rounds: multiply by an odd constant, then fold the high bits down. */
export function mixLow(hash: number, unit: number): number {
  const product = Math.imul(hash ^ unit, 0x85ebca6b);
  return product ^ (product >>> 15);
}

export function mixHigh(hash: number, unit: number): number {
  const product = Math.imul(hash + unit, 0xc2b2ae35);
  return product ^ (product >>> 13);
}

/**
 * A hash join with open addressing. A cell's low bits hold a row number plus one, so that zero is empty, and its high
 * bits a few of the key's hash, which save most comparisons with another row's key.
 */
function join(known: Keys, asked?: Keys): Int32Array {
  const cells = new Int32Array(2 ** Math.ceil(Math.log2(1.7 * known.tags.length + 2)));
  const firsts = probe(cells, known, known, true);
  return asked ? probe(cells, known, asked, false) : firsts;
}

function probe(cells: Int32Array, known: Keys, { words, tags }: Keys, insert: boolean): Int32Array {
  const found = new Int32Array(tags.length);
  const mask = cells.length - 1;
  for (let row = 0; row < tags.length; row++) {
    const low = words[2 * row] as number;
    const high = words[2 * row + 1] as number;
    const tag = tags[row] as number;
    const hash = mixLow(mixHigh(mixLow(low, 0), high), tag);
    const mark = mixHigh(hash, 0) & ~ROW_MASK;
    let other = -1;
    let cell = hash & mask;
    for (; other < 0 && cells[cell] !== 0; cell = (cell + 1) & mask) {
      if (((cells[cell] as number) & ~ROW_MASK) !== mark) continue;
      const at = ((cells[cell] as number) & ROW_MASK) - 1;
      if (known.words[2 * at] === low && known.words[2 * at + 1] === high && known.tags[at] === tag) other = at;
    }
    if (other < 0 && insert) {
      cells[cell] = mark | (row + 1);
      other = row;
    }
    found[row] = other;
  }
  return found;
}
