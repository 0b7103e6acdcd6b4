import type { Entry, EntryOf, Head, LogEvent } from '../../schemas/log.ts';
import { EMPTY_LOG } from '../../src/evidence/chain.ts';
import { sha256 } from '../../src/evidence/digest.ts';
import { digestOf } from '../../src/releases/history.ts';
import { END, type LogReader } from '../../src/releases/selection.ts';
import { timeOf } from '../../src/time.ts';

const PAGE_LINES = 1000;

/** A project's append-only, hash-chained log. The project object keeps it, and the verifier keeps a checked copy. */
export class Log implements LogReader {
  /** Goes up with every line, so that what was worked out from the log can be kept until then. */
  changes = 0;

  constructor(private readonly sql: SqlStorage) {
    sql.exec(`
      CREATE TABLE IF NOT EXISTS log (seq INTEGER PRIMARY KEY, type TEXT, digest TEXT, line TEXT);
      CREATE INDEX IF NOT EXISTS log_by_type ON log (type, seq);
      CREATE INDEX IF NOT EXISTS log_by_digest ON log (digest, seq) WHERE digest IS NOT NULL;
      CREATE INDEX IF NOT EXISTS log_baselines ON log (type, line ->> 'gate', seq) WHERE type = 'baseline';
      CREATE INDEX IF NOT EXISTS log_by_version ON log (line ->> '$.candidate.version', seq) WHERE type = 'release'`);
    // The first release of Lockgate did not file these under their digest.
    sql.exec("UPDATE log SET digest = line ->> 'candidate' WHERE type = 'pruned' AND digest IS NULL");
  }

  /** The head of the first `size` lines; by default, of all. */
  head(size = END): Head {
    const query = 'SELECT seq, line FROM log WHERE seq <= ? ORDER BY seq DESC LIMIT 1';
    const [last] = this.sql.exec<{ seq: number; line: string }>(query, size).toArray();
    return last ? { size: last.seq, hash: sha256(last.line) } : EMPTY_LOG;
  }

  append(event: LogEvent, now: number): Entry {
    const { size, hash } = this.head();
    const entry = { seq: size + 1, at: timeOf(now), previous: hash, ...event };
    this.copy(entry, JSON.stringify(entry));
    return entry;
  }

  copy(entry: Entry, line: string): void {
    this.changes++;
    this.sql.exec('INSERT INTO log VALUES (?, ?, ?, ?)', entry.seq, entry.type, digestOf(entry) ?? null, line);
  }

  linesAfter(seq: number): string[] {
    return this.sql
      .exec<{ line: string }>('SELECT line FROM log WHERE seq > ? ORDER BY seq LIMIT ?', seq, PAGE_LINES)
      .toArray()
      .map(({ line }) => line);
  }

  entry(seq: number): Entry | undefined {
    return this.#select('seq = ?', seq)[0];
  }

  /** The last entry of a type, or the last before `seq`. */
  latest<Type extends Entry['type']>(type: Type, seq = END): EntryOf<Type> | undefined {
    return this.#select('type = ? AND seq < ? ORDER BY seq DESC LIMIT 1', type, seq)[0] as EntryOf<Type> | undefined;
  }

  /** Entries of a type, newest first. */
  recent<Type extends Entry['type']>(type: Type, limit: number): EntryOf<Type>[] {
    return this.#select('type = ? ORDER BY seq DESC LIMIT ?', type, limit) as EntryOf<Type>[];
  }

  /** A gate's baselines, or the last few, oldest first. */
  baselinesOf(gate: string, limit = -1): EntryOf<'baseline'>[] {
    const condition = "type = 'baseline' AND line ->> 'gate' = ? ORDER BY seq DESC LIMIT ?";
    return this.#select(condition, gate, limit).reverse() as EntryOf<'baseline'>[];
  }

  about(digest: string, before = END): Entry[] {
    return this.#select('digest = ? AND seq < ? ORDER BY seq', digest, before);
  }

  between<Type extends Entry['type']>(type: Type, after: number, before: number, limit = -1): EntryOf<Type>[] {
    const condition = 'type = ? AND seq > ? AND seq < ? ORDER BY seq LIMIT ?';
    return this.#select(condition, type, after, before, limit) as EntryOf<Type>[];
  }

  baselinesAt(before: number): Entry[] {
    const last = "SELECT max(seq) FROM log WHERE type = 'baseline' AND seq < ? GROUP BY line ->> 'gate'";
    return this.#select(`seq IN (${last}) ORDER BY seq`, before);
  }

  /** Those of the latest releases. */
  versions(): string[] {
    return this.recent('release', PAGE_LINES).map(({ candidate }) => candidate.version);
  }

  digestsOf(version: string): string[] {
    const query = `SELECT digest FROM log INDEXED BY log_by_version
      WHERE type = 'release' AND line ->> '$.candidate.version' = ? ORDER BY seq`;
    return [
      ...new Set(
        this.sql
          .exec<{ digest: string }>(query, version)
          .toArray()
          .map(({ digest }) => digest),
      ),
    ];
  }

  #select(condition: string, ...values: (string | number)[]): Entry[] {
    return this.sql
      .exec<{ line: string }>(`SELECT line FROM log WHERE ${condition}`, ...values)
      .toArray()
      .map(({ line }) => JSON.parse(line));
  }
}
