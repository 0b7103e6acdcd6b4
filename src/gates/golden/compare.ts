import type { Digest } from '../../../schemas/common.ts';
import type { Change, GoldenComparison, PromptLoss } from '../../../schemas/gates/golden-report.ts';
import { groupBy } from '../../lists.ts';
import { holm } from '../../stats/holm.ts';
import { round } from '../../stats/rounding.ts';
import { estimateDrop, samplesToSettle, upperBound } from './statistics/drop.ts';
import { chanceOfSoFewPasses, type PassCounts, type SampleSizes } from './statistics/exact-test.ts';

/** Passing samples by prompt, in the order of the prompt set. Null where a sample went unanswered. */
export interface Counts {
  samples: number;
  passes: (number | null)[];
}

/** What the candidate is held against. */
export interface Reference extends Counts {
  roles: GoldenComparison['roles'];
  name: string;
  report: Digest | null;
}

export interface Labels {
  id: string;
  segment: string | null;
}

/** The error that one look at one reference may spend. */
export interface Budget {
  margin: number;
  z: number;
  alarms: { set: number; segments: number; prompts: number };
}

type LabelledPair = Labels & PassCounts;

const Z = { 1: 1.6448536269514722, 2: 1.959963984540054 };
const LOSSES_LISTED = 10;

/**
 * An unchanged model may fail 1% of the time, and a drop as large as the margin may pass 5% of the time.
 * Each look gets an equal share of both. Any reference can raise a false alarm, so they share the 1% too;
 * a pass needs every reference, so each keeps the whole 5%.
 */
export function budgetFor(margin: number, looks: 1 | 2, references: number): Budget {
  const shares = looks * references;
  return { margin, z: Z[looks], alarms: { set: 0.005 / shares, segments: 0.002 / shares, prompts: 0.003 / shares } };
}

/** Null when no prompt was fully answered on both sides. */
export function compare(
  labels: readonly Labels[],
  reference: Reference,
  candidate: Counts,
  { margin, z, alarms }: Budget,
): GoldenComparison | null {
  const pairs = pairUp(labels, reference, candidate);
  if (pairs.length === 0) return null;
  const sizes = { reference: reference.samples, candidate: candidate.samples };
  const [whole] = markSignificant([measure(pairs, sizes, z)], alarms.set) as [Change];
  const settled = whole.significant || whole.upper_bound < margin;
  const rule = { margin, z, alpha: alarms.set };
  const segments = bySegment(pairs).map(([segment, members]) => ({ segment, ...measure(members, sizes, z) }));
  return {
    roles: reference.roles,
    name: reference.name,
    report: reference.report,
    reference_samples: reference.samples,
    ...whole,
    samples_needed: settled ? null : samplesToSettle(estimateDrop(pairs, sizes), candidate.samples, rule),
    segments: markSignificant(segments, alarms.segments).sort((a, b) => b.drop - a.drop),
    losses: lossesOf(pairs, sizes, alarms.prompts),
  };
}

/** Whether a single prompt that goes from always right to always wrong would be significant. */
export function canCatchOnePrompt(prompts: number, sizes: SampleSizes, budget: Budget): boolean {
  return chanceOfSoFewPasses([{ reference: sizes.reference, candidate: 0 }], sizes) <= budget.alarms.prompts / prompts;
}

function pairUp(labels: readonly Labels[], before: Counts, after: Counts): LabelledPair[] {
  return labels.flatMap(({ id, segment }, at) => {
    const [reference, candidate] = [before.passes[at], after.passes[at]];
    return typeof reference === 'number' && typeof candidate === 'number' ? { id, segment, reference, candidate } : [];
  });
}

function bySegment(pairs: LabelledPair[]): [string, PassCounts[]][] {
  const labelled = pairs.filter(({ segment }) => segment !== null);
  return [...groupBy(labelled, ({ segment }) => segment as string)];
}

function measure(pairs: readonly PassCounts[], sizes: SampleSizes, z: number): Omit<Change, 'significant'> {
  const estimate = estimateDrop(pairs, sizes);
  return {
    prompts: pairs.length,
    reference_pass_rate: round(estimate.rates.reference, 6),
    pass_rate: round(estimate.rates.candidate, 6),
    drop: round(estimate.drop, 6),
    upper_bound: round(upperBound(estimate, sizes, z), 6),
    p: chanceOfSoFewPasses(pairs, sizes),
  };
}

function lossesOf(pairs: LabelledPair[], sizes: SampleSizes, alpha: number): PromptLoss[] {
  const tested = pairs.map((pair) => {
    return {
      id: pair.id,
      reference_passes: pair.reference,
      passes: pair.candidate,
      p: chanceOfSoFewPasses([pair], sizes),
    };
  });
  return markSignificant(tested, alpha)
    .filter(({ reference_passes, passes }) => passes * sizes.reference < reference_passes * sizes.candidate)
    .sort((a, b) => a.p - b.p)
    .filter(({ significant }, rank) => significant || rank < LOSSES_LISTED);
}

function markSignificant<Test extends { p: number }>(
  tests: Test[],
  alpha: number,
): (Test & { significant: boolean })[] {
  const significant = new Set(holm(tests, alpha));
  return tests.map((test) => ({ ...test, significant: significant.has(test) }));
}
