import type { Purpose } from '../../../schemas/record.ts';

/** How a run is sampled and judged, which depends on what it is for. */
export interface PurposeRules {
  endpoint: 'candidate' | 'production';
  /** The count in `samples` that its first look takes. */
  firstLook: 'candidate' | 'baseline';
  /** If not, only unfit samples stop it, and it takes no second look. */
  isJudged: boolean;
  /** Whether it asks once for its version, where others wait for theirs to be deployed. */
  asksVersion: boolean;
  needsFreshBaseline: boolean;
  /** The significant drift that stops it. */
  stoppedByDrift: 'past_limit' | 'any' | 'none';
}

export const PURPOSES: Record<Purpose, PurposeRules> = {
  release: {
    endpoint: 'candidate',
    firstLook: 'candidate',
    isJudged: true,
    asksVersion: false,
    needsFreshBaseline: true,
    stoppedByDrift: 'past_limit',
  },
  // Records production as it is. If a bad production blocked it, no fix could ever be released.
  capture: {
    endpoint: 'production',
    firstLook: 'baseline',
    isJudged: false,
    asksVersion: false,
    needsFreshBaseline: false,
    stoppedByDrift: 'none',
  },
  // Shows that production is still the same model. It may vouch for an expired baseline, so missed ticks do no harm.
  renewal: {
    endpoint: 'production',
    firstLook: 'baseline',
    isJudged: true,
    asksVersion: true,
    needsFreshBaseline: false,
    stoppedByDrift: 'any',
  },
};
