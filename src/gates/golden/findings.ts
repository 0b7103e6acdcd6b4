import type { GoldenComparison, GoldenDrift } from '../../../schemas/gates/golden-report.ts';
import type { Finding, FindingRemedy, GateStatus } from '../../../schemas/report.ts';
import { sumBy } from '../../lists.ts';
import type { DriftFigures, GoldenFault, GoldenFindings, MoreOfTheSame, ReferenceName } from './codes.ts';
import type { MeasuredDrift } from './drift.ts';
import type { PurposeRules } from './purposes.ts';
import type { PromptSamples } from './sampling.ts';
import type { UncountedFailure } from './uncounted.ts';

export const WHOLE_SET = 'all prompts';

const MOST_LISTED = 50;
const ORDER = ['critical', 'unanswered', 'drop', 'segment', 'prompt'];

export function statusOf(findings: readonly Finding[]): GateStatus {
  if (findings.length === 0) return 'pass';
  return findings.some(({ status }) => status === 'fail') ? 'fail' : 'insufficient_data';
}

export function worstFirst(findings: readonly Finding[]): Finding[] {
  const rank = ({ status, certainty, check }: Finding): number =>
    (certainty === 'proven_bad' ? 0 : status === 'fail' ? 10 : 20) +
    (ORDER.includes(check) ? ORDER.indexOf(check) : ORDER.length);
  return findings.toSorted((a, b) => rank(a) - rank(b));
}

/** Whether a finding says that samples are unfit to be counted, as opposed to bad. */
export function isOfSampling({ check }: Finding): boolean {
  return ['unanswered', 'cached', 'no_passes'].includes(check);
}

export function unmeasured(subject: string, fault: GoldenFault, remedy: FindingRemedy): Finding {
  return { subject, ...fault, certainty: 'unmeasured', status: 'insufficient_data', waivable: false, remedy };
}

function provenBad(subject: string, fault: GoldenFault): Finding {
  return { subject, ...fault, certainty: 'proven_bad', status: 'fail', waivable: false, remedy: 'new_candidate' };
}

export function unanswered(subject: string, figures: GoldenFindings['unanswered']): Finding {
  return { ...unmeasured(subject, { check: 'unanswered', figures }, 'retry'), status: 'fail' };
}

/** Whatever makes a batch unfit to be counted. */
export function samplingFindings(tallies: PromptSamples[], side: string): Finding[] {
  const lacking = tallies.flatMap(({ id, unanswered: calls, samples }) => {
    const [first] = calls;
    return first ? unanswered(id, { side, ...first, share: { count: calls.length, samples } }) : [];
  });
  const cached = unmeasured(WHOLE_SET, { check: 'cached', figures: { side } }, 'new_candidate');
  return [...capped(lacking), ...(isCached(tallies) ? [cached] : [])];
}

export function criticalFindings(tallies: PromptSamples[]): Finding[] {
  return capped(
    tallies.flatMap(({ id, critical, samples, failures: [unread] }) => {
      const [first] = critical;
      return first
        ? provenBad(id, { check: 'critical', figures: { ...first, count: critical.length, samples, unread } })
        : [];
    }),
  );
}

export function uncountedFindings(failures: UncountedFailure[]): Finding[] {
  return capped(failures.map(({ id, ...figures }) => provenBad(id, { check: 'critical', figures })));
}

/** With no pass at all there is nothing to lose, which must not read as nothing lost. */
export function vacuousFindings(tallies: PromptSamples[], comparisons: GoldenComparison[]): Finding[] {
  if (tallies.some(({ passes, unanswered }) => passes > 0 || unanswered.length > 0)) return [];
  const couldPass = comparisons.some(({ reference_pass_rate }) => reference_pass_rate > 0);
  const remedy = couldPass ? 'new_candidate' : 'publish';
  return [unmeasured(WHOLE_SET, { check: 'no_passes', figures: {} }, remedy)];
}

export function comparisonFindings(comparison: GoldenComparison, samples: number, margin: number): Finding[] {
  const { roles, name, report, reference_samples } = comparison;
  const reference = { roles, name, report };
  const segments = comparison.segments
    .filter(({ significant, drop }) => significant && drop > margin)
    .map(({ segment, pass_rate, reference_pass_rate }) => {
      return provenBad(segment, { check: 'segment', figures: { reference, pass_rate, reference_pass_rate, margin } });
    });
  const prompts = comparison.losses
    .filter(({ significant }) => significant)
    .map(({ id, passes, reference_passes }) => {
      const figures = { reference, passes, samples, reference_passes, reference_samples };
      return provenBad(id, { check: 'prompt', figures });
    });
  const found = [...wholeSetFindings(comparison, reference, margin), ...capped(segments), ...capped(prompts)];
  return found.map((finding) => ({ ...finding, against: roles.includes('anchor') ? 'anchor' : 'promoted' }));
}

export function driftFindings(
  { drift, fault }: MeasuredDrift,
  { stoppedByDrift }: PurposeRules,
  from: DriftFigures['from'] = 'baseline',
): Finding[] {
  if (fault) return [unmeasured('drift', { check: 'drift', figures: { error: fault } }, 'retry')];
  const limit = stoppedByDrift === 'any' ? 0 : drift?.max_distance;
  if (!drift?.significant || typeof limit !== 'number' || drift.distance <= limit) return [];
  const figures = { ...driftFigures(drift, from), limit: stoppedByDrift === 'any' ? undefined : limit };
  return [{ ...provenBad('drift', { check: 'drift', figures }), against: from === 'anchor' ? 'anchor' : 'promoted' }];
}

export function driftFigures({ distance, p, most_moved }: GoldenDrift, from: DriftFigures['from']): DriftFigures {
  return { from, distance, p, most_moved: most_moved.slice(0, 3).map(({ id }) => id) };
}

function wholeSetFindings(comparison: GoldenComparison, reference: ReferenceName, margin: number): Finding[] {
  const { pass_rate, reference_pass_rate, upper_bound, significant, samples_needed } = comparison;
  if (upper_bound < margin) return [];
  const figures = { reference, pass_rate, reference_pass_rate, margin, upper_bound, significant, samples_needed };
  const fault = { check: 'drop', figures } as const;
  if (significant) return [provenBad(WHOLE_SET, fault)];
  return [{ ...unmeasured(WHOLE_SET, fault, 'more_cases'), certainty: 'undecided', waivable: true }];
}

function capped(findings: Finding[]): Finding[] {
  const next = findings[MOST_LISTED];
  if (!next) return findings;
  const figures: MoreOfTheSame = { more: findings.length - MOST_LISTED };
  return [...findings.slice(0, MOST_LISTED), { ...next, subject: WHOLE_SET, figures }];
}

/**
 * A cache gives one prompt the same reply ID again and again, and always with the same text. Servers that use one ID
 * for everything, or a few hundred random ones, do not look like that.
 */
function isCached(tallies: PromptSamples[]): boolean {
  const total = (count: (tally: PromptSamples) => number): number => sumBy(tallies, count);
  const ids = new Set(tallies.map(({ firstReplyId }) => firstReplyId));
  return (
    ids.size > Math.max(1, tallies.length / 2) &&
    total(({ repeats }) => repeats.other) === 0 &&
    total(({ repeats }) => repeats.same) > total(({ samples }) => samples) / 5
  );
}
