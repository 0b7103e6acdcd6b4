import { backoff } from '../../src/time.ts';

export interface Queued<Task> {
  id: string;
  task: Task;
  state: 'waiting' | 'done' | 'abandoned';
  since: number;
  /** In a row. */
  failures: number;
  /** The last failure's message. */
  fault?: string;
}

/** Work that outlives a restart and is tried until it is done. Queues share a table, so their IDs must differ. */
export class RetryQueue<Task> {
  constructor(
    private readonly sql: SqlStorage,
    private readonly kind: string,
    private readonly pauses = { firstMs: 1000, longestMs: 3_600_000 },
  ) {
    sql.exec(`
      CREATE TABLE IF NOT EXISTS queue (number INTEGER PRIMARY KEY, kind TEXT, id TEXT UNIQUE, due INTEGER, item TEXT);
      CREATE INDEX IF NOT EXISTS due_items ON queue (kind, due) WHERE due IS NOT NULL`);
  }

  /** An ID that is known already adds nothing. */
  add(id: string, task: Task, now: number): void {
    const item: Queued<Task> = { id, task, state: 'waiting', since: now, failures: 0 };
    const insert = 'INSERT OR IGNORE INTO queue (kind, id, due, item) VALUES (?, ?, ?, ?)';
    this.sql.exec(insert, this.kind, id, now, JSON.stringify(item));
  }

  /** What has waited longest comes first. */
  due(now: number, limit = -1): Queued<Task>[] {
    return this.#select('AND due <= ? ORDER BY due, number LIMIT ?', now, limit);
  }

  /** Nothing when the queue is empty. */
  msUntilDue(now: number): number | undefined {
    const next = 'SELECT min(due) AS due FROM queue WHERE kind = ? AND due IS NOT NULL';
    const { due } = this.sql.exec<{ due: number | null }>(next, this.kind).one();
    return due === null ? undefined : due - now;
  }

  postpone(item: Queued<Task>, until: number): void {
    this.#save(item, Math.round(until));
  }

  /** Counts a failure, and postpones the item for longer with each. */
  fail(item: Queued<Task>, fault: string | undefined, now: number, atLeastMs = 0): Queued<Task> {
    const failed = { ...item, failures: item.failures + 1, fault };
    const { firstMs, longestMs } = this.pauses;
    this.postpone(failed, now + Math.max(backoff(failed.failures, firstMs, longestMs), Math.min(atLeastMs, longestMs)));
    return failed;
  }

  /** The item stays, so that its ID is not taken again and its end can be shown. */
  finish(item: Queued<Task>, state: 'done' | 'abandoned'): void {
    this.#save({ ...item, state }, null);
  }

  remove(id: string): void {
    this.sql.exec('DELETE FROM queue WHERE id = ?', id);
  }

  recent(limit: number): Queued<Task>[] {
    return this.#select('ORDER BY number DESC LIMIT ?', limit);
  }

  forgetFinished(before: number): void {
    this.sql.exec("DELETE FROM queue WHERE kind = ? AND due IS NULL AND item ->> 'since' < ?", this.kind, before);
  }

  #save(item: Queued<Task>, due: number | null): void {
    this.sql.exec('UPDATE queue SET due = ?, item = ? WHERE id = ?', due, JSON.stringify(item), item.id);
  }

  #select(rest: string, ...values: number[]): Queued<Task>[] {
    return this.sql
      .exec<{ item: string }>(`SELECT item FROM queue WHERE kind = ? ${rest}`, this.kind, ...values)
      .toArray()
      .map(({ item }) => JSON.parse(item));
  }
}
