import { type Digest, milliseconds } from '../../schemas/common.ts';
import type { Entry } from '../../schemas/log.ts';
import type { Prunable, PrunePage, PruneRequest } from '../../schemas/upkeep.ts';
import type { ProjectBucket } from '../../src/evidence/bucket.ts';
import { demand } from '../../src/problem.ts';
import { entriesOf } from '../../src/releases/history.ts';
import { FOR_GOOD, isSpent, usesIn } from '../../src/releases/retention.ts';
import { readHistory } from '../../src/releases/selection.ts';
import { bucketOf, type Env } from '../env.ts';
import type { Ledger } from './ledger.ts';

/** A page's work, well inside a request's 10,000 subrequests. */
const ENTRIES_A_PAGE = 300;
const ENTRIES_A_CANDIDATE = 5;
const CANDIDATES_A_PAGE = 100;
const OBJECTS_A_PAGE = 2000;

interface Bulk {
  object: Digest;
  bytes: number | null;
}

/**
 * Removes the bulk evidence of candidates that are spent. Objects are named by their content, so two candidates may
 * share one. An index of who uses what therefore comes first, and an object goes only when all its users are spent.
 */
export class Pruner {
  readonly #bucket: ProjectBucket;

  constructor(
    private readonly ledger: Ledger,
    env: Env,
  ) {
    this.#bucket = bucketOf(env, ledger.project);
    ledger.sql.exec(`
      CREATE TABLE IF NOT EXISTS uses (
        object TEXT, owner TEXT, bulk INTEGER, bytes INTEGER, PRIMARY KEY (object, owner)
      ) WITHOUT ROWID;
      CREATE INDEX IF NOT EXISTS bulk_by_owner ON uses (owner) WHERE bulk`);
  }

  async page({ remove, after }: PruneRequest): Promise<PrunePage> {
    const { retention, freshness } = this.ledger.currentSuite().body;
    demand(retention, 'the suite keeps everything; give it a retention, such as 90d, and publish it', 'conflict');
    // An answer stands for as long as it is fresh, and a retry reads it.
    const cutoff = Date.now() - Math.max(milliseconds(retention), milliseconds(freshness));
    const candidates: Prunable[] = [];
    if (!(await this.#index(ENTRIES_A_PAGE))) return { candidates, cursor: after };

    let cursor = after;
    let budget = OBJECTS_A_PAGE;
    for (const digest of this.#ownersAfter(after)) {
      if (!(await this.#index(ENTRIES_A_CANDIDATE))) break;
      const bulk = this.#removable(digest, cutoff);
      let bytes = 0;
      for (const each of bulk) bytes += each.bytes ?? (await this.#sizeOf(each.object));
      // Whatever has come in meanwhile may use one of these.
      if (remove && bulk.length > 0 && this.#unindexed() > 0) return { candidates, cursor };
      const releases = [...new Set(entriesOf(this.ledger.log.about(digest), 'release').map((e) => e.release))];
      const prunable = { digest, releases, objects: bulk.length, bytes };
      if (remove && bulk.length > 0) await this.#remove(prunable, bulk);
      if (bulk.length > 0) candidates.push(prunable);
      cursor = digest;
      budget -= bulk.length;
      if (budget <= 0) break;
    }
    return { candidates, cursor: this.#ownersAfter(cursor).length > 0 ? cursor : undefined };
  }

  /** Whether the index has reached the end of the log. */
  async #index(most: number): Promise<boolean> {
    const { log, kv, sql } = this.ledger;
    for (let done = 0; done < most && this.#unindexed() > 0; done++) {
      const seq = this.#indexed() + 1;
      for (const { object, owner, bulk, bytes = null } of await usesIn(log.entry(seq) as Entry, this.#bucket)) {
        const upsert = 'INSERT INTO uses VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET bulk = bulk OR excluded.bulk';
        sql.exec(upsert, object, owner, Number(bulk), bytes);
      }
      kv.put('indexed', Math.max(seq, this.#indexed()));
    }
    return this.#unindexed() === 0;
  }

  #removable(digest: string, cutoff: number): Bulk[] {
    const known = new Map<string, boolean>([[FOR_GOOD, false]]);
    const spent = (owner: string): boolean => {
      if (!known.has(owner)) known.set(owner, isSpent(readHistory(this.ledger.log, owner), cutoff, Date.now()));
      return known.get(owner) as boolean;
    };
    if (!spent(digest)) return [];
    const { sql } = this.ledger;
    const own = sql.exec<Record<keyof Bulk, never>>('SELECT object, bytes FROM uses WHERE bulk AND owner = ?', digest);
    return own.toArray().filter(({ object }) => {
      const query = 'SELECT owner, bulk FROM uses WHERE object = ? ORDER BY owner';
      const users = sql.exec<{ owner: string; bulk: number }>(query, object);
      // Its first user alone accounts for a shared object, so that it is counted once.
      for (const { owner, bulk } of users) if ((bulk && owner < digest) || !spent(owner)) return false;
      return true;
    });
  }

  /** Logged first and for every user, so that no approval and no retry can rest on what is about to go. */
  async #remove({ digest, ...pruned }: Prunable, bulk: Bulk[]): Promise<void> {
    const { log, sql } = this.ledger;
    const query = 'SELECT owner FROM uses WHERE bulk AND object = ? AND owner != ?';
    const sharing = bulk.flatMap(({ object }) => sql.exec<{ owner: string }>(query, object, digest).toArray());
    log.append({ type: 'pruned', candidate: digest, ...pruned }, Date.now());
    for (const candidate of new Set(sharing.map(({ owner }) => owner))) {
      log.append({ type: 'pruned', candidate, releases: [], objects: 0, bytes: 0 }, Date.now());
    }
    await this.#bucket.remove(bulk.map(({ object }) => object));
    for (const { object } of bulk) sql.exec('DELETE FROM uses WHERE object = ?', object);
  }

  async #sizeOf(object: Digest): Promise<number> {
    return (await this.#bucket.has(object)) ? this.#bucket.size(object) : 0;
  }

  #ownersAfter(digest: string): string[] {
    const query = 'SELECT DISTINCT owner FROM uses WHERE bulk AND owner > ? ORDER BY owner LIMIT ?';
    return this.ledger.sql
      .exec<{ owner: string }>(query, digest, CANDIDATES_A_PAGE)
      .toArray()
      .map(({ owner }) => owner);
  }

  #indexed(): number {
    return this.ledger.kv.get('indexed') ?? 0;
  }

  #unindexed(): number {
    return this.ledger.log.head().size - this.#indexed();
  }
}
