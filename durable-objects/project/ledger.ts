import type { Digest } from '../../schemas/common.ts';
import type { Suite } from '../../schemas/suite.ts';
import type { Trust } from '../../schemas/trust.ts';
import { TRUST } from '../../src/evidence/formats.ts';
import type { PublicKey } from '../../src/evidence/keys.ts';
import { peek, type Signed } from '../../src/evidence/signed.ts';
import { demand } from '../../src/problem.ts';
import { type LoadedSuite, loadSuite } from '../../src/releases/suite.ts';
import { Log } from '../stores/log.ts';
import { EvaluationStore } from './evaluation-store.ts';
import { migrate } from './migration.ts';

/** The version of what a project object stores. */
const FORMAT = 2;
const MOST_SUITES_KEPT = 8;

export interface RootedTrust extends Signed<Trust> {
  /** The root key that signed it. */
  root: PublicKey;
}

/** Everything that one project stores. It exists from the project's first trust file on. */
export class Ledger {
  readonly log: Log;
  readonly evaluations: EvaluationStore;
  readonly kv: SyncKvStorage;
  readonly sql: SqlStorage;
  #trust: RootedTrust;
  #suite: LoadedSuite | undefined;
  readonly #suites = new Map<Digest, LoadedSuite>();

  /** Reads only, so that asking about an unknown project stores nothing. */
  static open(storage: DurableObjectStorage): Ledger | undefined {
    const trust = storage.kv.get<RootedTrust>('trust');
    return trust && new Ledger(storage, trust);
  }

  static create(storage: DurableObjectStorage, trust: RootedTrust): Ledger {
    storage.kv.put('format', FORMAT);
    return new Ledger(storage, trust);
  }

  private constructor(storage: DurableObjectStorage, trust: RootedTrust) {
    const { kv, sql } = storage;
    const format = kv.get('format') as number;
    demand(format <= FORMAT, 'this project was stored by a later version of Lockgate', 'unavailable');
    this.kv = kv;
    this.sql = sql;
    this.log = new Log(sql);
    this.evaluations = new EvaluationStore(sql);
    // Statements are read again from their signed bytes, so that they get this version's defaults.
    this.#trust = { ...trust, body: peek(TRUST, trust.envelope) };
    const suite = kv.get<Digest>('suite');
    this.#suite = suite ? this.suiteOf(suite) : undefined;
    if (format === FORMAT) return;
    storage.transactionSync(() => {
      migrate(this);
      kv.put('format', FORMAT);
    });
  }

  get project(): string {
    return this.#trust.body.project;
  }

  get trust(): RootedTrust {
    return this.#trust;
  }

  set trust(trust: RootedTrust) {
    this.kv.put('trust', trust);
    this.#trust = trust;
  }

  get suite(): LoadedSuite | undefined {
    return this.#suite;
  }

  putSuite(suite: Signed<Suite>): void {
    this.kv.put(`suite/${suite.object}`, suite);
    this.kv.put('suite', suite.object);
    this.#suite = loadSuite(suite);
  }

  currentSuite(): LoadedSuite {
    demand(this.#suite, 'the project has no suite yet; run lockgate publish', 'not_found');
    return this.#suite;
  }

  /** A pipeline that is refused tries again and again, and that is one alert. */
  alertOnce(release: string, message: string, now: number): void {
    if (this.log.latest('alert')?.message !== message) this.log.append({ type: 'alert', release, message }, now);
  }

  /** Any suite that has been in force. */
  suiteOf(object: Digest): LoadedSuite {
    if (this.#suites.size >= MOST_SUITES_KEPT) this.#suites.clear();
    const suite = this.#suites.get(object) ?? loadSuite(this.kv.get(`suite/${object}`) as Signed<Suite>);
    this.#suites.set(object, suite);
    return suite;
  }
}
