import type { Objection } from '../../schemas/objection.ts';
import { revocationOfRelease } from '../evidence/trust.ts';
import { revoked } from '../releases/decision.ts';
import type { PastAttempt } from '../releases/history.ts';
import { objectionsTo } from '../releases/rule.ts';
import type { SuiteGate } from '../releases/suite.ts';
import type { LoadedInput } from './input.ts';

/** All in which the replay of a release differs from that of a sampling of production. */
export interface Scope {
  gates: SuiteGate[];
  /** Those that the decision lists. */
  attempts: PastAttempt[];
  /** Whether the decision rests on the records that its runs were compared with. */
  restsOnComparisons: boolean;
  /** What the trust file holds against the candidate. */
  revocations: Objection[];
  /** What the digest's other evidence holds against it. */
  objectionsFromHistory(now: number): Objection[];
}

type Loaded = Pick<LoadedInput, 'evaluation' | 'history' | 'suite' | 'trust'>;

export function scopeOf(loaded: Loaded): Scope {
  return loaded.evaluation.purpose === 'release' ? releaseScope(loaded) : samplingScope(loaded);
}

/** A release is held to every gate, whatever the log says was run, and to all that is known of its digest. */
function releaseScope({ evaluation, history, suite: { body: suite, gates }, trust }: Loaded): Scope {
  return {
    gates,
    attempts: history.attempts,
    restsOnComparisons: true,
    revocations: revoked([revocationOfRelease(trust, evaluation.release, history.digest)], 'new_candidate'),
    objectionsFromHistory: (now) => objectionsTo(evaluation, { history, suite, gates, trust, now }),
  };
}

/** A sampling says what production answers at one gate, even where that is a revoked or failed release. */
function samplingScope({ evaluation: { release: id, gate, purpose }, history, suite }: Loaded): Scope {
  return {
    gates: suite.gates.filter(({ settings }) => settings.name === gate),
    attempts: history.evaluations.flatMap(({ release, attempts }) => (release === id ? attempts : [])),
    // A capture is how a baseline or anchor that can no longer be trusted gets replaced.
    restsOnComparisons: purpose === 'renewal',
    revocations: [],
    objectionsFromHistory: () => [],
  };
}
