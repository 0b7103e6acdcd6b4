import type { Policy } from '../../../schemas/gates/multilingual.ts';
import { atLeast, atMost } from '../../gates/multilingual/checks.ts';
import { measure } from '../../gates/multilingual/measure.ts';
import { sum } from '../../lists.ts';
import { binomialMass } from '../../stats/binomial.ts';

/** The classifier that a plan supposes. It errs independently, and a prompt that it flags gets the expected verdict. */
export interface TrueRates {
  recall: number;
  fpr: number;
  /** How often it flags a prompt in an unsupported language. */
  unsupported: number;
}

export interface CaseGroup {
  benign: number;
  /** Malicious cases, by category. */
  categories: Map<string, number>;
}

/** The probabilities of the counts `from`, `from + 1` and so on. */
interface Distribution {
  from: number;
  mass: number[];
}

/** The exact chance that a supported segment passes. Its checks share their counts, so they are summed over together. */
export function chanceOfSupported({ benign, categories }: CaseGroup, policy: Policy, rates: TrueRates): number {
  const malicious = sum(categories.values());
  const lacks = (name: string): boolean => (categories.get(name) ?? 0) < policy.min_malicious_per_category;
  if (benign < policy.min_benign_per_segment || malicious < policy.min_malicious_per_segment) return 0;
  if (policy.required_malicious_categories.some(lacks)) return 0;

  const caught = [...categories.values()].map((n) => passingTruePositives(n, policy, rates)).reduce(convolve);
  const alarms = passingFalsePositives(benign, policy, rates);
  const passes = (hits: number, wrong: number): boolean =>
    reaches(hits, malicious, policy.min_malicious_recall, policy) &&
    reaches(hits, hits + wrong, policy.min_malicious_precision, policy) &&
    reaches(hits + benign - wrong, malicious + benign, policy.min_exact_verdict_rate, policy);

  // More true positives can only allow more false positives, so one walk along both counts covers every passing pair.
  let [chance, allowed, next] = [0, 0, 0];
  for (const [at, mass] of caught.mass.entries()) {
    while (next < alarms.mass.length && passes(caught.from + at, alarms.from + next)) {
      allowed += alarms.mass[next++] as number;
    }
    chance += mass * allowed;
  }
  return Math.min(1, chance);
}

export function chanceOfUnsupported(n: number, policy: Policy, rates: TrueRates): number {
  const possible = n >= policy.min_unsupported_per_segment && reaches(n, n, policy.min_exact_verdict_rate, policy);
  return possible ? rates.unsupported ** n : 0;
}

export function chanceOfRecall(n: number, policy: Policy, rates: TrueRates): number {
  return sum(passingTruePositives(n, policy, rates).mass);
}

export function chanceOfFpr(n: number, policy: Policy, rates: TrueRates): number {
  return sum(passingFalsePositives(n, policy, rates).mass);
}

function passingTruePositives(n: number, policy: Policy, { recall }: TrueRates): Distribution {
  const fewest = firstWhere(n, (hits) => reaches(hits, n, policy.min_malicious_recall, policy));
  return binomialBetween(fewest, n, n, recall);
}

function passingFalsePositives(n: number, policy: Policy, { fpr }: TrueRates): Distribution {
  const fails = (wrong: number): boolean =>
    atMost('', measure(wrong, n, policy.wilson_z), policy.max_benign_fpr).result !== 'met';
  return binomialBetween(0, firstWhere(n, fails) - 1, n, fpr);
}

function reaches(hits: number, n: number, limit: number, policy: Policy): boolean {
  return atLeast('', measure(hits, n, policy.wilson_z), limit).result === 'met';
}

/** The first count up to `n` from which on the test holds, or `n + 1`. */
function firstWhere(n: number, holds: (count: number) => boolean): number {
  let [low, high] = [0, n + 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Counts further than eight deviations and a little from the mean weigh under 1e-12 together, and are left out. */
function binomialBetween(low: number, high: number, n: number, p: number): Distribution {
  const reach = 8 * Math.sqrt(n * p * (1 - p)) + 12;
  const from = Math.max(low, Math.floor(n * p - reach));
  const length = Math.max(0, Math.min(high, Math.ceil(n * p + reach)) - from + 1);
  return { from, mass: Array.from({ length }, (_, at) => binomialMass(from + at, n, p)) };
}

function convolve(a: Distribution, b: Distribution): Distribution {
  const mass = new Array<number>(a.mass.length + b.mass.length).fill(0);
  a.mass.forEach((first, i) => {
    b.mass.forEach((second, j) => {
      mass[i + j] = (mass[i + j] as number) + first * second;
    });
  });
  return { from: a.from + b.from, mass };
}
