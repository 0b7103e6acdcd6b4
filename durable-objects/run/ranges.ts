import type { Chunk } from '../../schemas/observation.ts';
import type { FinishedRange, Lease, PlannedRequest } from '../../src/calls/lanes.ts';
import { jsonBytes } from '../../src/files/json.ts';
import type { Blobs } from '../stores/blobs.ts';

/** A run's ranges of requests: which are free, which are lent to a lane, and the chunks of those that are done. */
export class Ranges {
  constructor(
    private readonly sql: SqlStorage,
    private readonly blobs: Blobs,
  ) {
    sql.exec(`
      CREATE TABLE IF NOT EXISTS ranges (
        id INTEGER PRIMARY KEY AUTOINCREMENT, round TEXT, pile INTEGER, size INTEGER,
        lane INTEGER, lease INTEGER DEFAULT 0, chunks TEXT, oldest INTEGER
      );
      CREATE INDEX IF NOT EXISTS open_ranges ON ranges (lane, id) WHERE chunks IS NULL`);
  }

  replacePile(round: string, pile: number, ranges: PlannedRequest[][]): void {
    this.sql.exec('DELETE FROM ranges WHERE round = ? AND pile = ?', round, pile);
    for (const requests of ranges) {
      const insert = 'INSERT INTO ranges (round, pile, size) VALUES (?, ?, ?) RETURNING id';
      const { id } = this.sql.exec<{ id: number }>(insert, round, pile, requests.length).one();
      this.blobs.set(`range/${id}`, jsonBytes(requests));
    }
  }

  /** Adds a chunk that holds none of the round's calls. */
  addChunk(chunk: Chunk): void {
    this.sql.exec('INSERT INTO ranges (round, size, chunks) VALUES (?, 0, ?)', chunk.round, JSON.stringify([chunk]));
  }

  /** The range's `PlannedRequest`s as JSON, which crosses to a lane faster than the objects would. */
  requestsOf(range: number): Uint8Array {
    return this.blobs.get(`range/${range}`) as Uint8Array;
  }

  lend(lane: number): void {
    const free = 'SELECT id FROM ranges WHERE chunks IS NULL AND lane IS NULL ORDER BY id LIMIT 1';
    this.sql.exec(`UPDATE ranges SET lane = ?, lease = lease + 1 WHERE id = (${free})`, lane);
  }

  leasesOf(lane: number): Lease[] {
    const query = 'SELECT id AS range, lease AS number FROM ranges WHERE chunks IS NULL AND lane = ? ORDER BY id';
    return this.sql.exec<{ range: number; number: number }>(query, lane).toArray();
  }

  expireLeases(lane: number): void {
    this.sql.exec('UPDATE ranges SET lane = NULL WHERE chunks IS NULL AND lane = ?', lane);
  }

  /** Takes a range's chunks once, and only under its current lease. That is why no case is ever counted twice. */
  accept(lane: number, { range, number, chunks, oldest }: FinishedRange): void {
    const update =
      'UPDATE ranges SET chunks = ?, oldest = ? WHERE id = ? AND lane = ? AND lease = ? AND chunks IS NULL';
    this.sql.exec(update, JSON.stringify(chunks), oldest ?? null, range, lane, number);
  }

  hasFree(): boolean {
    return this.sql.exec('SELECT 1 FROM ranges WHERE chunks IS NULL AND lane IS NULL LIMIT 1').toArray().length > 0;
  }

  busyLanes(): number[] {
    const query = 'SELECT DISTINCT lane FROM ranges WHERE chunks IS NULL AND lane IS NOT NULL ORDER BY lane';
    return this.sql
      .exec<{ lane: number }>(query)
      .toArray()
      .map(({ lane }) => lane);
  }

  /** The ranges of a round that are not done. */
  openIn(round: string): number {
    const query = 'SELECT count(*) AS open FROM ranges WHERE chunks IS NULL AND round = ?';
    return this.sql.exec<{ open: number }>(query, round).one().open;
  }

  /** Requests planned, and requests in ranges that are done. */
  counts(round?: string): { total: number; done: number } {
    const query = `SELECT total(size) AS total, total(size * (chunks IS NOT NULL)) AS done
      FROM ranges WHERE round = coalesce(?, round)`;
    return this.sql.exec<{ total: number; done: number }>(query, round ?? null).one();
  }

  chunks(round?: string): Chunk[] {
    const query = 'SELECT chunks FROM ranges WHERE chunks IS NOT NULL AND round = coalesce(?, round) ORDER BY id';
    return this.sql
      .exec<{ chunks: string }>(query, round ?? null)
      .toArray()
      .flatMap(({ chunks }): Chunk[] => JSON.parse(chunks));
  }

  oldest(): number | undefined {
    return this.sql.exec<{ at: number | null }>('SELECT min(oldest) AS at FROM ranges').one().at ?? undefined;
  }
}
