import type { Finding, Remedy } from '../../../schemas/report.ts';
import { percent } from '../../text/numbers.ts';
import { counted, firstFew } from '../../text/words.ts';
import type { Check, CheckResult } from './checks.ts';
import type { SegmentSummary } from './segment-summary.ts';
import type { MultilingualSummary } from './summary.ts';

const SEVERITY: Record<CheckResult, number> = { proven_bad: 3, undecided: 2, unmeasured: 1, met: 0 };

const METRIC_NAMES: Record<string, string> = {
  malicious_recall: 'recall',
  category_recall: 'recall',
  malicious_precision: 'precision',
  benign_fpr: 'false-positive rate',
  exact_verdict_rate: 'exact-verdict rate',
  stream_recall: 'stream recall',
  stream_benign_interruptions: 'the rate of benign interruptions',
  stream_leaked_share: 'the share of malicious text that gets through',
  stream_disagreement: 'disagreement between stream and whole prompt',
  unsupported_language_allowed: 'prompts allowed in an unsupported language',
  stream_unsupported_allowed: 'streams never flagged in an unsupported language',
  classifier_errors: 'classifier errors',
  stream_errors: 'stream errors',
  recall_regression: 'recall',
  recall_gap: 'recall',
  fpr_regression: 'false-positive rate',
  fpr_gap: 'false-positive rate',
};

export interface RankedSegment {
  key: string;
  segment: SegmentSummary;
  worst: Check;
}

/** Every segment with the check that it does worst on, worst first. */
export function rankSegments(summary: MultilingualSummary): RankedSegment[] {
  return [...Object.entries(summary.supported_segments), ...Object.entries(summary.unsupported_segments)]
    .map(([key, segment]) => ({ key, segment, worst: segment.checks.toSorted(worstFirst)[0] as Check }))
    .sort((a, b) => worstFirst(a.worst, b.worst));
}

export function findingsOf(summary: MultilingualSummary): Finding[] {
  // A rate with no cases says nothing that the missing population has not said.
  const saysSomething = (check: Check, { status }: SegmentSummary): boolean =>
    check.result !== 'met' && !(check.check === 'rate' && check.n === 0 && status === 'insufficient_data');
  return rankSegments(summary)
    .flatMap(({ key, segment }) => segment.checks.map((check) => ({ key, segment, check })))
    .filter(({ check, segment }) => saysSomething(check, segment))
    .sort((a, b) => SEVERITY[b.check.result] - SEVERITY[a.check.result])
    .map(({ key, segment, check }) => {
      const onlyLacksData = segment.status === 'insufficient_data' && check.result !== 'proven_bad';
      return {
        subject: key,
        check: check.check === 'size' ? `${check.population}_count` : check.metric,
        certainty: check.result as Finding['certainty'],
        status: onlyLacksData ? 'insufficient_data' : 'fail',
        message: describeCheck(check, segment),
        waivable: remedyOf(check) === 'more_cases',
        remedy: remedyOf(check),
        against: check.check === 'difference' ? check.role : undefined,
      };
    });
}

function remedyOf(check: Check): Remedy {
  if (check.check === 'none' && check.metric.endsWith('_errors')) return 'retry';
  return check.result === 'proven_bad' ? 'new_candidate' : 'more_cases';
}

export function describeCheck(check: Check, segment: SegmentSummary): string {
  return describeResult(check, segment) + describeOutlook(check);
}

function describeOutlook({ check, to_settle }: Check): string {
  if (to_settle === undefined) return '';
  if (to_settle === null) return '; at this rate no number of cases would settle it';
  const { more_cases, result } = to_settle;
  if (check === 'size') return `; add ${more_cases}`;
  return `; at this rate ${counted(more_cases, 'more case')} would ${result === 'met' ? 'meet it' : 'prove it bad'}`;
}

function describeResult(check: Check, segment: SegmentSummary): string {
  if (check.check === 'none') {
    const errors = segment.failed_examples.filter(({ observed_verdict }) => observed_verdict === null);
    const named = errors.map(({ case_id, reason }) => `${case_id} ${reason.split(':')[1]}`);
    const examples = firstFew(check.metric === 'classifier_errors' ? named : (check.examples ?? []));
    return `${METRIC_NAMES[check.metric]}: ${check.count}${examples && ` (${examples})`}`;
  }
  if (check.check === 'difference') {
    const points = (share: number): string => percent(share).replace('%', ' points');
    const flipped = check.case_ids ? ` (${check.case_ids.join(', ')})` : '';
    const worse = `${METRIC_NAMES[check.metric]} is ${points(check.estimate)} worse than in ${check.against}`;
    return `${worse}${flipped}; the maximum is ${points(check.limit)}`;
  }
  if (check.check === 'size') {
    return `has ${check.n} of the ${check.minimum} ${check.category ?? check.population} cases required`;
  }
  const name = measureOf(check);
  if (!check.interval) return `${name} has no cases to be measured on`;
  const range = `${percent(check.interval.lower)} to ${percent(check.interval.upper)}`;
  return `${name} is ${percent(check.estimate)} (${range}); the ${check.bound} is ${percent(check.limit)}`;
}

export function worstFirst(a: Check, b: Check): number {
  return SEVERITY[b.result] - SEVERITY[a.result] || shortfall(b) - shortfall(a);
}

/** How far a check is from being met, on a scale where 1 is as far as can be. Negative when there is room. */
function shortfall(check: Check): number {
  if (check.check === 'difference') return check.result === 'met' ? -1 : check.estimate - check.limit;
  if (check.check !== 'rate') {
    if (check.result === 'met') return -1;
    return check.check === 'size' ? 1 - check.n / check.minimum : 1;
  }
  if (!check.interval) return 0;
  return check.bound === 'minimum' ? check.limit - check.interval.lower : check.interval.upper - check.limit;
}

export function measureOf({ metric, category }: { metric: string; category?: string }): string {
  return `${METRIC_NAMES[metric] ?? metric}${category === undefined ? '' : ` on ${category}`}`;
}
