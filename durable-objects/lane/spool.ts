import type { Observation } from '../../schemas/observation.ts';
import { mayStand } from '../../src/protocols/http.ts';
import { toBytes, toText } from '../../src/text/utf8.ts';
import { ROW_BYTES } from '../stores/blobs.ts';

const ANSWERS_A_ROW = 25;
const CHARACTERS_A_ROW = 2 ** 18;
const CHUNK_BYTES = 2 * 2 ** 20;
/** A row's ID holds its range and its place, because an index would double the rows that are billed. */
const IDS_A_RANGE = 2 ** 20;
const NEWLINE = 10;

/** The observations of one range, kept in the lane until they are in R2. A restart loses only the unwritten few. */
export class Spool {
  readonly #first: number;
  #end: number;
  #lines = '';
  #unwritten = 0;
  /** The first key of each request that had an observation when the spool was opened. */
  readonly recovered = new Set<string>();
  count = 0;
  /** The time of the oldest observation that may say something of the candidate. */
  oldest: number | undefined;

  constructor(
    private readonly sql: SqlStorage,
    range: number,
  ) {
    sql.exec('CREATE TABLE IF NOT EXISTS spool (id INTEGER PRIMARY KEY, bytes BLOB)');
    this.#first = range * IDS_A_RANGE;
    const query = 'SELECT count(*) AS rows FROM spool WHERE id >= ? AND id < ?';
    this.#end = this.#first + sql.exec<{ rows: number }>(query, this.#first, this.#first + IDS_A_RANGE).one().rows;
    for (const chunk of this.chunks()) {
      for (const line of toText(chunk, 'a spool').split('\n').filter(Boolean)) {
        const observation: Observation = JSON.parse(line);
        this.recovered.add(observation.calls[0] as string);
        this.#note(observation);
      }
    }
  }

  add(observation: Observation): void {
    this.#note(observation);
    this.#lines += `${JSON.stringify(observation)}\n`;
    if (++this.#unwritten >= ANSWERS_A_ROW || this.#lines.length >= CHARACTERS_A_ROW) this.flush();
  }

  flush(): void {
    if (this.#unwritten === 0) return;
    const bytes = toBytes(this.#lines);
    for (let at = 0; at < bytes.length; at += ROW_BYTES)
      this.sql.exec('INSERT INTO spool VALUES (?, ?)', this.#end++, bytes.subarray(at, at + ROW_BYTES));
    this.#lines = '';
    this.#unwritten = 0;
  }

  /** Everything observed, in whole lines and pieces of a size to store. The same spool always gives the same pieces. */
  *chunks(): Iterable<Uint8Array> {
    this.flush();
    let rows: Uint8Array[] = [];
    let bytes = 0;
    for (let id = this.#first; id < this.#end; id++) {
      const stored = this.sql.exec<{ bytes: ArrayBuffer }>('SELECT bytes FROM spool WHERE id = ?', id).one();
      const row = new Uint8Array(stored.bytes);
      rows.push(row);
      bytes += row.length;
      if (id + 1 < this.#end && (bytes < CHUNK_BYTES || row.at(-1) !== NEWLINE)) continue;
      yield Buffer.concat(rows);
      rows = [];
      bytes = 0;
    }
  }

  discard(): void {
    this.sql.exec('DELETE FROM spool WHERE id >= ? AND id < ?', this.#first, this.#end);
    this.#end = this.#first;
    this.#lines = '';
    this.#unwritten = 0;
  }

  #note(observation: Observation): void {
    const { at } = observation;
    this.count++;
    if (mayStand(observation)) this.oldest = Math.min(this.oldest ?? at, at);
  }
}
