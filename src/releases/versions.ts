import type { Entry } from '../../schemas/log.ts';
import type { Objection } from '../../schemas/objection.ts';
import { gateFor } from '../gates/index.ts';
import { entriesOf, foldHistory, type History, isAnswered, type PastAttempt } from './history.ts';

/**
 * A version names the first digest that answered under it. For any later one, a reply that names the version may well
 * come from that first digest, and so proves nothing. Until one has answered, digests take turns.
 */
export function versionObjection(history: History, version: string, entries: readonly Entry[]): Objection | undefined {
  const digests = new Set(entriesOf(entries, 'release').map(({ digest }) => digest));
  digests.delete(history.digest);
  const rivals = [...digests].flatMap((digest) => claimsOn(version, foldHistory(entries, digest)));
  const owner = rivals.find((rival) => outranks(rival, history));
  const subjects = [version];
  if (owner)
    return { state: 'invalid', code: 'version_taken', release: owner.release, subjects, remedy: 'new_version' };
  const running = claimsOn(version, history).some(wasHeard) ? undefined : rivals[0];
  return running && { state: 'pending', code: 'version_busy', release: running.release, subjects };
}

/** A digest's first attempt that was answered under the version, or else one that is running and may be. */
export function claimsOn(version: string, { evaluations }: History): PastAttempt[] {
  const attempts = evaluations
    .filter(({ candidate }) => candidate.version === version)
    .flatMap((evaluation) => evaluation.attempts)
    .filter(({ kind }) => gateFor(kind).identifiedBy === 'version');
  const claim = attempts.find(wasHeard) ?? attempts.find(({ record }) => !record);
  return claim ? [claim] : [];
}

export function outranks(rival: PastAttempt, history: History): boolean {
  const own = claimsOn(rival.candidate.version, history).find(wasHeard);
  return wasHeard(rival) && rival.seq < (own?.seq ?? Number.POSITIVE_INFINITY);
}

function wasHeard(attempt: PastAttempt): boolean {
  return isAnswered(attempt) || attempt.record?.outcome.greeted === true;
}
