// Evidence belongs to the digest. So a decision approves only while the digest's history holds nothing against it.

import type { Objection } from '../../schemas/objection.ts';
import { revocationOf } from '../evidence/trust.ts';
import { countedAt, type Evidence, isInOwnTime, type Situation } from './evidence.ts';
import { type History, isAnswered, type PastAttempt, type PastEvaluation } from './history.ts';
import { hasFailed, hasNews, hasPassedOutright, outstanding } from './outcomes.ts';
import { sameInputs, targetOf } from './suite.ts';

type Moment = Pick<Situation, 'history' | 'suite' | 'trust' | 'now'> & { gates: Situation['gate'][] };

/**
 * What the digest's history holds against an evaluation, whatever its own gates found. The verifier asks this before
 * it signs an approval, and the gate route at every asking.
 */
export function objectionsTo(own: PastEvaluation, { gates, ...moment }: Moment): Objection[] {
  const atGates = own.attempts.flatMap(({ gate: name, target, candidate }) => {
    const gate = gates.find(({ settings }) => settings.name === name);
    return gate ? uncleared({ ...moment, gate, target, candidate }) : [];
  });
  return [...learntSince(own, moment.history), ...atGates];
}

/** No old yes outlives a newer no: anything that an evaluation's runs could not have seen, and that might tell against it. */
function learntSince(own: PastEvaluation, history: History): Objection[] {
  const ownAt = (gate: string): PastAttempt | undefined => own.attempts.find((attempt) => attempt.gate === gate);
  const isUnseen = (gate: string, seq = 0): boolean => seq > (ownAt(gate)?.seq ?? own.seq);
  const isGood = (attempt: PastAttempt): boolean => attempt.verdict === 'approved' || hasPassedOutright(attempt);

  const failures = history.attempts
    .filter((attempt) => isUnseen(attempt.gate, attempt.record?.seq) && !own.attempts.includes(attempt))
    .filter((attempt) => !isGood(attempt) && hasNews(attempt) && hadEvidence(attempt, history))
    .map((attempt): Objection => {
      const { gate, release } = attempt;
      return { state: hasFailed(attempt) ? 'failed' : 'expired', code: 'later_failure', gate, release };
    });
  const pushes = history.pushes
    .filter(({ gate, seq }) => isUnseen(gate, seq))
    .filter(({ gate, seq, sandbox_image }) => {
      const judges = (attempt: PastAttempt): boolean =>
        attempt.seq > seq && attempt.gate === gate && attempt.candidate.sandbox_image === sandbox_image;
      const asStrictly = ({ inputs }: PastAttempt): boolean => sameInputs(inputs, ownAt(gate)?.inputs ?? {});
      return !history.attempts.some((attempt) => judges(attempt) && asStrictly(attempt) && isGood(attempt));
    })
    .map(({ gate, at }): Objection => ({ state: 'expired', code: 'later_push', gate, at }));
  const freshStarts = history.exceptions
    .filter(({ exception, seq }) => exception.kind === 'fresh_start' && isUnseen(exception.gate, seq))
    .map(({ exception: { gate }, at }): Objection => ({ state: 'expired', code: 'later_fresh_start', gate, at }));
  const { pruned } = history;
  const gone: Objection[] = pruned && pruned.seq > own.seq ? [{ state: 'expired', code: 'pruned', at: pruned.at }] : [];
  return [...failures.slice(-1), ...pushes.slice(-1), ...freshStarts.slice(-1), ...gone];
}

/** A report on nothing, as when a baseline or a push was lacking, is no news of the digest. */
function hadEvidence({ seq, target, pushes }: PastAttempt, { attempts }: History): boolean {
  return pushes > 0 || attempts.some((each) => each.seq <= seq && each.target === target && isAnswered(each));
}

/**
 * Evidence that counts at a gate, and that this candidate's run cannot take in, must have passed by itself. Otherwise
 * another version, endpoint, image or form of request would be a way to ask the same weights again.
 */
export function uncleared(situation: Situation, { evidence, failedSamplings } = countedAt(situation)): Objection[] {
  const found = [
    ...failedSamplings.map(
      ({ release }): Objection => ({ state: 'failed', code: 'failed_in_production', release, remedy: 'fresh_start' }),
    ),
    ...evidence.flatMap((each) => objectionOf(each, situation) ?? []),
  ];
  // A fresh start clears them all, so it is named first.
  const worst = found.find(({ remedy }) => remedy === 'fresh_start') ?? found[0];
  return worst ? [{ ...worst, gate: situation.gate.settings.name }] : [];
}

function objectionOf(evidence: Evidence, { gate, trust, now }: Situation): Objection | undefined {
  const { entry, object, inherited, superseded, attempts } = evidence;
  const revocation = revocationOf(trust, 'object', object);
  if (revocation) return { state: 'revoked', reason: revocation, remedy: 'fresh_start' };
  if (inherited) return undefined;

  const failure = outstanding(attempts, gate).at(-1);
  const last = failure ?? attempts.findLast(hasNews);
  const image = entry.type === 'push' ? entry.sandbox_image : entry.candidate.sandbox_image;
  const allowed = gate.settings.sandbox_images?.includes(image ?? '') ?? true;
  const reachable =
    allowed && !superseded && (entry.type === 'push' || targetOf(gate, entry.candidate) === entry.target);
  const passed = last && !failure;
  const scored = attempts.filter(({ inputs }) => sameInputs(inputs, gate.inputs));
  // Pruning, or a freshness that is shortened for a moment, must not bury what a stricter suite would fail.
  const isBuried = superseded && isInOwnTime(evidence, now);
  if (passed && (scored.some(hasPassedOutright) || !(reachable || isBuried))) return undefined;

  // Scoring it under this suite is the way out, unless that has been tried or cannot be.
  const tried = scored.some(({ seq }) => seq >= (last?.seq ?? 0));
  const canBeScored = reachable && !tried && !outOfAttempts(attempts, gate.settings.limits.max_attempts);
  if (!last) {
    const remedy = canBeScored ? 'release_in_image' : 'fresh_start';
    return { state: 'error', code: 'unjudged_push', subjects: [image ?? ''], remedy };
  }
  const found = { release: last.release, remedy: canBeScored ? 'retry_other' : 'fresh_start' } as const;
  return passed
    ? { state: 'error', code: 'unscored_elsewhere', ...found }
    : { state: 'failed', code: 'failed_elsewhere', ...found };
}

/** Asking again and again for the same missing answers would be a way to wait for better ones. */
export function outOfAttempts(attempts: PastAttempt[], limit: number): Objection | undefined {
  const last = attempts.findLast(hasNews)?.record?.outcome;
  const { length: count } = attempts.filter((attempt, at) => {
    const gathered = isAnswered(attempt) || attempt.pushes > (attempts[at - 1]?.pushes ?? 0);
    return gathered && !attempt.record?.outcome.complete;
  });
  if (last?.complete || count < limit) return undefined;
  const state = last?.status === 'fail' ? 'failed' : 'error';
  return { state, code: 'out_of_attempts', count, limit, remedy: 'fresh_start' };
}

/**
 * What shipped stays approved whatever newer suites and releases say. Only a failure at the very gates and comparisons
 * that it passed ends that. A broken limit, or a loss against the anchor, is one whatever has been promoted,
 * and a failed critical assertion is one whatever the settings.
 */
export function hasFailedSince(shipped: PastEvaluation, { attempts, failedSamplings }: History): boolean {
  const failures = [...attempts.filter(hasFailed), ...failedSamplings];
  return shipped.attempts.some((own) =>
    failures.some((attempt) => {
      const { seq = 0, outcome } = attempt.record ?? {};
      if (attempt === own || seq < own.seq) return false;
      if (outcome?.failed_critical && sameInputs(attempt.inputs, own.inputs, 'settings', 'endpoints')) return true;
      const onlyRegressed = outcome?.proven_by?.every((cause) => cause === 'promoted');
      const sameComparisons = attempt.inputs.comparisons === own.inputs.comparisons;
      return sameInputs(attempt.inputs, own.inputs) && (sameComparisons || !onlyRegressed);
    }),
  );
}
