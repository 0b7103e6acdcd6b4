import { sumBy } from '../../../lists.ts';
import { normalCdf } from '../../../stats/normal.ts';
import type { PassCounts, SampleSizes } from './exact-test.ts';

/** The mean over prompts of the reference's pass rate minus the candidate's, and what its error depends on. */
interface Estimate {
  prompts: number;
  rates: PassCounts;
  drop: number;
  /** The variance of one sample's pass or fail, averaged over prompts. */
  noise: PassCounts;
}

const MOST_SAMPLES_NAMED = 100_000;

export function estimateDrop(pairs: readonly PassCounts[], sizes: SampleSizes): Estimate {
  const side = (name: keyof PassCounts): { rate: number; noise: number } => {
    const size = sizes[name];
    const passes = sumBy(pairs, (pair) => pair[name]);
    const spread = sumBy(pairs, (pair) => pair[name] * (size - pair[name]));
    return { rate: passes / (size * pairs.length), noise: spread / (size * (size - 1) * pairs.length) };
  };
  const [reference, candidate] = [side('reference'), side('candidate')];
  return {
    prompts: pairs.length,
    rates: { reference: reference.rate, candidate: candidate.rate },
    drop: reference.rate - candidate.rate,
    noise: { reference: reference.noise, candidate: candidate.noise },
  };
}

/**
 * A score bound, like Wilson's: the largest true drop U that lies within z standard errors of the estimate, with the
 * error taken at U. Failures that U implies but that went unseen add up to (U − drop) ÷ samples to the variance, so a
 * run without a single failure is still uncertain: its bound is z² ÷ samples.
 */
export function upperBound(estimate: Estimate, sizes: SampleSizes, z: number): number {
  const half = (z * z) / (2 * estimate.prompts * Math.min(sizes.reference, sizes.candidate));
  return Math.min(1, estimate.drop + half + Math.sqrt(half * half + z * z * variance(estimate, sizes)));
}

/** Samples a prompt, on each side, at which this same estimate would be inside the margin or significant. */
export function samplesToSettle(
  estimate: Estimate,
  taken: number,
  rule: { margin: number; z: number; alpha: number },
): number {
  let samples = taken + 1;
  for (; samples < MOST_SAMPLES_NAMED; samples = Math.ceil(samples * 1.05)) {
    const sizes = { reference: samples, candidate: samples };
    if (upperBound(estimate, sizes, rule.z) < rule.margin) break;
    if (normalCdf(-estimate.drop / Math.sqrt(variance(estimate, sizes))) <= rule.alpha) break;
  }
  return samples;
}

function variance({ noise, prompts }: Estimate, sizes: SampleSizes): number {
  return (noise.reference / sizes.reference + noise.candidate / sizes.candidate) / prompts;
}
