import { milliseconds } from '../../schemas/common.ts';
import type { EntryOf } from '../../schemas/log.ts';
import { ReadBack } from '../../schemas/production.ts';
import type { GateSettings, Suite } from '../../schemas/suite.ts';
import type { Trust } from '../../schemas/trust.ts';
import type { Client } from '../../src/client/client.ts';
import { remoteObjects } from '../../src/client/objects.ts';
import { sha256 } from '../../src/evidence/digest.ts';
import { SIGHTING, SUITE } from '../../src/evidence/formats.ts';
import { MAX_READ_BYTES } from '../../src/evidence/objects.ts';
import { open, parseEnvelope, sign } from '../../src/evidence/signed.ts';
import { demand, messageOf } from '../../src/problem.ts';
import { look, watchedGates } from '../../src/production/sighting.ts';
import { entriesOf } from '../../src/releases/history.ts';
import { emit } from '../../src/telemetry.ts';
import { backoff, timeOf } from '../../src/time.ts';
import { isLocal } from '../settings.ts';
import type { Log } from '../stores/log.ts';
import { type VerifierEnv, verifierKeyOf } from './env.ts';

/** One dropped connection is no reason to wake anybody. */
const SILENCES_BEFORE_ALERT = 3;
const AFTER_FAULT_MS = 30_000;

interface Schedule {
  /** The log entries that it is for. A new promotion or suite makes a look due at once. */
  promotion: number;
  suite: number;
  due: number;
  misses: number;
}

/** Reads production back: after each promotion, and from then on at the suite's interval. */
export class ReadBacks {
  #suite?: { object: string; trust: number; body: Suite };

  constructor(
    private readonly kv: SyncKvStorage,
    private readonly log: Log,
    private readonly env: VerifierEnv,
  ) {}

  /** Takes one look if any is due. Returns the milliseconds until the next. A fault here stops no decision. */
  async advance(api: Client, trust: Trust): Promise<number | undefined> {
    const [promotion, published] = [this.log.latest('promotion'), this.log.latest('suite')];
    if (!promotion || !published) return undefined;
    try {
      const suite = await this.#open(api, published, trust);
      const fresh = { promotion: promotion.seq, suite: published.seq, due: 0, misses: 0 };
      const watches = watchedGates(suite).map((settings) => {
        const kept = this.kv.get<Schedule>(`watch/${settings.name}`);
        return { settings, watch: kept?.promotion === fresh.promotion && kept.suite === fresh.suite ? kept : fresh };
      });
      const [next] = watches.sort((a, b) => a.watch.due - b.watch.due);
      if (!next) return undefined;
      if (next.watch.due > Date.now()) return next.watch.due - Date.now();
      await this.#look(api, { ...next, promotion, trust, readBack: ReadBack.parse(suite.production ?? {}) });
      return 0;
    } catch (error) {
      emit('sighting_postponed', { project: api.project, release: promotion.release, error: messageOf(error) });
      return AFTER_FAULT_MS;
    }
  }

  async #look(api: Client, { settings, watch, promotion, trust, readBack }: DueRead): Promise<void> {
    const schedule = (ms: number, misses: number): void =>
      this.kv.put(`watch/${settings.name}`, { ...watch, due: Date.now() + ms, misses });
    schedule(AFTER_FAULT_MS, watch.misses);
    const { release, digest, seq, at } = promotion;
    const candidate = entriesOf(this.log.about(digest), 'release').find((e) => e.release === release)?.candidate;
    demand(candidate, `log entry ${seq} promotes a release that was never submitted`);

    const seen = await look(settings, candidate, {
      trust,
      bindings: this.env,
      local: isLocal(this.env),
      versions: this.log.versions(),
    });
    const misses = seen.result === 'confirmed' ? 0 : watch.misses + 1;
    const graceLeft = Date.parse(at) + milliseconds(readBack.grace) - Date.now();
    const mayPass = graceLeft > 0 || (seen.result === 'no_answer' && misses < SILENCES_BEFORE_ALERT);
    if (misses > 0 && mayPass) return schedule(backoff(misses, isLocal(this.env) ? 100 : 5000, 60_000), misses);

    const about = { project: api.project, gate: settings.name, release, candidate, promotion: seq };
    const sighting = sign(SIGHTING, { ...about, issued_at: timeOf(Date.now()), ...seen }, verifierKeyOf(this.env));
    await api.call('postSighting', { body: sighting.envelope });
    schedule(Math.max(milliseconds(readBack.check_every), isLocal(this.env) ? 0 : 60_000), misses);
  }

  /** Only a suite that a trusted policy key has signed may say where the verifier's credentials go. */
  async #open(api: Client, { object }: EntryOf<'suite'>, trust: Trust): Promise<Suite> {
    if (this.#suite?.object !== object || this.#suite.trust !== trust.revision) {
      const bytes = await remoteObjects(api).range(object, 0, MAX_READ_BYTES);
      demand(sha256(bytes) === object, `object ${object} does not match its digest`);
      this.#suite = { object, trust: trust.revision, body: open(SUITE, parseEnvelope(bytes, 'the suite'), trust).body };
    }
    return this.#suite.body;
  }
}

interface DueRead {
  settings: GateSettings;
  watch: Schedule;
  promotion: EntryOf<'promotion'>;
  trust: Trust;
  readBack: ReadBack;
}
