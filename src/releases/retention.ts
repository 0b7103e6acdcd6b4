import type { Digest } from '../../schemas/common.ts';
import type { Entry, EntryOf } from '../../schemas/log.ts';
import { PUSH, RECORD, SUITE } from '../evidence/formats.ts';
import type { Objects } from '../evidence/objects.ts';
import { peek, readEnvelope } from '../evidence/signed.ts';
import { loadReport } from '../gates/reports.ts';
import { hasPassed, later, latest, timeOf } from '../time.ts';
import { evaluationOf, type History } from './history.ts';
import { hasPassedOutright } from './outcomes.ts';

/** The owner of what is never removed. */
export const FOR_GOOD = '';

/** One reason to keep an object: a candidate's evidence names it. Only what is somebody's `bulk` is ever removed. */
export interface Use {
  object: Digest;
  owner: string;
  bulk: boolean;
  bytes?: number;
}

/** Whether a digest has no more need of its raw observations and pushed files. */
export function isSpent(history: History, cutoff: number, now: number): boolean {
  const { evaluations, attempts, pushes, exceptions, promotions } = history;
  const times = [...evaluations.map((each) => each.decision ?? each), ...pushes, ...exceptions].map(({ at }) => at);
  const lastWord = times.reduce((last, at) => latest(last, at), timeOf(0));
  // Samplings of production are the baselines.
  const isOver = evaluations.every(
    ({ purpose, release }) => purpose === 'release' && evaluationOf(history, release)?.decision,
  );
  // What has not been seen to pass counts for the freshness of its own time, however short a later suite's is.
  const isJudged = ({ seq, gate, sandbox_image }: EntryOf<'push'>): boolean =>
    attempts.some((each) => each.seq > seq && each.gate === gate && each.candidate.sandbox_image === sandbox_image);
  const hasAllPassed = attempts.every(hasPassedOutright) && pushes.every(isJudged);
  const mayCount = [...attempts, ...pushes].some(({ freshness = '0s' }) => !hasPassed(later(lastWord, freshness), now));
  return Date.parse(lastWord) < cutoff && isOver && promotions.size === 0 && (hasAllPassed || !mayCount);
}

/** Every object that a log entry leads to. */
export async function usesIn(entry: Entry, objects: Objects): Promise<Use[]> {
  if (!('object' in entry)) return [];
  const statement = forGood([entry.object]);
  if (entry.type === 'record') return [...statement, ...(await usesInRecord(entry, objects))];
  if (entry.type === 'suite') {
    const { gates } = peek(SUITE, await readEnvelope(objects, entry.object));
    return [...statement, ...forGood(gates.flatMap(({ files }) => Object.values(files)))];
  }
  if (entry.type !== 'push') return statement;
  const { files } = peek(PUSH, await readEnvelope(objects, entry.object));
  return [
    ...statement,
    ...Object.values(files).flatMap((all) => all.map((object) => ({ object, owner: entry.digest, bulk: true }))),
  ];
}

/** Comparisons read a report, its pages of results and the files that the gate derived, so those stay. */
async function usesInRecord({ object, digest: owner }: EntryOf<'record'>, objects: Objects): Promise<Use[]> {
  const { chunks, outcome } = peek(RECORD, await readEnvelope(objects, object));
  const observations = chunks.map(({ sha256, bytes }) => ({ object: sha256, owner, bulk: true, bytes }));
  if (!outcome.report) return observations;
  const { results, derived } = await loadReport(objects, outcome.report);
  const made = derived.map((each) => ({ object: each, owner, bulk: false }));
  return [...observations, ...forGood([outcome.report, ...results]), ...made];
}

function forGood(digests: Digest[]): Use[] {
  return digests.map((object) => ({ object, owner: FOR_GOOD, bulk: false }));
}
