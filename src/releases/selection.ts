// The few entries of a long log that bear on one digest. Folding them gives the same answers as folding all of it.
import type { Candidate } from '../../schemas/candidate.ts';
import type { Entry, EntryOf } from '../../schemas/log.ts';
import type { Trust } from '../../schemas/trust.ts';
import { groupBy } from '../lists.ts';
import { isComparable } from './comparisons.ts';
import { before, evaluationOf, foldHistory, type History, isAnswered, type PastEvaluation } from './history.ts';
import { claimsOn, outranks } from './versions.ts';

export const END = Number.MAX_SAFE_INTEGER;
const RECENT_EVALUATIONS = 20;

/** The ways into a log that its store has indexes for. Lists are oldest first. */
export interface LogReader {
  about(digest: string, before?: number): Entry[];
  latest<Type extends Entry['type']>(type: Type, before?: number): EntryOf<Type> | undefined;
  between<Type extends Entry['type']>(type: Type, after: number, before: number, limit?: number): EntryOf<Type>[];
  /** Each gate's last baseline. */
  baselinesAt(before: number): Entry[];
  digestsOf(version: string): string[];
}

/** The digest's own entries, and those that say what became of its promotions. */
export function readHistory(log: LogReader, digest: string): History {
  const own = log.about(digest);
  const promotions = new Map(own.flatMap((entry) => (entry.type === 'promotion' ? [[entry.release, entry]] : [])));
  const sequels = [...promotions.values()].flatMap(({ seq }) => {
    const next = log.between('promotion', seq, END, 1);
    return [...log.between('sighting', seq, next[0]?.seq ?? END), ...next];
  });
  return foldHistory(sequels.length > 0 ? inOrder([...own, ...sequels]) : own, digest);
}

/** What `planAttempt` needs gates the history, for an attempt that begins at `seq`. */
export function readContext(log: LogReader, candidate: Candidate, history: History, trust: Trust, seq = END): Entry[] {
  let promotion = log.latest('promotion', seq);
  while (promotion && !isComparable(promotion, trust)) promotion = log.latest('promotion', promotion.seq);
  return inOrder([promotion, ...log.baselinesAt(seq), ...readRivals(log, candidate, history, seq)]);
}

function readRivals(log: LogReader, { digest, version }: Candidate, history: History, seq: number): Entry[] {
  const found: (Entry | undefined)[] = [];
  for (const other of log.digestsOf(version).filter((each) => each !== digest)) {
    const entries = log.about(other, seq);
    const theirs = foldHistory(entries, other);
    const [claim] = claimsOn(version, theirs);
    if (!claim) continue;
    const began = theirs.evaluations.find(({ attempts }) => attempts.includes(claim));
    found.push(...entries.filter((entry) => entry.seq === began?.seq || entry.seq === claim.seq), claim.record);
    if (outranks(claim, history)) break;
  }
  return inOrder(found);
}

/** All that a replay of one evaluation needs. */
export function readForReplay(log: LogReader, { digest, release, seq }: EntryOf<'evaluated'>, trust: Trust): Entry[] {
  const entries = log.about(digest, seq + 1);
  const history = foldHistory(entries, digest);
  const own = evaluationOf(history, release);
  const contexts = (own?.attempts ?? []).flatMap((attempt) => {
    // An earlier trust file may have allowed a promotion that this one does not.
    const then = trustAt(trust, log.between('revocation', 0, attempt.seq));
    return readContext(log, attempt.candidate, foldHistory(before(entries, attempt.seq), digest), then, attempt.seq);
  });
  const repeats = new Set(repeatsIn(history).flatMap(entriesIn));
  const kept = entries.filter((entry) => !repeats.has(entry.seq));
  return inOrder([...kept, log.latest('suite', own?.seq), ...log.between('revocation', 0, seq), ...contexts]);
}

/** The trust file with only those of its revocations that these entries have announced. */
export function trustAt(trust: Trust, entries: readonly Entry[]): Trust {
  const known = new Set(entries.map((entry) => entry.type === 'revocation' && entry.revocation.id));
  return { ...trust, revocations: trust.revocations.filter(({ id }) => known.has(id)) };
}

/**
 * Evaluations that made no call, and that came out just as one before them and one after them did, with nothing new in
 * between. Leaving them out changes no plan, and keeps a decision small however often a release is retried.
 */
function repeatsIn({ evaluations, pushes, exceptions, attempts, pruned }: History): PastEvaluation[] {
  const news = [...pushes, ...exceptions, ...attempts.filter(isAnswered), ...(pruned ? [pruned] : [])];
  const gistOf = (evaluation: PastEvaluation): string =>
    JSON.stringify([
      evaluation.candidate,
      evaluation.attempts.map(({ seq, gate, target, inputs, freshness, gates, pushed, record, verdict }) => {
        const epoch = news.filter((entry) => entry.seq < seq).length;
        const outcome = { ...record?.outcome, report: Boolean(record?.outcome.report) };
        return [epoch, gate, target, inputs, freshness, gates, pushed, outcome, verdict];
      }),
    ]);
  const idle = evaluations
    .slice(0, -RECENT_EVALUATIONS)
    .filter((evaluation) => evaluation.decision && !evaluation.attempts.some(isAnswered));
  return [...groupBy(idle, gistOf).values()].flatMap((alike) => alike.slice(1, -1));
}

function entriesIn({ seq, attempts, evaluated, decision }: PastEvaluation): (number | undefined)[] {
  return [seq, evaluated?.seq, decision?.seq, ...attempts.flatMap((attempt) => [attempt.seq, attempt.record?.seq])];
}

function inOrder(entries: (Entry | undefined)[]): Entry[] {
  const bySeq = new Map(entries.flatMap((entry) => (entry ? [[entry.seq, entry]] : [])));
  return [...bySeq.values()].sort((a, b) => a.seq - b.seq);
}
