import type { Baseline, CaptureRequest } from '../../schemas/baseline.ts';
import type { Candidate } from '../../schemas/candidate.ts';
import type { Digest } from '../../schemas/common.ts';
import type { GoldenSettings } from '../../schemas/gates/golden.ts';
import type { Note } from '../../schemas/report.ts';
import { isSameModel, nextSequence, samplingId } from '../../src/baselines/chain.ts';
import { listed, type Outline } from '../../src/baselines/history.ts';
import {
  type Chain,
  type Due,
  keepsBaselines,
  nextFor,
  type Promoted,
  pauseAfter,
} from '../../src/baselines/schedule.ts';
import { fingerprint } from '../../src/evidence/digest.ts';
import { setupOf } from '../../src/gates/golden/references.ts';
import { demand, isProblem } from '../../src/problem.ts';
import type { StoredDecision } from '../../src/releases/decision.ts';
import type { GateRun, Sampling } from '../../src/releases/evaluation.ts';
import { summaryOf } from '../../src/report/answer.ts';
import { describeNote } from '../../src/report/findings.ts';
import { lapseOf, obstaclesOf } from '../../src/report/golden/obstacles.ts';
import { timeOf } from '../../src/time.ts';
import type { Evaluations } from './evaluations.ts';
import type { Ledger } from './ledger.ts';
import type { Services } from './services.ts';

type Cause = Exclude<Baseline['cause'], 'rollback'>;

interface OpenSampling {
  id: string;
  cause: Cause;
  sequence: number;
  setup: Digest;
  attempts: number;
  /** The log entry of the last promotion before it began. */
  promotion?: number;
}

/** What the log does not say. */
interface State {
  /** How many samplings have begun. */
  serial: number;
  sampling?: OpenSampling;
  /** The last sampling gave no baseline. The pause lasts while the circumstances are the same. */
  setback?: { reason: string; failures: number; until: number; circumstances: Digest };
  /** The log entry of the last baseline whose expiry was announced. */
  lapsed?: number;
}

/** Keeps one golden gate's baseline in step with production. Nothing here awaits, so each change is one transaction. */
export class Baselines {
  #state: State;

  static all({ ledger, evaluations }: Services): Baselines[] {
    return (ledger.suite?.body.gates ?? [])
      .filter(keepsBaselines)
      .map((settings) => new Baselines(settings, ledger, evaluations));
  }

  static of(services: Services, gate: string | undefined): Baselines {
    const all = Baselines.all(services);
    const [found, another] = all.filter(({ settings }) => settings.name === (gate ?? settings.name));
    demand(found, `the suite has no golden gate ${gate ? `named ${gate} ` : ''}that keeps baselines`, 'not_found');
    demand(!another, `name one of the golden gates ${all.map(({ settings }) => settings.name).join(', ')}`);
    return found;
  }

  private constructor(
    private readonly settings: GoldenSettings,
    private readonly ledger: Ledger,
    private readonly evaluations: Evaluations,
  ) {
    this.#state = ledger.kv.get(`baselines/${settings.name}`) ?? { serial: 0 };
  }

  /** After any change: takes up a finished sampling, then follows the last promotion. Only a tick starts a renewal. */
  advance(now: number, isTick = false): void {
    this.#settle(now);
    if (isTick) this.#announceLapse(now);
    if (this.#state.sampling) return;
    const due = this.#due();
    if (due?.cause === 'rollback') {
      const { seq: _seq, at: _at, previous: _previous, ...baseline } = due.baseline;
      this.ledger.log.append({ ...baseline, cause: 'rollback' }, now);
    } else if (due && (isTick || due.cause === 'promotion') && now >= Math.max(due.at, this.#pausedUntil())) {
      this.#unattended(now, () => this.#begin(due.cause, due.candidate, now));
    }
  }

  /** Takes production as it is, in place of any other sampling. Asking again while it runs changes nothing. */
  capture(named: CaptureRequest['candidate'], now: number): Sampling {
    this.#settle(now);
    const due = this.#due();
    const candidate = named ?? (due?.cause === 'rollback' ? due.baseline.candidate : due?.candidate);
    demand(
      candidate,
      'nothing has been promoted yet, so name the version that production runs with --version and --digest',
    );
    const open = this.#state.sampling && this.#get(this.#state.sampling.id);
    const same = open?.purpose === 'capture' && open.suite === this.ledger.suite?.object;
    if (same && !open.cancelled && isSameModel(open.candidate, candidate)) return open;
    const begun = this.#begin('capture', candidate, now);
    if (open) this.#abandon(open);
    return begun;
  }

  outline(only: string | undefined, limit: number, now: number): Outline {
    const { settings } = this;
    const { sampling, setback } = this.#state;
    const chain = this.#chain().all();
    const due = this.#due();
    const waits = !sampling && due && due.cause !== 'rollback';
    const isAsked = ({ record, sequence }: Baseline): boolean =>
      !only || (only === 'anchor' ? record === settings.anchor : sequence === Number(only));
    const newest = chain.filter(isAsked).slice(-limit).reverse();
    return {
      gate: settings.name,
      anchor: settings.anchor ?? null,
      baselines: newest.map((entry) => listed(entry, settings)),
      total: chain.length,
      obstacles: obstaclesOf(settings, chain, now),
      sampling: sampling?.id ?? null,
      refused: setback?.reason ?? null,
      next_sampling_at: waits ? timeOf(Math.max(now, due.at, this.#pausedUntil())) : null,
    };
  }

  #begin(cause: Cause, candidate: Candidate, now: number): Sampling {
    const { name } = this.settings;
    const sequence = nextSequence(this.#chain().all());
    const serial = this.#state.serial + 1;
    const id = samplingId(name, sequence, serial);
    const purpose = cause === 'renewal' ? cause : 'capture';
    const begun = this.evaluations.sample({ id, purpose, candidate, submitted_at: timeOf(now) }, this.settings, now);
    const sampling = {
      id,
      cause,
      sequence,
      setup: setupOf(this.settings),
      attempts: 1,
      promotion: this.#promoted()?.seq,
    };
    this.#save({ serial, sampling });
    return begun;
  }

  #settle(now: number): void {
    const open = this.#state.sampling;
    if (!open) return;
    const sampling = this.#get(open.id);
    const promoted = this.#promoted();
    const overtaken =
      promoted && promoted.seq !== open.promotion && !isSameModel(promoted.candidate, sampling.candidate);
    if (overtaken || open.setup !== setupOf(this.settings)) {
      this.#save({ sampling: undefined });
      this.#abandon(sampling);
      return;
    }

    const decision = this.ledger.evaluations.decision(sampling.decision);
    if (sampling.stage !== 'decided' || !decision) return;
    this.#save({ sampling: undefined });
    const { outcome } = sampling.gates[0] as GateRun;
    const hasGaps = outcome?.report && !outcome.complete && !sampling.cancelled;
    if (decision.state === 'approved') {
      this.#adopt(open, sampling, decision, now);
    } else if (hasGaps && open.attempts < this.settings.limits.max_attempts) {
      // The answers so far stand, so one lost sample among thousands costs one more request.
      this.#unattended(now, () => {
        this.evaluations.sample(sampling, this.settings, now);
        this.#save({ sampling: { ...open, attempts: open.attempts + 1 } });
      });
    } else {
      const reason = `${sampling.id} gave no baseline: ${summaryOf(decision).reasons.slice(0, 3).join(' ')}`;
      this.#giveUp(reason, Boolean(outcome?.complete), now, sampling.id);
    }
  }

  #adopt(open: OpenSampling, sampling: Sampling, decision: StoredDecision, now: number): void {
    const { id, cause, sequence, setup } = open;
    const { name: gate, started_at, record, outcome } = sampling.gates[0] as Required<GateRun>;
    const evidence = { sampled_at: started_at, record, report: outcome.report as Digest, decision: decision.object };
    const { log } = this.ledger;
    log.append(
      { type: 'baseline', gate, sequence, cause, release: id, candidate: sampling.candidate, setup, ...evidence },
      now,
    );
    const shortfall = decision.gates[0]?.notes.find((note) => typeof note !== 'string' && note.code === 'shortfall');
    if (shortfall) {
      const message = `baseline ${sequence} of ${gate}: ${describeNote(this.settings.kind, shortfall as Note)}`;
      log.append({ type: 'alert', release: id, message }, now);
    }
    this.#save({ setback: undefined });
  }

  #abandon({ id, stage }: Sampling): void {
    if (stage === 'running') this.evaluations.cancel(id);
  }

  /** Nobody is waiting to hear of a refusal, so it becomes an alert. */
  #unattended(now: number, begin: () => void): void {
    try {
      begin();
    } catch (error) {
      if (!isProblem(error)) throw error;
      this.#giveUp(`production cannot be sampled for ${this.settings.name}: ${error.message}`, false, now);
    }
  }

  #giveUp(reason: string, answered: boolean, now: number, release?: string): void {
    const failures = (this.#state.setback?.failures ?? 0) + 1;
    const until = now + pauseAfter(failures, answered, this.settings);
    this.#save({ setback: { reason, failures, until, circumstances: this.#circumstances() } });
    this.ledger.log.append({ type: 'alert', release, message: reason }, now);
  }

  #announceLapse(now: number): void {
    const { current } = this.#chain();
    const lapse = current && current.seq !== this.#state.lapsed && lapseOf(current, this.settings, now);
    if (!lapse) return;
    const message = `${lapse}, so the gate ${current.gate} blocks every release until there is a new one`;
    this.ledger.log.append({ type: 'alert', release: current.release, message }, now);
    this.#save({ lapsed: current.seq });
  }

  #pausedUntil(): number {
    const { setback } = this.#state;
    return setback?.circumstances === this.#circumstances() ? setback.until : 0;
  }

  #circumstances(): Digest {
    const { suite, trust } = this.ledger;
    return fingerprint([suite?.object, trust.object, this.#chain().current?.seq, this.#promoted()?.seq]);
  }

  #due(): Due | undefined {
    return nextFor(this.settings, this.#chain(), this.#promoted());
  }

  #chain(): Chain {
    const { log } = this.ledger;
    const { name } = this.settings;
    return { current: log.baselinesOf(name, 1)[0], all: () => log.baselinesOf(name) };
  }

  #promoted(): Promoted | undefined {
    const promotion = this.ledger.log.latest('promotion');
    return promotion && { seq: promotion.seq, candidate: this.ledger.evaluations.release(promotion.release).candidate };
  }

  #get(id: string): Sampling {
    return this.ledger.evaluations.findSampling(id) as Sampling;
  }

  #save(change: Partial<State>): void {
    this.#state = { ...this.#state, ...change };
    this.ledger.kv.put(`baselines/${this.settings.name}`, this.#state);
  }
}
