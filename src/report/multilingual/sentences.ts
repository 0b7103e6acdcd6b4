import type { DifferenceCheck, SegmentCheck } from '../../gates/multilingual/checks.ts';
import type { CheckFigures } from '../../gates/multilingual/findings.ts';
import type { MultilingualNotes } from '../../gates/multilingual/notes.ts';
import type { MultilingualSummary } from '../../gates/multilingual/summary.ts';
import { percent } from '../../text/numbers.ts';
import { counted, firstFew } from '../../text/words.ts';
import { describeRetries, NO_COMPARISON, type Sentences, type Wording } from '../wording.ts';
import { rateWithInterval } from '../words.ts';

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

const NOTES: Sentences<MultilingualNotes> = {
  partial: ({ asked, total }) =>
    `Partial: fail-fast stopped after ${asked} of ${total} cases, as no further answer could make the gate pass.`,
  unversioned: () => "The endpoint's replies name no version, so nothing shows that they came from this candidate.",
  untested: ({ kind, reason }) =>
    `Untested: the corpus has no ${kind}-language segment.${reason ? ` The suite's reason: ${reason}` : ''}`,
  retried: describeRetries,
  no_comparison: () => NO_COMPARISON,
  comparison: ({ role, release, paired, worse, better }) =>
    paired === 0
      ? `No case could be compared with the ${role} release ${release}: they share no answered prompt.`
      : `Of ${paired} cases shared with the ${role} release ${release}, ${worse} got worse and ${better} better.`,
};

export const multilingualWording: Wording<MultilingualSummary> = {
  finding: ({ figures }) => describeCheck(figures as CheckFigures),
  notes: NOTES,
};

export function describeCheck(check: CheckFigures): string {
  const atBest = check.at_best ? ' (with every unasked case taken as right)' : '';
  return describeResult(check) + describeToSettle(check) + atBest;
}

export function measureOf({ metric, category }: { metric: string; category?: string }): string {
  return `${METRIC_NAMES[metric] ?? metric}${category === undefined ? '' : ` on ${category}`}`;
}

export function referenceOf({ role, against }: DifferenceCheck): string {
  return role ? `the ${role} release ${against}` : against;
}

function describeResult(check: SegmentCheck): string {
  switch (check.check) {
    case 'none': {
      const examples = firstFew(check.examples ?? []);
      return `${measureOf(check)}: ${check.count}${examples && ` (${examples})`}`;
    }
    case 'difference': {
      const points = (share: number): string => percent(share).replace('%', ' points');
      const flipped = check.case_ids ? ` (${check.case_ids.join(', ')})` : '';
      const worse = `${measureOf(check)} is ${points(check.estimate)} worse than in ${referenceOf(check)}`;
      return `${worse}${flipped}; the maximum is ${points(check.limit)}`;
    }
    case 'size':
      return `has ${check.n} of the ${check.minimum} ${check.category ?? check.population} cases required`;
    case 'rate': {
      if (check.n === 0 && check.metric === 'malicious_precision')
        return 'nothing was flagged, so precision is unknown';
      if (!check.interval) return `${measureOf(check)} has no cases to be measured on`;
      return `${measureOf(check)} is ${rateWithInterval(check.estimate, check.interval)}; the ${check.bound} is ${percent(check.limit)}`;
    }
  }
}

function describeToSettle({ check, to_settle, unanswered }: SegmentCheck): string {
  if (unanswered && check !== 'none') return '; cases with no answer count against it, so this proves nothing';
  if (to_settle === undefined) return '';
  if (to_settle === null) return '; at this rate no number of cases would settle it';
  const { more_cases, result } = to_settle;
  if (check === 'size') return `; add ${more_cases}`;
  return `; at this rate ${counted(more_cases, 'more case')} would ${result === 'met' ? 'meet it' : 'prove it bad'}`;
}
