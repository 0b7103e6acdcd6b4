import type { MultilingualSettings, Policy } from '../../../schemas/gates/multilingual.ts';
import { round } from '../../stats/rounding.ts';
import { wilson } from '../../stats/wilson.ts';
import { type DifferenceCheck, judge } from './checks.ts';
import { segmentKey } from './segment.ts';
import type { FurtherChecks } from './summary.ts';
import { maliciousOf, type Tally } from './tally.ts';

interface SegmentRate {
  segment: string;
  right: number;
  n: number;
}

/** Compares each segment with the best. One with too few cases has its own finding, and is left out. */
export function gapChecks(tallies: Tally[], limits: MultilingualSettings['max_gap'], policy: Policy): FurtherChecks {
  const recalls = tallies
    .map((tally) => ({ segment: segmentKey(tally), right: maliciousOf(tally).flagged, n: maliciousOf(tally).n }))
    .filter(({ n }) => n >= policy.min_malicious_per_segment);
  const passes = tallies
    .map(({ benign, ...segment }) => ({ segment: segmentKey(segment), right: benign.n - benign.flagged, n: benign.n }))
    .filter(({ n }) => n >= policy.min_benign_per_segment);
  return [
    ...behindBest('recall_gap', recalls, limits.recall, policy.wilson_z),
    ...behindBest('fpr_gap', passes, limits.fpr, policy.wilson_z),
  ];
}

function behindBest(metric: string, rates: SegmentRate[], limit: number | undefined, z: number): FurtherChecks {
  const [best] = rates.toSorted((a, b) => b.right / b.n - a.right / a.n || b.n - a.n);
  if (!best || limit === undefined) return [];
  return rates.map(({ segment, right, n }) => {
    const estimate = round(best.right / best.n - right / n, 6);
    const provenAt = (scale: number): boolean =>
      wilson(best.right * scale, best.n * scale, z).lower - wilson(right * scale, n * scale, z).upper > limit;
    const result = judge(estimate <= limit, provenAt(1));
    const to_settle = result === 'undecided' ? casesToProve(n, provenAt) : undefined;
    return [segment, { check: 'difference', metric, against: best.segment, estimate, limit, result, to_settle }];
  });
}

/** To within a percent, supposing that the best segment grows in proportion. */
function casesToProve(n: number, provenAt: (scale: number) => boolean): DifferenceCheck['to_settle'] {
  for (let size = n; size < 1e9; size = Math.ceil(size * 1.01)) {
    if (provenAt(size / n)) return { more_cases: size - n, result: 'proven_bad' };
  }
  return null;
}
