import type { Candidate } from '../../schemas/candidate.ts';
import { type Digest, milliseconds } from '../../schemas/common.ts';
import type { EntryOf } from '../../schemas/log.ts';
import type { GateSettings, Suite } from '../../schemas/suite.ts';
import type { Trust } from '../../schemas/trust.ts';
import { distrustOf, revocationOf } from '../evidence/trust.ts';
import { gateFor } from '../gates/index.ts';
import { hasPassed, later } from '../time.ts';
import { type History, isAnswered, type PastAttempt } from './history.ts';
import { applies, type SuiteGate, sameFiles, sameSettings, siblingsOf } from './suite.ts';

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
  /** It was too old for a later run there, which went on without it. A longer freshness has made it count again. */
  superseded: boolean;
  /** This gate's attempts that have taken it in, oldest first. */
  attempts: PastAttempt[];
}

type Gathered = Pick<Evidence['entry'], 'gate' | 'beside'>;

export interface Counted {
  evidence: Evidence[];
  /** No release takes their answers in, since they were not the candidate endpoint's. */
  failedSamplings: PastAttempt[];
  /** Those that have set other evidence aside. */
  freshStarts: EntryOf<'exception'>[];
}

/**
 * The digest's evidence that counts at a gate: all of it, until it ages out or the risk role sets it aside. What has
 * been pruned, or was signed by a key that is no longer trusted, is no evidence any more.
 */
export function countedAt(situation: Situation): Counted {
  const { history, gate, target, candidate, trust } = situation;
  const { settings } = gate;
  if (!applies(settings)) return { evidence: [], failedSamplings: [], freshStarts: [] };

  const isOwn = ownedBy(situation);
  const ofKind = history.attempts.filter(({ kind }) => kind === settings.kind);
  const attempts = ofKind.filter(isOwn);
  const pushes = gateFor(settings.kind).awaitsPush ? history.pushes.filter(isOwn) : [];
  const samplings = history.failedSamplings.filter((each) => each.kind === settings.kind && isOwn(each));
  const excepted = history.exceptions
    .flatMap(({ kind, exception: { gate }, beside }) => (kind === settings.kind ? { gate, beside } : []))
    .filter(isOwn);
  const names = new Set([
    settings.name,
    ...[...attempts, ...samplings, ...pushes, ...excepted].map(({ gate }) => gate),
  ]);
  const freshStarts = history.exceptions.filter((entry) => isFreshStart(entry, names, attempts, situation));
  const isSetAside = ({ seq }: { seq: number }, name: string): boolean =>
    freshStarts.some(({ exception, beside }) => {
      const isElsewhere =
        exception.gate === settings.name ? beside?.includes(name) : stoodTogether(history, exception.gate, name);
      return exception.kind === 'fresh_start' && seq <= exception.through && !isElsewhere;
    });
  // A gate that has taken over from two keeps what either of them has not had set aside.
  const counts = ({ entry, attempts: takers }: Evidence): boolean =>
    entry.seq > (history.pruned?.seq ?? 0) &&
    [settings.name, ...[entry, ...takers].filter(isOwn).map(({ gate }) => gate)].some(
      (name) => !isSetAside(entry, name),
    );

  const follows = (entry: PastAttempt, there: PastAttempt[]): Evidence[] => {
    const { object, key, outcome } = entry.record as EntryOf<'record'>;
    const found = { entry, object, since: outcome.observed_since as string, inherited: entry.target === target };
    return distrustOf(trust, 'evaluator', key) ? [] : follow(found, there, situation);
  };
  const answers = ofKind.filter(isAnswered).map((entry) => {
    const there = attempts.filter((each) => each.seq >= entry.seq && each.target === entry.target);
    // Gates that ask the same target share its answers.
    return there.length > 0 || entry.target === target ? follows(entry, there) : [];
  });
  const pushed = pushes
    .filter(({ key }) => !distrustOf(trust, 'sandbox', key))
    .map((entry) => {
      const { seq, object, sandbox_image: image, since = entry.issued_at } = entry;
      const there = attempts.filter((each) => each.seq > seq && each.candidate.sandbox_image === image);
      return follow({ entry, object, since, inherited: image === candidate.sandbox_image }, there, situation);
    });
  return {
    evidence: [...answers, ...pushed].flat().filter(counts),
    failedSamplings: samplings.filter((entry) => follows(entry, []).some(counts)),
    freshStarts,
  };
}

/** What was proven bad stands against any gate with the same files and settings, even if another has taken its name. */
export function failuresUnderOtherNames(situation: Situation): PastAttempt[] {
  const { history, gate, suite, trust, now } = situation;
  const isOwn = ownedBy(situation);
  return history.attempts.filter((attempt) => {
    const { seq, at, inputs, freshness, record } = attempt;
    const isProven = record?.outcome.proven_by?.some((cause) => cause !== 'promoted');
    if (!isProven || !sameSettings(inputs, gate.inputs) || isOwn(attempt)) return false;
    const setsAside = (entry: EntryOf<'exception'>): boolean =>
      entry.seq > seq &&
      (entry.exception.gate === attempt.gate || sameSettings(entry.inputs ?? {}, inputs)) &&
      isFreshStart(entry, new Set([entry.exception.gate]), history.attempts, situation);
    const isFresh = [freshness, suite.freshness].some((each) => !hasPassed(later(at, each), now));
    const isGone = seq < (history.pruned?.seq ?? 0) || distrustOf(trust, 'evaluator', record?.key ?? '');
    return isFresh && !isGone && !history.exceptions.some(setsAside);
  });
}

/**
 * A gate takes over what was gathered under a name that is gone, since it may be that gate renamed or have been merged
 * with it. Its files can show otherwise: if they are still those that it had beside that gate, or if another gate has
 * that gate's and it has not.
 */
function ownedBy({ gate: { settings }, suite, history }: Situation): (entry: Gathered) => boolean {
  const names = siblingsOf(settings, suite);
  const siblings = suite.gates.filter(({ name }) => names.includes(name));
  const attemptsAt = (name: string): PastAttempt[] => history.attempts.filter(({ gate }) => gate === name);
  return ({ gate, beside = [] }) => {
    if (gate === settings.name || names.includes(gate)) return gate === settings.name;
    const then = attemptsAt(settings.name).filter((attempt) => attempt.beside?.includes(gate));
    if (then.length > 0 && then.every(({ inputs }) => sameFiles(inputs, settings.files))) return false;
    const inputs = attemptsAt(gate).at(-1)?.inputs ?? {};
    const isHeir = ({ name, files }: GateSettings): boolean => !beside.includes(name) && sameFiles(files, inputs);
    return isHeir(settings) || !siblings.some(isHeir);
  };
}

function stoodTogether({ attempts, pushes, failedSamplings }: History, one: string, other: string): boolean {
  const isBeside = ({ gate, beside }: Gathered): unknown =>
    (gate === one && beside?.includes(other)) || (gate === other && beside?.includes(one));
  return [attempts, pushes, failedSamplings].some((entries) => entries.some(isBeside));
}

/** A fresh start takes effect if an attempt begins before it expires, and from then on for good. */
function isFreshStart(
  { exception, seq, key, object }: EntryOf<'exception'>,
  gates: Set<string>,
  attempts: PastAttempt[],
  { trust, now }: Situation,
): boolean {
  if (exception.kind !== 'fresh_start' || !gates.has(exception.gate)) return false;
  const firstUse = attempts.find((attempt) => attempt.seq > seq)?.at;
  const inTime = !hasPassed(exception.not_after, firstUse ? Date.parse(firstUse) : now);
  return inTime && !distrustOf(trust, 'risk', key) && !revocationOf(trust, 'object', object);
}

/**
 * Follows a piece of evidence through the later attempts at its target, and gives it unless it has aged out. A shorter
 * freshness ages out only what has always passed, and so does a sandbox's early date. For anything else either would
 * be a fresh start that the risk role never signed.
 */
function follow(
  found: Omit<Evidence, 'attempts' | 'superseded'>,
  attempts: PastAttempt[],
  { suite, now }: Situation,
): Evidence[] {
  const { entry, since } = found;
  let longest = milliseconds(entry.freshness ?? '0s');
  let alwaysPassed: boolean | undefined;
  const isFresh = (freshness: string, at: number): boolean =>
    alwaysPassed
      ? at < Date.parse(since) + milliseconds(freshness)
      : at < Date.parse(entry.type === 'push' ? entry.at : since) + Math.max(longest, milliseconds(freshness));

  const tookItIn: PastAttempt[] = [];
  for (const attempt of attempts) {
    if (attempt !== entry && !isFresh(attempt.freshness, Date.parse(attempt.at))) break;
    tookItIn.push(attempt);
    longest = Math.max(longest, milliseconds(attempt.freshness));
    if (hasNews(attempt)) alwaysPassed = alwaysPassed !== false && hasPassedOutright(attempt);
  }
  const superseded = tookItIn.length < attempts.length;
  const evidence = { ...found, inherited: found.inherited && !superseded, superseded, attempts: tookItIn };
  return isFresh(suite.freshness, now) ? [evidence] : [];
}

/** An attempt that was stopped before it had an answer or a report says nothing of the candidate. */
export function hasNews(attempt: PastAttempt): boolean {
  return isAnswered(attempt) || attempt.record?.outcome.report !== undefined;
}

/** With no waiver, and with nothing found by the verifier. */
export function hasPassedOutright({ record, verdict }: PastAttempt): boolean {
  return record?.outcome.status === 'pass' && verdict !== 'invalid';
}

/** Whether the candidate was found wanting, as opposed to not measured in full. */
export function hasFailed({ record, verdict }: PastAttempt): boolean {
  const { proven_bad, failed_critical, complete, report } = record?.outcome ?? {};
  return Boolean(
    proven_bad || failed_critical || (verdict === 'failed' && complete) || (verdict === 'invalid' && report),
  );
}
