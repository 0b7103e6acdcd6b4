import type { Candidate } from '../../schemas/candidate.ts';
import { milliseconds } from '../../schemas/common.ts';
import type { GoldenSettings } from '../../schemas/gates/golden.ts';
import type { GateSettings } from '../../schemas/suite.ts';
import { setupOf } from '../gates/golden/references.ts';
import { gateFor } from '../gates/index.ts';
import { later } from '../time.ts';
import { isSameModel, type LoggedBaseline } from './chain.ts';

const FIRST_RETRY_MS = 30 * 60_000;

/** What was last promoted, and the log entry that says so. */
export interface Promoted {
  seq: number;
  candidate: Candidate;
}

/** A gate's baselines. `all` is oldest first, and is only read when a promotion calls for it. */
export interface Chain {
  current?: LoggedBaseline;
  all(): LoggedBaseline[];
}

export type Due =
  | { cause: 'rollback'; baseline: LoggedBaseline }
  | { cause: 'promotion' | 'renewal'; candidate: Candidate; at: number };

export function keepsBaselines(settings: GateSettings): settings is GoldenSettings {
  return gateFor(settings.kind).comparedWith === 'baseline' && !Reflect.get(settings, 'live_baseline');
}

/** What a gate's baseline needs next, and from when. Nothing, until there is a model to sample. */
export function nextFor(settings: GoldenSettings, chain: Chain, promoted?: Promoted): Due | undefined {
  const { current } = chain;
  const isOf = ({ candidate }: LoggedBaseline): boolean =>
    Boolean(promoted && isSameModel(candidate, promoted.candidate));
  // A capture of the old model, before the rollout has ended, does not stand in for that of the promoted one.
  const overtaken =
    promoted && (!current || (!isOf(current) && (current.seq < promoted.seq || !chain.all().some(isOf))));
  if (overtaken) {
    const setup = setupOf(settings);
    const baseline = chain.all().findLast((each) => isOf(each) && each.setup === setup);
    return baseline ? { cause: 'rollback', baseline } : { cause: 'promotion', candidate: promoted.candidate, at: 0 };
  }
  if (!current) return undefined;
  const at = Date.parse(later(current.sampled_at, settings.baselines.renew_every));
  return { cause: 'renewal', candidate: current.candidate, at };
}

/**
 * How long to wait after a sampling gave no baseline. One that was answered in full waits out a whole period, or a
 * changed model could be asked until it got lucky.
 */
export function pauseAfter(failures: number, answered: boolean, { baselines }: GoldenSettings): number {
  const period = milliseconds(baselines.renew_every);
  return answered ? period : Math.min(period, FIRST_RETRY_MS * 2 ** (failures - 1));
}
