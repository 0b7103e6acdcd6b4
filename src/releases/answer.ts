import type { Digest } from '../../schemas/common.ts';
import type { Entry } from '../../schemas/log.ts';
import type { Objection } from '../../schemas/objection.ts';
import type { State } from '../../schemas/state.ts';
import type { Role, Trust } from '../../schemas/trust.ts';
import { keylessRoles, revocationOfRelease } from '../evidence/trust.ts';
import { earliest, hasPassed, later, latest } from '../time.ts';
import { suiteObjections } from './admission.ts';
import {
  changedGates,
  evidenceEnd,
  expired,
  gravestFirst,
  objectionsIn,
  revocationsBehind,
  revoked,
  type StoredDecision,
  waiversEnd,
} from './decision.ts';
import { evaluationOf, type History, type PastEvaluation, replacedAt } from './history.ts';
import { wayOut } from './remedy.ts';
import { hasFailedSince, objectionsTo } from './rule.ts';
import type { LoadedSuite } from './suite.ts';

/** All that the gate's answer depends on, as of one moment. */
export interface Facts {
  history: History;
  suite: LoadedSuite;
  trust: Trust;
  local: boolean;
  now: number;
  decision(object: Digest): StoredDecision | undefined;
  /** The `rollback_window` of the suite that was in force at a log entry. */
  rollbackWindowAt(seq: number): string;
  /** What a retry would be planned from, beside the history. Only a no reads it. */
  context(): readonly Entry[];
}

export interface Answer {
  state: State;
  /** Gravest first. A yes has none. */
  objections: Objection[];
  /** The objection whose remedy is the next thing to do. */
  next?: Objection;
  /** The roles that would need a new key before they could take part in a remedy. */
  keyless?: Role[];
  basis?: 'evidence' | 'rollback';
  not_after?: string;
  decision?: StoredDecision;
  promotion?: { at: string; replacedAt?: string; until?: string };
}

/** May this release be promoted now? There are two ways to a yes: on its evidence, or for having shipped. */
export function answerGate(facts: Facts, release: string, digest = facts.history.digest): Answer {
  const { history, trust, now } = facts;
  const own = evaluationOf(history, release) as PastEvaluation;
  const bars: Objection[] = [
    ...(digest === history.digest ? [] : [wrongDigest(history.digest, digest)]),
    ...revoked([revocationOfRelease(trust, release, history.digest)], 'new_candidate'),
    ...expired('trust', trust.not_after, now),
  ];
  const { decision: shippedOn, promotion } = asShipped(facts, release) ?? {};
  if (bars[0]) {
    const ended = promotion && { ...promotion, until: undefined };
    return {
      state: bars[0].state,
      objections: bars,
      next: bars[0],
      keyless: keylessRoles(trust, now),
      promotion: ended,
    };
  }

  const decision = own.decision && facts.decision(own.decision.object);
  const objections = decision ? againstDecision(decision, own, facts) : [pending(own)];
  const [gravest] = objections;
  if (decision && !gravest) {
    const end = earliest(evidenceEnd(decision, facts.suite.body), facts.suite.body.not_after, trust.not_after);
    const not_after = latest(end, promotion?.until);
    return { state: 'approved', objections, basis: 'evidence', not_after, decision, promotion };
  }
  const not_after = promotion?.until;
  if (not_after)
    return { state: 'approved', objections: [], basis: 'rollback', not_after, decision: shippedOn, promotion };
  const { state } = gravest as Objection;
  const next = wayOut(objections, own, decision, facts);
  return { state, objections, next, keyless: keylessRoles(trust, now), decision, promotion };
}

function againstDecision(decision: StoredDecision, own: PastEvaluation, facts: Facts): Objection[] {
  if (decision.state !== 'approved') return objectionsIn(decision);
  const { history, suite, trust, now } = facts;
  const subjects = changedGates(decision, suite.gates);
  const changed: Objection[] = subjects.length > 0 ? [{ state: 'expired', code: 'suite_changed', subjects }] : [];
  return gravestFirst([
    ...suiteObjections(suite, trust, now),
    ...revoked(revocationsBehind(decision, trust), 'retry'),
    ...changed,
    ...expired('evidence', evidenceEnd(decision, suite.body), now),
    // Of a gate that has changed, the rule cannot say what a retry would find.
    ...objectionsTo(own, { history, suite: suite.body, gates: changed[0] ? [] : suite.gates, trust, now }),
  ]);
}

/** In an incident, deploying what has shipped before must not wait for a new evaluation. `until` is set while that holds. */
function asShipped(facts: Facts, release: string): Pick<Answer, 'decision' | 'promotion'> | undefined {
  const { history, trust, now } = facts;
  const past = history.promotions.get(release);
  if (!past) return undefined;
  const promotion = { at: past.at, replacedAt: replacedAt(past) };
  const decision = facts.decision(past.decision);
  const shipped = history.evaluations.find((evaluation) => evaluation.decision?.object === past.decision);
  if (!decision || !shipped) return { promotion };

  const windowEnd = promotion.replacedAt && later(promotion.replacedAt, facts.rollbackWindowAt(past.seq));
  // The risk role accepted a risk until a time, and shipping does not lengthen that.
  const until = earliest(trust.not_after, windowEnd, ...waiversEnd(decision.exceptions));
  const ended = hasPassed(until, now) || revocationsBehind(decision, trust)[0] || hasFailedSince(shipped, history);
  return ended ? { promotion } : { decision, promotion: { ...promotion, until } };
}

function pending({ evaluated }: PastEvaluation): Objection {
  return { state: 'pending', code: evaluated ? 'verifying' : 'running', remedy: 'wait' };
}

function wrongDigest(...subjects: [own: string, asked: string]): Objection {
  return { state: 'invalid', code: 'wrong_digest', subjects, remedy: 'new_candidate' };
}
