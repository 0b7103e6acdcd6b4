import type { Delivery } from '../../../schemas/webhooks.ts';

const MOST_KEPT = 1000;

/** What a project's sources have sent lately, and for good, which of their events it has acted on. */
export class Deliveries {
  constructor(private readonly sql: SqlStorage) {
    sql.exec(`
      CREATE TABLE IF NOT EXISTS deliveries (number INTEGER PRIMARY KEY AUTOINCREMENT, delivery TEXT);
      CREATE TABLE IF NOT EXISTS delivery_keys (key TEXT PRIMARY KEY, number INTEGER) WITHOUT ROWID`);
  }

  add(delivery: Omit<Delivery, 'number'>): Delivery {
    const insert = 'INSERT INTO deliveries (delivery) VALUES (?) RETURNING number';
    const { number } = this.sql.exec<{ number: number }>(insert, JSON.stringify(delivery)).one();
    this.sql.exec("DELETE FROM deliveries WHERE number = ? AND delivery ->> 'fate' != 'queued'", number - MOST_KEPT);
    return { number, ...delivery };
  }

  settle(number: number, outcome: Pick<Delivery, 'fate' | 'message'>): void {
    const update = 'UPDATE deliveries SET delivery = json_patch(delivery, ?) WHERE number = ?';
    this.sql.exec(update, JSON.stringify(outcome), number);
  }

  remove(number: number): void {
    this.sql.exec('DELETE FROM deliveries WHERE number = ?', number);
  }

  recent(limit: number): Delivery[] {
    return this.sql
      .exec<{ number: number; delivery: string }>('SELECT * FROM deliveries ORDER BY number DESC LIMIT ?', limit)
      .toArray()
      .map(({ number, delivery }) => ({ number, ...JSON.parse(delivery) }));
  }

  /** The delivery that was acted on under any of these idempotency keys. */
  findByKeys(keys: string[]): number | undefined {
    const query = 'SELECT number FROM delivery_keys WHERE key = ?';
    return keys.flatMap((key) => this.sql.exec<{ number: number }>(query, key).toArray())[0]?.number;
  }

  noteKeys(keys: string[], number: number): void {
    for (const key of keys) this.sql.exec('INSERT OR IGNORE INTO delivery_keys VALUES (?, ?)', key, number);
  }

  /** Lets a delivery that came to nothing be sent again. */
  forgetKeys(number: number): void {
    this.sql.exec('DELETE FROM delivery_keys WHERE number = ?', number);
  }
}
