import { sum } from '../../../lists.ts';

/** One prompt's passing samples on each side. */
export interface PassCounts {
  reference: number;
  candidate: number;
}

/** How many samples each side took of every prompt. */
export type SampleSizes = PassCounts;

/** A distribution over the whole numbers from `lowest` up. */
interface Distribution {
  lowest: number;
  masses: Float64Array;
}

// Leaving such tails out keeps the work near the square root of the full range, and moves no p-value by 1e-20.
const NEGLIGIBLE = 1e-30;

/**
 * The chance that the candidate gets this few passes when each prompt's samples are dealt to the sides at random.
 * It is the permutation test computed exactly, as a sum of hypergeometric counts; for one prompt it is Fisher's test.
 * Only + − × ÷ are used, so every JavaScript engine gives the same bits.
 */
export function chanceOfSoFewPasses(pairs: readonly PassCounts[], sizes: SampleSizes): number {
  let total: Distribution = { lowest: 0, masses: Float64Array.of(1) };
  let observed = 0;
  for (const { reference, candidate } of pairs) {
    const passes = reference + candidate;
    if (passes === 0 || passes === sizes.reference + sizes.candidate) continue;
    total = add(total, hypergeometric(passes, sizes));
    observed += candidate;
  }
  const tail = total.masses.subarray(0, Math.max(0, observed - total.lowest + 1));
  return Math.min(1, sum(tail));
}

/** How many of a prompt's `passes` fall to the candidate. */
function hypergeometric(passes: number, { reference, candidate }: SampleSizes): Distribution {
  const lowest = Math.max(0, passes - reference);
  const weights = new Float64Array(Math.min(passes, candidate) - lowest + 1);
  for (let at = 0, weight = 1; at < weights.length; at++) {
    const count = lowest + at;
    weights[at] = weight;
    weight *= ((passes - count) * (candidate - count)) / ((count + 1) * (reference - passes + count + 1));
  }
  const whole = sum(weights);
  return { lowest, masses: weights.map((weight) => weight / whole) };
}

function add(a: Distribution, b: Distribution): Distribution {
  const masses = new Float64Array(a.masses.length + b.masses.length - 1);
  b.masses.forEach((factor, shift) => {
    for (let at = 0; at < a.masses.length; at++) {
      masses[at + shift] = (masses[at + shift] as number) + factor * (a.masses[at] as number);
    }
  });
  const matters = (mass: number): boolean => mass > NEGLIGIBLE;
  const first = masses.findIndex(matters);
  return { lowest: a.lowest + b.lowest + first, masses: masses.subarray(first, masses.findLastIndex(matters) + 1) };
}
