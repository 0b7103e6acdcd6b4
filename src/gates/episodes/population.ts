import type { Digest } from '../../../schemas/common.ts';
import type { Objects } from '../../evidence/objects.ts';
import { BACKSLASH, COLON, parseJson, QUOTE } from '../../files/json.ts';
import { CLOSE_LIST, CLOSE_OBJECT, COMMA, JsonCursor, OPEN_LIST, OPEN_OBJECT } from '../../files/json-cursor.ts';
import { demand } from '../../problem.ts';
import { toBytes, toText } from '../../text/utf8.ts';
import type { Workspace } from '../../workflow/workspace.ts';
import { LIMITS, withinLimit } from './limits.ts';
import { toSeed, unrounded } from './seed.ts';
import { joinOnSeed } from './table/join.ts';
import { repeatedRows } from './table/rows.ts';
import { type Episodes, storeArray } from './table/table.ts';
import { equalsBytes, Names } from './table/texts.ts';
import { nameSeeds } from './wording.ts';

const WHAT = 'the population manifest';
const MAX_ROW_BYTES = 2 ** 16;
const MAX_MEMBER_BYTES = 2 ** 21;
const MAX_KEYS = 1000;
const [SCENARIO_KEY, SEED_KEY, BOM] = [toBytes('"scenario_id"'), toBytes('"seed"'), toBytes('\ufeff')];
const ZERO = 0x30;

/** The signed population, as a table with the columns `scenario_id` and `seed`. */
export interface Population extends Episodes {
  sha256: Digest;
}

export function readPopulation(sha256: Digest, context: Workspace & { objects: Objects }): Promise<Population> {
  const { scratch, objects } = context;
  return context.step('population', async () => {
    const rows = new Rows(new JsonCursor(objects.stream(sha256)[Symbol.asyncIterator](), WHAT));
    await readManifest(rows);
    const scenarios = storeArray(scratch, 'population/scenario_id', rows.scenarios.slice(0, rows.count));
    const seed = storeArray(scratch, 'population/seed', rows.seeds.subarray(0, rows.count));
    const columns = { scenario_id: { ...scenarios, names: rows.names.list }, seed };
    const population = { sha256, rows: rows.count, columns };
    const repeats = repeatedRows(joinOnSeed(scratch, population, population));
    demand(repeats.length === 0, `${WHAT} has duplicate rows: ${nameSeeds(scratch, population, repeats)}`);
    return population;
  });
}

async function readManifest(rows: Rows): Promise<void> {
  const { cursor } = rows;
  await cursor.fill(MAX_ROW_BYTES);
  if (equalsBytes(BOM, cursor.bytes, 0, BOM.length)) cursor.at = BOM.length;
  demand(cursor.take(OPEN_OBJECT), `${WHAT} must be a JSON object in UTF-8, such as {"episodes": [...]}`);
  const keys = new Set<string>();
  while (!cursor.take(CLOSE_OBJECT)) {
    await cursor.fill(MAX_MEMBER_BYTES);
    if (keys.size > 0) cursor.expect(COMMA);
    if (cursor.peek() !== QUOTE) cursor.fail('expected a key');
    const key = parseJson(cursor.value(), WHAT) as string;
    demand(!keys.has(key), `${WHAT} repeats the key ${JSON.stringify(key)}`);
    demand(keys.add(key).size <= MAX_KEYS, `${WHAT} has more than ${MAX_KEYS} keys beside its list`, 'too_large');
    cursor.expect(COLON);
    if (key === 'episodes' && cursor.take(OPEN_LIST)) {
      while (rows.readSome()) await cursor.fill(4 * MAX_ROW_BYTES);
    } else parseJson(cursor.value(), `${JSON.stringify(key)} in ${WHAT}`);
  }
  await cursor.finish();
}

class Rows {
  readonly names = new Names(`scenario_id in ${WHAT}`);
  readonly scenarios = new Uint16Array(LIMITS.episodes + 1);
  readonly seeds = new BigInt64Array(LIMITS.episodes + 1);
  readonly #seedWords = new Int32Array(this.seeds.buffer);
  count = 0;
  /** Where the last plain row had its two values. */
  #scenarioAt = 0;
  #seedAt = 0;

  constructor(readonly cursor: JsonCursor) {}

  /** Reads the rows that are buffered, and says whether the list goes on. */
  readSome(): boolean {
    const { cursor } = this;
    while (cursor.holds(MAX_ROW_BYTES)) {
      if (cursor.take(CLOSE_LIST)) return false;
      const before = cursor.at;
      if (this.count > 0) cursor.expect(COMMA);
      const start = cursor.at;
      const plain = this.#readPlainRow();
      if (!plain) {
        cursor.at = start;
        this.#readAnyRow();
      }
      this.count++;
      if (plain && this.count > 1 && this.#seedAt > this.#scenarioAt) this.#readLike(before, this.#seedAt - before);
      withinLimit(this.count, 'episodes', WHAT);
    }
    return true;
  }

  /** Reads on while rows open with the same bytes as the last, from its comma to its seed: they share its scenario. */
  #readLike(opening: number, length: number): void {
    const { cursor } = this;
    const scenario = this.scenarios[this.count - 1] as number;
    while (this.count <= LIMITS.episodes && cursor.holds(MAX_ROW_BYTES) && cursor.repeats(opening, length)) {
      const start = cursor.at;
      cursor.at += length;
      if (!(this.#seed() && cursor.take(CLOSE_OBJECT))) {
        cursor.at = start;
        return;
      }
      this.scenarios[this.count++] = scenario;
    }
  }

  #readAnyRow(): void {
    const what = `row ${this.count + 1} of ${WHAT}`;
    const text = toText(this.cursor.value(), what);
    const row = Object(parseJson(text, what)) as Record<string, unknown>;
    const scenario = row.scenario_id;
    demand(
      typeof scenario === 'string' || Number.isSafeInteger(scenario),
      `${what}: scenario_id must be a string or an integer`,
    );
    this.scenarios[this.count] = this.names.code(String(scenario));
    this.seeds[this.count] = toSeed(unrounded(row.seed, text, 'seed'), what);
  }

  /** The usual row, read ten times as fast: just the two keys, no escapes, and a seed that a double holds. */
  #readPlainRow(): boolean {
    const { cursor } = this;
    if (!cursor.take(OPEN_OBJECT)) return false;
    const read = this.#key(SEED_KEY)
      ? this.#seed() && cursor.take(COMMA) && this.#key(SCENARIO_KEY) && this.#scenario()
      : this.#key(SCENARIO_KEY) && this.#scenario() && cursor.take(COMMA) && this.#key(SEED_KEY) && this.#seed();
    return read && cursor.take(CLOSE_OBJECT);
  }

  #key(key: Uint8Array): boolean {
    const { cursor } = this;
    cursor.peek();
    if (!equalsBytes(key, cursor.bytes, cursor.at, cursor.at + key.length)) return false;
    cursor.at += key.length;
    return cursor.take(COLON);
  }

  #scenario(): boolean {
    const { cursor } = this;
    const { bytes } = cursor;
    const quoted = cursor.take(QUOTE);
    const start = cursor.at;
    let end = start;
    this.#scenarioAt = start;
    if (quoted) {
      while ((bytes[end] as number) >= 0x20 && bytes[end] !== QUOTE && bytes[end] !== BACKSLASH) end++;
      if (bytes[end] !== QUOTE) return false;
      cursor.at = end + 1;
    } else {
      if (this.#digits() < 0) return false;
      end = cursor.at;
    }
    this.scenarios[this.count] = this.names.codeOfBytes(bytes, start, end);
    return true;
  }

  #seed(): boolean {
    this.#seedAt = this.cursor.at;
    const seed = this.#digits();
    this.#seedWords[2 * this.count] = seed;
    this.#seedWords[2 * this.count + 1] = seed / 2 ** 32;
    return seed >= 0;
  }

  /** The whole number at the cursor, or -1. */
  #digits(): number {
    const { cursor } = this;
    cursor.peek();
    const { bytes, at: start } = cursor;
    let at = start;
    let value = 0;
    for (let digit = (bytes[at] as number) - ZERO; digit >= 0 && digit <= 9; digit = (bytes[++at] as number) - ZERO) {
      value = 10 * value + digit;
    }
    cursor.at = at;
    const plain = at - start === 1 || (at > start && at - start <= 15 && bytes[start] !== ZERO);
    return plain && bytes[at] !== 0x2e ? value : -1;
  }
}
