import type { Candidate } from '../../schemas/candidate.ts';
import type { Entry, EntryOf } from '../../schemas/log.ts';
import type { DecidedState } from '../../schemas/state.ts';
import { earliest } from '../time.ts';

/** All that the log says of one digest, whatever release IDs, gate names, versions and suites it went by. */
export interface History {
  digest: string;
  /** Samplings of production are among them. Like every list here, oldest first. */
  evaluations: PastEvaluation[];
  /** Those of releases. */
  attempts: PastAttempt[];
  /** The attempts of samplings in which the digest, in production, failed a critical assertion. */
  failedSamplings: PastAttempt[];
  pushes: EntryOf<'push'>[];
  exceptions: EntryOf<'exception'>[];
  /** By release ID, its last promotion. */
  promotions: Map<string, PastPromotion>;
  /** The last time that its raw evidence was removed. */
  pruned?: EntryOf<'pruned'>;
}

/** One submission or retry, from its start to its decision. */
export interface PastEvaluation extends EntryOf<'release'> {
  attempts: PastAttempt[];
  evaluated?: EntryOf<'evaluated'>;
  decision?: EntryOf<'decision'>;
}

export interface PastAttempt extends EntryOf<'attempt'> {
  candidate: Candidate;
  /** Absent while the run goes on. */
  record?: EntryOf<'record'>;
  /** The verifier's word on it, waivers and spot check included. */
  verdict?: DecidedState;
}

export interface PastPromotion extends EntryOf<'promotion'> {
  /** When another release was promoted. */
  succeededAt?: string;
  /** By gate, since when production has been read back as another version. */
  absentSince: Map<string, string>;
}

/** Needs neither a clock nor a trust file, and passes over entries that do not concern the digest. */
export function foldHistory(entries: Iterable<Entry>, digest: string): History {
  const lists = { evaluations: [], attempts: [], failedSamplings: [], pushes: [], exceptions: [] };
  const history: History = { digest, ...lists, promotions: new Map() };
  for (const entry of entries) {
    if (entry.type === 'promotion' || entry.type === 'sighting') followProduction(history, entry);
    else if (digestOf(entry) === digest) addEntry(history, entry);
  }
  return history;
}

function addEntry(history: History, entry: Entry): void {
  const evaluation = 'release' in entry && entry.release ? evaluationOf(history, entry.release) : undefined;
  switch (entry.type) {
    case 'release':
      return void history.evaluations.push({ ...entry, attempts: [] });
    case 'push':
      return void history.pushes.push(entry);
    case 'exception':
      return void history.exceptions.push(entry);
    case 'pruned':
      history.pruned = entry;
      return;
    case 'attempt': {
      if (!evaluation) return;
      const attempt = { ...entry, candidate: evaluation.candidate };
      evaluation.attempts.push(attempt);
      if (evaluation.purpose === 'release') history.attempts.push(attempt);
      return;
    }
    case 'record': {
      const attempt = findAttempt(history, entry.attempt);
      // Were a second record ever logged for an attempt, the first would stand.
      if (!attempt || attempt.record) return;
      attempt.record = entry;
      if (entry.outcome.failed_critical && !history.attempts.includes(attempt)) history.failedSamplings.push(attempt);
      return;
    }
    case 'evaluated':
      if (evaluation) evaluation.evaluated = entry;
      return;
    case 'decision':
      if (!evaluation) return;
      evaluation.decision = entry;
      for (const attempt of evaluation.attempts) {
        attempt.verdict = entry.state === 'approved' ? entry.state : entry.gates?.[attempt.gate];
      }
  }
}

function followProduction({ digest, promotions }: History, entry: EntryOf<'promotion' | 'sighting'>): void {
  const current = [...promotions.values()].find(({ succeededAt }) => !succeededAt);
  if (entry.type === 'promotion') {
    if (current) current.succeededAt = entry.at;
    if (entry.digest === digest) promotions.set(entry.release, { ...entry, absentSince: new Map() });
  } else if (current?.release === entry.release) {
    const { absentSince } = current;
    // A gate that has been renamed or dropped can never confirm production again.
    const isSettled = (gate: string): boolean => gate === entry.gate || entry.watched?.includes(gate) === false;
    if (entry.result === 'confirmed')
      for (const gate of absentSince.keys()) if (isSettled(gate)) absentSince.delete(gate);
    if (entry.result === 'other_version' && !absentSince.has(entry.gate)) absentSince.set(entry.gate, entry.at);
  }
}

/** Nothing while the release is in production. */
export function replacedAt({ succeededAt, absentSince }: PastPromotion): string | undefined {
  const [first, ...others] = [...absentSince.values(), ...(succeededAt ? [succeededAt] : [])];
  return first && earliest(first, ...others);
}

/** A release's latest evaluation. */
export function evaluationOf({ evaluations }: History, release: string): PastEvaluation | undefined {
  return evaluations.findLast((evaluation) => evaluation.release === release);
}

export function findAttempt({ evaluations }: History, seq: number): PastAttempt | undefined {
  const isIt = (attempt: PastAttempt): boolean => attempt.seq === seq;
  return evaluations.findLast(({ attempts }) => attempts.some(isIt))?.attempts.find(isIt);
}

/** Whether the run got anything back of its own, beside what it inherited. */
export function isAnswered({ record }: PastAttempt): boolean {
  return record?.outcome.observed_since !== undefined;
}

export function digestOf(entry: Entry): string | undefined {
  if (entry.type === 'pruned') return entry.candidate;
  return 'digest' in entry ? entry.digest : undefined;
}

export function entriesOf<Type extends Entry['type']>(entries: readonly Entry[], type: Type): EntryOf<Type>[] {
  return entries.filter((entry): entry is EntryOf<Type> => entry.type === type);
}

export function before(entries: readonly Entry[], seq: number): Entry[] {
  return entries.filter((entry) => entry.seq < seq);
}
