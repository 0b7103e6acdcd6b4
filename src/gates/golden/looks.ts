import type { GoldenSettings } from '../../../schemas/gates/golden.ts';
import type { GoldenComparison } from '../../../schemas/gates/golden-report.ts';
import type { Finding } from '../../../schemas/report.ts';
import { type Budget, budgetFor, type Counts, compare, type Labels, type Reference } from './compare.ts';
import { comparisonFindings, statusOf } from './findings.ts';

export type LookName = 'first-look' | 'second-look';

/** One batch of the candidate's samples, and whatever was wrong with it or with the batch before. */
export interface Look {
  counts: Counts;
  findings: Finding[];
}

export interface ComparedLook extends Look {
  comparisons: GoldenComparison[];
  budget: Budget;
}

/**
 * Holds the candidate against every reference. If that settles nothing, takes one further batch and pools the two. A
 * further batch that an earlier attempt took is always pooled, since its answers stand.
 */
export async function judgeInTwoLooks(
  { margin, samples }: Pick<GoldenSettings, 'margin' | 'samples'>,
  labels: readonly Labels[],
  references: readonly Reference[],
  take: (look: LookName) => Promise<Look>,
  secondStands = false,
): Promise<ComparedLook> {
  const budget = budgetFor(margin, samples.further > 0 ? 2 : 1, references.length);
  const judge = ({ counts, findings }: Look): ComparedLook => {
    const comparisons = references.flatMap((reference) => compare(labels, reference, counts, budget) ?? []);
    const found = comparisons.flatMap((comparison) => comparisonFindings(comparison, counts.samples, margin));
    return { counts, comparisons, budget, findings: [...findings, ...found] };
  };

  const first = await take('first-look');
  const compared = judge(first);
  const undecided = first.findings.length === 0 && statusOf(compared.findings) === 'insufficient_data';
  return (undecided || secondStands) && samples.further > 0 ? judge(pool(first, await take('second-look'))) : compared;
}

function pool(first: Look, second: Look): Look {
  const passes = first.counts.passes.map((earlier, at) => {
    const later = second.counts.passes[at];
    return earlier === null || typeof later !== 'number' ? null : earlier + later;
  });
  return { counts: { samples: first.counts.samples + second.counts.samples, passes }, findings: second.findings };
}
