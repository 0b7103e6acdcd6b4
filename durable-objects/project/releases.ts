import type { Digest } from '../../schemas/common.ts';
import { demand } from '../../src/problem.ts';
import type { StoredDecision } from '../../src/releases/decision.ts';
import type { EvaluationProgress, Release } from '../../src/releases/evaluation.ts';

export interface Listing {
  before?: number;
  limit: number;
  promoted?: boolean;
}

/** Releases and samplings, and every decision on them. */
export class Releases {
  constructor(private readonly sql: SqlStorage) {
    sql.exec(`
      CREATE TABLE IF NOT EXISTS releases (
        number INTEGER PRIMARY KEY, id TEXT UNIQUE, purpose TEXT, stage TEXT, promoted INTEGER, release TEXT
      );
      CREATE INDEX IF NOT EXISTS open_releases ON releases (stage, number) WHERE stage != 'decided';
      CREATE INDEX IF NOT EXISTS promoted_releases ON releases (number) WHERE promoted;
      CREATE TABLE IF NOT EXISTS decisions (object TEXT PRIMARY KEY, decision TEXT)`);
  }

  find(id: string): EvaluationProgress | undefined {
    return this.#select('id = ?', id)[0]?.release;
  }

  get(id: string): EvaluationProgress {
    const release = this.find(id);
    demand(release, `there is no release ${id}`, 'not_found');
    return release;
  }

  decision(object: Digest | undefined): StoredDecision | undefined {
    const query = 'SELECT decision FROM decisions WHERE object = ?';
    const [row] = object ? this.sql.exec<{ decision: string }>(query, object) : [];
    return row && JSON.parse(row.decision);
  }

  keepDecision(decision: StoredDecision): void {
    this.sql.exec('INSERT OR REPLACE INTO decisions VALUES (?, ?)', decision.object, JSON.stringify(decision));
  }

  save(release: EvaluationProgress): void {
    this.sql.exec(
      `INSERT INTO releases (id, purpose, stage, promoted, release) VALUES (?, ?, ?, 0, ?) ON CONFLICT (id)
       DO UPDATE SET stage = excluded.stage, release = excluded.release`,
      release.id,
      release.purpose,
      release.stage,
      JSON.stringify(release),
    );
  }

  markPromoted(id: string): void {
    this.sql.exec('UPDATE releases SET promoted = 1 WHERE id = ?', id);
  }

  /** Oldest first. */
  inStage(stage: 'running' | 'verifying', limit = -1): EvaluationProgress[] {
    const rows = this.#select("stage != 'decided' AND stage = ? ORDER BY number LIMIT ?", stage, limit);
    return rows.map(({ release }) => release);
  }

  /** Newest first. `before` in the result continues the listing. */
  list({ before = Number.MAX_SAFE_INTEGER, limit, promoted }: Listing): { releases: Release[]; before?: number } {
    const filter = promoted === undefined ? '' : `AND ${promoted ? '' : 'NOT'} promoted`;
    const rows = this.#select(
      `number < ? AND purpose = 'release' ${filter} ORDER BY number DESC LIMIT ?`,
      before,
      limit + 1,
    );
    const page = rows.slice(0, limit);
    return {
      releases: page.map(({ release }) => release as Release),
      before: rows.length > limit ? page.at(-1)?.number : undefined,
    };
  }

  #select(condition: string, ...values: (string | number)[]): { number: number; release: EvaluationProgress }[] {
    return this.sql
      .exec<{ number: number; release: string }>(`SELECT number, release FROM releases WHERE ${condition}`, ...values)
      .toArray()
      .map(({ number, release }) => ({ number, release: JSON.parse(release) }));
  }
}
