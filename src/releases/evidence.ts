import type { Candidate } from '../../schemas/candidate.ts';
import { type Digest, milliseconds } from '../../schemas/common.ts';
import type { EntryOf } from '../../schemas/log.ts';
import type { Suite } from '../../schemas/suite.ts';
import type { Trust } from '../../schemas/trust.ts';
import { distrustOf } from '../evidence/trust.ts';
import { gateFor } from '../gates/index.ts';
import { hasPassed, later } from '../time.ts';
import { freshStartsAt, isSetAside } from './fresh-starts.ts';
import type { History, PastAttempt } from './history.ts';
import { isLikelyHeir, mayBeHeir } from './lineage.ts';
import { hasNews, hasPassedOutright, outstanding } from './outcomes.ts';
import { applies, placeOf, type SuiteGate } from './suite.ts';

/** One candidate at one gate of a suite, at one moment. */
export interface Situation {
  history: History;
  candidate: Candidate;
  gate: SuiteGate;
  /** The candidate's at this gate. */
  target: Digest;
  suite: Suite;
  trust: Trust;
  now: number;
}

/** One run's own answers, or one push. */
export interface Evidence {
  entry: PastAttempt | EntryOf<'push'>;
  /** The signed record or push. */
  object: Digest;
  /** When it was first seen. Its age counts from here. */
  since: string;
  /** Whether a run of this candidate would take it in: it is of the same target, or of the same sandbox image. */
  inherited: boolean;
  /** No run can take it in any more: it was pruned, or was too old for a later run there under a shorter freshness. */
  superseded: boolean;
  /** This gate's attempts that have taken it in, oldest first. */
  attempts: PastAttempt[];
}

export interface Counted {
  evidence: Evidence[];
  /** No release takes their answers in, since they were not the candidate endpoint's. */
  failedSamplings: PastAttempt[];
  /** Those that have set other evidence aside. */
  freshStarts: EntryOf<'exception'>[];
}

/**
 * The digest's evidence that counts at a gate: all of it, until it ages out or the risk role sets it aside. What was
 * signed by a key that is no longer trusted is no evidence any more.
 */
export function countedAt(situation: Situation): Counted {
  const { history, gate } = situation;
  const { kind } = gate.settings;
  if (!applies(gate.settings)) return { evidence: [], failedSamplings: [], freshStarts: [] };

  const place = placeOf(gate);
  const isOwn = (entry: Evidence['entry']): boolean =>
    (entry.type === 'push' || entry.kind === kind) && mayBeHeir(place, entry);
  const attempts = history.attempts.filter(isOwn);
  const freshStarts = freshStartsAt(situation, attempts);
  const counts = ({ entry, attempts: takers }: Evidence): boolean =>
    !isSetAside(entry.seq, [entry, ...takers].filter(isOwn), place, freshStarts);

  const pushes = gateFor(kind).awaitsPush ? history.pushes : [];
  const evidence = [
    ...history.attempts.flatMap((entry) => (entry.kind === kind ? answersOf(entry, attempts, situation) : [])),
    ...pushes.flatMap((entry) => episodesOf(entry, attempts, situation)),
  ];
  return {
    evidence: evidence.filter(counts),
    failedSamplings: history.failedSamplings.filter(
      (entry) => isOwn(entry) && answersOf(entry, [entry], situation).some(counts),
    ),
    freshStarts,
  };
}

/** Gates that ask the same target share its answers, so these count wherever they were or would be taken in. */
function answersOf(entry: PastAttempt, attempts: PastAttempt[], situation: Situation): Evidence[] {
  const { object = '', key = '', outcome } = entry.record ?? {};
  const since = outcome?.observed_since;
  if (!since || distrustOf(situation.trust, 'evaluator', key)) return [];
  const there = attempts.filter((each) => each.seq >= entry.seq && each.target === entry.target);
  const inherited = entry.target === situation.target;
  return inherited || there.length > 0 ? follow({ entry, object, since, inherited }, there, situation) : [];
}

/**
 * A push follows the gates that have judged it. Once it has passed, only their likely heirs take it: to others it
 * would be in the way.
 */
function episodesOf(entry: EntryOf<'push'>, attempts: PastAttempt[], situation: Situation): Evidence[] {
  const { seq, object, key, sandbox_image: image, since = entry.issued_at } = entry;
  const after = attempts.filter((each) => each.seq > seq && each.candidate.sandbox_image === image);
  const judges = after.filter((each) => each.pushed?.includes(object) ?? mayBeHeir(each, entry));
  const isHeir = judges.some(hasNews) && outstanding(judges, situation.gate).length === 0 ? isLikelyHeir : mayBeHeir;
  const isOwn = [entry, ...judges].some((holder) => isHeir(placeOf(situation.gate), holder));
  if (!isOwn || distrustOf(situation.trust, 'sandbox', key)) return [];
  const there = after.filter((each) => judges.includes(each) || isLikelyHeir(each, entry));
  return follow({ entry, object, since, inherited: image === situation.candidate.sandbox_image }, there, situation);
}

/**
 * Follows a piece of evidence through the later attempts at its target, and gives it unless it has aged out. A shorter
 * freshness ages out only what the verifier has always passed, and so does a sandbox's early date. For anything else
 * either would be a fresh start that the risk role never signed.
 */
function follow(
  found: Omit<Evidence, 'attempts' | 'superseded'>,
  attempts: PastAttempt[],
  { history: { pruned }, suite, now }: Situation,
): Evidence[] {
  const { entry, since } = found;
  const prunedAt = pruned && pruned.seq > entry.seq ? pruned.seq : undefined;
  if (prunedAt && !isInOwnTime(found, now)) return [];
  let longest = milliseconds(entry.freshness ?? '0s');
  let alwaysPassed: boolean | undefined;
  const isFresh = (freshness: string, at: number): boolean =>
    alwaysPassed
      ? at < Date.parse(since) + milliseconds(freshness)
      : at < Date.parse(entry.type === 'push' ? entry.at : since) + Math.max(longest, milliseconds(freshness));

  const tookItIn: PastAttempt[] = [];
  for (const attempt of attempts) {
    if (attempt.seq > (prunedAt ?? attempt.seq)) break;
    if (attempt !== entry && !isFresh(attempt.freshness, Date.parse(attempt.at))) break;
    tookItIn.push(attempt);
    longest = Math.max(longest, milliseconds(attempt.freshness));
    if (hasNews(attempt))
      alwaysPassed = alwaysPassed !== false && hasPassedOutright(attempt) && attempt.verdict === 'approved';
  }
  const superseded = prunedAt !== undefined || tookItIn.length < attempts.length;
  const evidence = { ...found, inherited: found.inherited && !superseded, superseded, attempts: tookItIn };
  return isFresh(suite.freshness, now) ? [evidence] : [];
}

/** Whether it would be fresh under the suite that it was gathered under. */
export function isInOwnTime({ entry, since }: Pick<Evidence, 'entry' | 'since'>, now: number): boolean {
  return !hasPassed(later(since, entry.freshness ?? '0s'), now);
}
