import type { Digest } from '../../schemas/common.ts';
import { demand } from '../../src/problem.ts';
import type { StoredDecision } from '../../src/releases/decision.ts';
import type { Release, Sampling, StoredEvaluation } from '../../src/releases/evaluation.ts';

export interface Listing {
  before?: number;
  limit: number;
  promoted?: boolean;
}

/** Releases and samplings, and every decision on them. */
export class EvaluationStore {
  constructor(private readonly sql: SqlStorage) {
    sql.exec(`
      CREATE TABLE IF NOT EXISTS releases (
        number INTEGER PRIMARY KEY, id TEXT UNIQUE, purpose TEXT, stage TEXT, promoted INTEGER, release TEXT
      );
      CREATE INDEX IF NOT EXISTS open_releases ON releases (stage, number) WHERE stage != 'decided';
      CREATE INDEX IF NOT EXISTS promoted_releases ON releases (number) WHERE promoted;
      CREATE TABLE IF NOT EXISTS decisions (object TEXT PRIMARY KEY, decision TEXT)`);
  }

  find(id: string): StoredEvaluation | undefined {
    return this.#select('id = ?', id)[0]?.evaluation;
  }

  get(id: string): StoredEvaluation {
    const evaluation = this.find(id);
    demand(evaluation, `there is no release ${id}`, 'not_found');
    return evaluation;
  }

  release(id: string): Release {
    const evaluation = this.get(id);
    demand(evaluation.purpose === 'release', `${id} is a sampling of production, not a release`);
    return evaluation;
  }

  findSampling(id: string): Sampling | undefined {
    return this.#select<Sampling>("id = ? AND purpose != 'release'", id)[0]?.evaluation;
  }

  decision(object: Digest | undefined): StoredDecision | undefined {
    const query = 'SELECT decision FROM decisions WHERE object = ?';
    const [row] = object ? this.sql.exec<{ decision: string }>(query, object) : [];
    return row && JSON.parse(row.decision);
  }

  keepDecision(decision: StoredDecision): void {
    this.sql.exec('INSERT OR REPLACE INTO decisions VALUES (?, ?)', decision.object, JSON.stringify(decision));
  }

  save<Kind extends StoredEvaluation>(evaluation: Kind): Kind {
    this.sql.exec(
      `INSERT INTO releases (id, purpose, stage, promoted, release) VALUES (?, ?, ?, 0, ?) ON CONFLICT (id)
       DO UPDATE SET stage = excluded.stage, release = excluded.release`,
      evaluation.id,
      evaluation.purpose,
      evaluation.stage,
      JSON.stringify(evaluation),
    );
    return evaluation;
  }

  markPromoted(id: string): void {
    this.sql.exec('UPDATE releases SET promoted = 1 WHERE id = ?', id);
  }

  /** Oldest first. */
  inStage(stage: 'running' | 'verifying', limit = -1): StoredEvaluation[] {
    const rows = this.#select("stage != 'decided' AND stage = ? ORDER BY number LIMIT ?", stage, limit);
    return rows.map(({ evaluation }) => evaluation);
  }

  openCaptures(): Sampling[] {
    return this.#select<Sampling>("stage != 'decided' AND purpose = 'capture'").map(({ evaluation }) => evaluation);
  }

  /** Newest first. `before` in the result continues the listing. */
  releases({ before = Number.MAX_SAFE_INTEGER, limit, promoted }: Listing): { releases: Release[]; before?: number } {
    const filter = promoted === undefined ? '' : `AND ${promoted ? '' : 'NOT'} promoted`;
    const rows = this.#select<Release>(
      `number < ? AND purpose = 'release' ${filter} ORDER BY number DESC LIMIT ?`,
      before,
      limit + 1,
    );
    const page = rows.slice(0, limit);
    return {
      releases: page.map(({ evaluation }) => evaluation),
      before: rows.length > limit ? page.at(-1)?.number : undefined,
    };
  }

  #select<Kind = StoredEvaluation>(
    condition: string,
    ...values: (string | number)[]
  ): { number: number; evaluation: Kind }[] {
    return this.sql
      .exec<{ number: number; release: string }>(`SELECT number, release FROM releases WHERE ${condition}`, ...values)
      .toArray()
      .map(({ number, release }) => ({ number, evaluation: JSON.parse(release) }));
  }
}
