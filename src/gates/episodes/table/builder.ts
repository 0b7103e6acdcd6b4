import { withinLimit } from '../limits.ts';
import { range } from './rows.ts';
import {
  ARRAYS,
  type ArrayColumn,
  type Column,
  type Episodes,
  isCoded,
  namesOf,
  type Row,
  type Scratch,
  storeArray,
  TEXTS,
} from './table.ts';
import { Names, packTexts, toTexts } from './texts.ts';

const PIECE_ROWS = 2 ** 15;
const PIECE_CHARACTERS = 2 ** 21;

/** Writes a table into scratch row by row. A later step goes on from what `finish` gave. */
export class TableBuilder {
  readonly #pieces: number[];
  readonly #arrays;
  readonly #texts = TEXTS.map((name) => ({ name, values: [] as string[] }));
  #rows: number;
  #waiting = 0;
  #characters = 0;

  constructor(
    readonly scratch: Scratch,
    readonly key: string,
    soFar: Episodes = { rows: 0, columns: {} },
  ) {
    this.#rows = soFar.rows;
    this.#pieces = [...(soFar.columns.episode_id?.pieces ?? [])];
    this.#arrays = (Object.keys(ARRAYS) as ArrayColumn[]).map((name) => {
      const names = isCoded(name) ? new Names(`${name} in the events`, namesOf(soFar, name)) : undefined;
      return { name, names, values: new ARRAYS[name](PIECE_ROWS) };
    });
  }

  add(row: Row): void {
    withinLimit(++this.#rows, 'episodes', 'the evidence');
    for (const { name, names, values } of this.#arrays) {
      values[this.#waiting] = (names ? names.code(row[name] as string) : row[name]) as never;
    }
    for (const { name, values } of this.#texts) {
      values.push(row[name]);
      this.#characters += row[name].length;
    }
    if (++this.#waiting === PIECE_ROWS || this.#characters > PIECE_CHARACTERS) this.#flush();
  }

  finish(): Episodes {
    this.#flush();
    const columns: { name: Column; names?: Names }[] = [...this.#arrays, ...this.#texts];
    const stored = columns.map(({ name, names }) => {
      return [name, { key: `${this.key}/${name}`, pieces: this.#pieces, names: names?.list }];
    });
    return { rows: this.#rows, columns: Object.fromEntries(stored) };
  }

  #flush(): void {
    if (this.#waiting === 0) return;
    const { scratch, key } = this;
    const piece = this.#pieces.push(this.#waiting) - 1;
    for (const { name, values } of this.#arrays) {
      storeArray(scratch, `${key}/${name}`, values.slice(0, this.#waiting), piece);
    }
    for (const { name, values } of this.#texts) {
      scratch.set(`${key}/${name}/${piece}`, packTexts(toTexts(values.splice(0)), range(0, this.#waiting)));
    }
    this.#waiting = this.#characters = 0;
  }
}
