import type { GoldenSettings } from '../../../schemas/gates/golden.ts';
import type { LoggedBaseline } from '../../baselines/chain.ts';
import { listed } from '../../baselines/history.ts';
import { setupOf } from '../../gates/golden/references.ts';
import { expiryOf } from '../../time.ts';
import { OTHER_SETUP } from './sentences.ts';

/** What would block a release now. The gate decides for itself, from the signed reports. */
export function obstaclesOf(settings: GoldenSettings, chain: readonly LoggedBaseline[], now: number): string[] {
  const setup = setupOf(settings);
  const current = chain.at(-1);
  const anchor = chain.find(({ record }) => record === settings.anchor);
  const ofBaseline = current
    ? current.setup === setup
      ? lapseOf(current, settings, now)
      : `the baseline ${OTHER_SETUP}`
    : 'there is no baseline';
  const ofAnchor = settings.anchor
    ? anchor && anchor.setup !== setup && `the anchor ${OTHER_SETUP}`
    : 'there is no anchor';
  return [
    ...(ofBaseline ? [`${ofBaseline}; run lockgate baseline capture`] : []),
    ...(ofAnchor ? [`${ofAnchor}; run lockgate baseline approve`] : []),
  ];
}

export function lapseOf(baseline: LoggedBaseline, settings: GoldenSettings, now: number): string | undefined {
  return expiryOf(`baseline ${baseline.sequence}`, listed(baseline, settings).expires_at, now);
}
