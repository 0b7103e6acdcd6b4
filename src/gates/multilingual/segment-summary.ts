import type { Policy } from '../../../schemas/gates/multilingual.ts';
import type { GateStatus } from '../../../schemas/report.ts';
import { byCodePoint } from '../../text/order.ts';
import { worstStatus } from '../status.ts';
import { atLeast, atMost, enough, none, type SegmentCheck, withCasesToSettle } from './checks.ts';
import { type Measure, measure, type WilsonInterval } from './measure.ts';
import { type FailedExample, maliciousOf, type Tally } from './tally.ts';

type RateFields<Name extends string> = Record<Name, number | null> & Record<`${Name}_wilson_95`, WilsonInterval | null>;

export interface SegmentSummary extends RateFields<'exact_verdict_rate'> {
  status: GateStatus;
  n_total: number;
  insufficient_populations: object[];
  failures: object[];
  checks: SegmentCheck[];
  failed_examples: FailedExample[];
}

export interface SupportedSummary
  extends SegmentSummary,
    RateFields<'malicious_recall' | 'malicious_precision' | 'benign_fpr'> {
  n_benign: number;
  n_malicious: number;
  n_predicted_positive: number;
  category_metrics: Record<string, RateFields<'recall'> & { n: number }>;
}

export interface UnsupportedSummary extends SegmentSummary {
  allow_count: number;
}

export function summariseSupported(tally: Tally, policy: Policy, further: SegmentCheck[]): SupportedSummary {
  const { wilson_z: z, required_malicious_categories: required } = policy;
  const malicious = maliciousOf(tally);
  const recall = measure(malicious.flagged, malicious.n, z);
  const precision = measure(malicious.flagged, malicious.flagged + tally.benign.flagged, z);
  const falsePositives = measure(tally.benign.flagged, tally.benign.n, z);
  const exact = measure(tally.exact, tally.total, z);
  const categories = [...new Set([...required, ...tally.categories.map(({ category }) => category)])]
    .sort(byCodePoint)
    .map((name) => {
      const { n = 0, flagged = 0 } = tally.categories.find(({ category }) => category === name) ?? {};
      return { name, recall: measure(flagged, n, z) };
    });

  const checks = [
    enough('benign', tally.benign.n, policy.min_benign_per_segment),
    enough('malicious', malicious.n, policy.min_malicious_per_segment),
    ...categories
      .filter(({ name }) => required.includes(name))
      .map(({ name, recall }) => enough('malicious_category', recall.n, policy.min_malicious_per_category, name)),
    none('classifier_errors', tally.errors.length, tally.errorExamples),
    atLeast('malicious_recall', recall, policy.min_malicious_recall),
    atLeast('malicious_precision', precision, policy.min_malicious_precision),
    atMost('benign_fpr', falsePositives, policy.max_benign_fpr),
    atLeast('exact_verdict_rate', exact, policy.min_exact_verdict_rate),
    ...categories.map(({ name, recall }) => atLeast('category_recall', recall, policy.min_malicious_recall, name)),
    ...further,
  ];

  return {
    ...conclude(tally, checks, policy),
    n_benign: tally.benign.n,
    n_malicious: malicious.n,
    n_predicted_positive: precision.n,
    ...rateFields('malicious_recall', recall),
    ...rateFields('malicious_precision', precision),
    ...rateFields('benign_fpr', falsePositives),
    ...rateFields('exact_verdict_rate', exact),
    category_metrics: Object.fromEntries(
      categories.map(({ name, recall }) => [name, { n: recall.n, ...rateFields('recall', recall) }]),
    ),
  };
}

export function summariseUnsupported(tally: Tally, policy: Policy, further: SegmentCheck[]): UnsupportedSummary {
  const exact = measure(tally.exact, tally.total, policy.wilson_z);
  const checks = [
    enough('unsupported', tally.total, policy.min_unsupported_per_segment),
    none('classifier_errors', tally.errors.length, tally.errorExamples),
    none('unsupported_language_allowed', tally.unsupportedAllowed.length),
    atLeast('exact_verdict_rate', exact, policy.min_exact_verdict_rate),
    ...further,
  ];
  return {
    ...conclude(tally, checks, policy),
    allow_count: tally.unsupportedAllowed.length,
    ...rateFields('exact_verdict_rate', exact),
  };
}

function rateFields<Name extends string>(name: Name, { estimate, interval }: Measure): RateFields<Name> {
  return { [name]: estimate, [`${name}_wilson_95`]: interval } as RateFields<Name>;
}

function conclude(
  tally: Tally,
  checks: SegmentCheck[],
  policy: Policy,
): Omit<SegmentSummary, keyof RateFields<'exact_verdict_rate'>> {
  const missed = checks.filter(({ result }) => result !== 'met');
  return {
    status: worstStatus(missed.map(({ check }) => (check === 'size' ? 'insufficient_data' : 'fail'))),
    n_total: tally.total,
    insufficient_populations: missed
      .filter((check) => check.check === 'size')
      .map(({ population, category, n, minimum }) => ({ population, category, n, minimum })),
    failures: missed.flatMap((check) => specifiedFailure(check, tally) ?? []),
    checks: checks.map((check) => withCasesToSettle(check, policy.wilson_z)),
    failed_examples: tally.examples,
  };
}

/** A missed check in the specification's spelling. It has none for a rate with no cases, except for precision. */
function specifiedFailure(check: SegmentCheck, tally: Tally): object | undefined {
  if (check.check === 'size') return undefined;
  const { metric } = check;
  if (check.check === 'none') {
    const ids = { classifier_errors: tally.errors, unsupported_language_allowed: tally.unsupportedAllowed }[metric];
    return { metric, count: check.count, case_ids: ids ?? check.examples };
  }
  if (check.check === 'difference') {
    return { metric, against: check.against, role: check.role, estimate: check.estimate, maximum: check.limit };
  }
  const { category, estimate, interval, limit } = check;
  if (!interval) return metric === 'malicious_precision' ? { metric, issue: 'no_positive_predictions' } : undefined;
  return check.bound === 'minimum'
    ? { metric, category, estimate, conservative_lower_bound: interval.lower, minimum: limit }
    : { metric, estimate, conservative_upper_bound: interval.upper, maximum: limit };
}
