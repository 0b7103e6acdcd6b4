import { DurableObject } from 'cloudflare:workers';
import type { Digest } from '../schemas/common.ts';
import type { Token } from '../schemas/trust.ts';
import { demand } from '../src/problem.ts';
import type { Env } from './env.ts';

export interface Registration {
  project: string;
  tokens: Token[];
  /** Whether the verifier has something to do there. */
  waiting: boolean;
}

/** The list of projects, for routes, the cron trigger and the verifier. It is an index only: each project guards itself. */
export class Registry extends DurableObject<Env> {
  readonly #sql = this.ctx.storage.sql;

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env);
    this.#sql.exec(`
      CREATE TABLE IF NOT EXISTS projects (name TEXT PRIMARY KEY, waiting INTEGER, tokens TEXT);
      CREATE TABLE IF NOT EXISTS readers (hash TEXT, project TEXT, not_after INTEGER, PRIMARY KEY (hash, project))`);
  }

  /** Makes a new project known at once. Its own alarm registers its tokens. */
  add(project: string): void {
    this.#sql.exec("INSERT OR IGNORE INTO projects VALUES (?, 0, '[]')", project);
  }

  has(project: string): boolean {
    return this.#sql.exec('SELECT 1 FROM projects WHERE name = ?', project).toArray().length > 0;
  }

  register({ project, tokens, waiting }: Registration): void {
    const readers = tokens.filter(({ scopes }) => scopes.includes('read') || scopes.includes('verify'));
    const [known] = this.#sql.exec('SELECT tokens FROM projects WHERE name = ?', project).toArray();
    this.#sql.exec(
      'INSERT OR REPLACE INTO projects VALUES (?, ?, ?)',
      project,
      Number(waiting),
      JSON.stringify(readers),
    );
    if (known?.tokens === JSON.stringify(readers)) return;
    this.#sql.exec('DELETE FROM readers WHERE project = ?', project);
    for (const { sha256, not_after } of readers) {
      const until = not_after ? Date.parse(not_after) : Number.MAX_SAFE_INTEGER;
      this.#sql.exec('INSERT OR REPLACE INTO readers VALUES (?, ?, ?)', sha256, project, until);
    }
  }

  noteTick(): void {
    this.ctx.storage.kv.put('tick', Date.now());
  }

  /** When the cron trigger last fired, in Unix milliseconds. */
  lastTick(): number | undefined {
    return this.ctx.storage.kv.get('tick');
  }

  all(): string[] {
    return this.#sql
      .exec<{ name: string }>('SELECT name FROM projects ORDER BY name')
      .toArray()
      .map(({ name }) => name);
  }

  visibleTo(tokenHash: Digest, waitingOnly: boolean): string[] {
    const query = `SELECT name, waiting FROM readers JOIN projects ON name = project
      WHERE hash = ? AND not_after > ? ORDER BY name`;
    const projects = this.#sql.exec<{ name: string; waiting: number }>(query, tokenHash, Date.now()).toArray();
    demand(projects.length > 0, 'no project lets this token read or verify', 'unauthenticated');
    return projects.filter(({ waiting }) => waiting || !waitingOnly).map(({ name }) => name);
  }
}
