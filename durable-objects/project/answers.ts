import type { GateAnswer, ReleaseStatus } from '../../schemas/release.ts';
import { answerSampling } from '../../src/baselines/answer.ts';
import { type Answer, answerGate, type Facts } from '../../src/releases/answer.ts';
import type { StoredDecision } from '../../src/releases/decision.ts';
import type { Release, StoredEvaluation } from '../../src/releases/evaluation.ts';
import { readContext, readHistory } from '../../src/releases/selection.ts';
import { gateAnswerOf, statusOf } from '../../src/report/answer.ts';
import type { Ledger } from './ledger.ts';

const MOST_KEPT = 200;

type StoredFacts = Omit<Facts, 'now'>;

/** The one place where a project asks the rule. Every route, page and notification gets its state from here. */
export class GateAnswers {
  /** Pipelines ask about the same few releases again and again. What was read is kept until the log grows; no answer is. */
  readonly #kept = new Map<string, StoredFacts>();
  #keptAt = -1;

  constructor(
    private readonly ledger: Ledger,
    private readonly local: boolean,
  ) {}

  gate(id: string, now: number, digest?: string): GateAnswer {
    const evaluation = this.ledger.evaluations.get(id);
    return gateAnswerOf(this.ledger.project, evaluation, this.answer(evaluation, now, digest));
  }

  status(evaluation: StoredEvaluation, now: number): ReleaseStatus {
    return statusOf(this.ledger.project, evaluation, this.answer(evaluation, now));
  }

  answer(evaluation: StoredEvaluation, now: number, digest?: string): Answer {
    return evaluation.purpose === 'release'
      ? answerGate({ ...this.#factsOf(evaluation), now }, evaluation.id, digest)
      : answerSampling(this.ledger.evaluations.decision(evaluation.decision));
  }

  #factsOf(release: Release): StoredFacts {
    const { changes } = this.ledger.log;
    if (changes !== this.#keptAt || this.#kept.size >= MOST_KEPT) this.#kept.clear();
    this.#keptAt = changes;
    const facts = this.#kept.get(release.id) ?? this.#read(release);
    this.#kept.set(release.id, facts);
    return facts;
  }

  #read({ candidate }: Release): StoredFacts {
    const { ledger, local } = this;
    const { log } = ledger;
    const [history, trust] = [readHistory(log, candidate.digest), ledger.trust.body];
    const decisions = new Map<string, StoredDecision | undefined>();
    return {
      ...{ history, trust, local, suite: ledger.currentSuite() },
      decision(object) {
        if (!decisions.has(object)) decisions.set(object, ledger.evaluations.decision(object));
        return decisions.get(object);
      },
      rollbackWindowAt: (seq) => ledger.suiteOf(log.latest('suite', seq)?.object as string).body.rollback_window,
      context: () => readContext(log, candidate, history, trust),
    };
  }
}
