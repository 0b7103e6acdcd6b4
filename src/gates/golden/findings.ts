import type { Change, GoldenComparison, GoldenDrift } from '../../../schemas/gates/golden-report.ts';
import type { Finding, GateStatus, Remedy } from '../../../schemas/report.ts';
import { sumBy } from '../../lists.ts';
import { percent } from '../../text/numbers.ts';
import type { MeasuredDrift } from './drift.ts';
import type { Tally } from './sampling.ts';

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

export function unmeasured(subject: string, check: string, message: string, remedy: Remedy): Finding {
  return { subject, check, certainty: 'unmeasured', status: 'insufficient_data', message, waivable: false, remedy };
}

function provenBad(subject: string, check: string, message: string): Finding {
  return { subject, check, certainty: 'proven_bad', status: 'fail', message, waivable: false, remedy: 'new_candidate' };
}

/** Whatever makes a batch unfit to be counted. */
export function samplingFindings(tallies: Tally[], side: string): Finding[] {
  const unanswered = tallies
    .filter(({ errors }) => errors.length > 0)
    .map(({ id, errors, samples }): Finding => {
      const message = `${errors.length} of ${samples} ${side} samples have no answer (${errors[0]}).`;
      return { ...unmeasured(id, 'unanswered', message, 'retry'), status: 'fail' };
    });
  const cached = `The ${side} endpoint repeats whole replies, IDs and all. Turn its cache off: copies are not samples.`;
  return [
    ...capped(unanswered),
    ...(isCached(tallies) ? [unmeasured(WHOLE_SET, 'cached', cached, 'new_candidate')] : []),
  ];
}

export function unansweredTrial(side: string, error: string): Finding {
  const message = `None of the first ${side} samples has an answer (${error}), so no more were asked for.`;
  return { ...unmeasured(WHOLE_SET, 'unanswered', message, 'retry'), status: 'fail' };
}

export function criticalFindings(tallies: Tally[]): Finding[] {
  return capped(
    tallies
      .filter(({ critical }) => critical.length > 0)
      .map(({ id, critical, samples }) => {
        return provenBad(id, 'critical', `Critical ${critical[0]} failed in ${critical.length} of ${samples} samples.`);
      }),
  );
}

/** With no pass at all there is nothing to lose, which must not read as nothing lost. */
export function vacuousFindings(tallies: Tally[], comparisons: GoldenComparison[]): Finding[] {
  if (tallies.some(({ passes, errors }) => passes > 0 || errors.length > 0)) return [];
  const remedy = comparisons.some(({ reference_pass_rate }) => reference_pass_rate > 0) ? 'new_candidate' : 'publish';
  return [unmeasured(WHOLE_SET, 'no_passes', 'Not one sample passed. Check the assertions and the endpoint.', remedy)];
}

export function comparisonFindings(comparison: GoldenComparison, samples: number, margin: number): Finding[] {
  const against = nameOf(comparison);
  const segments = comparison.segments
    .filter(({ significant, drop }) => significant && drop > margin)
    .map((segment) => {
      const message = `${describe(segment, against)}, which is significant and past the margin of ${points(margin)}.`;
      return provenBad(segment.segment, 'segment', message);
    });
  const prompts = comparison.losses
    .filter(({ significant }) => significant)
    .map(({ id, passes, reference_passes }) => {
      const before = `${reference_passes} of ${comparison.reference_samples} in ${against}`;
      return provenBad(id, 'prompt', `${passes} of ${samples} samples passed, down from ${before}.`);
    });
  const found = [...wholeSetFindings(comparison, margin), ...capped(segments), ...capped(prompts)];
  return found.map((finding) => ({ ...finding, against: comparison.roles.includes('anchor') ? 'anchor' : 'promoted' }));
}

/** A renewal needs the same model, so any significant drift stops it. A release is stopped only past the limit. */
export function driftFindings({ drift, fault }: MeasuredDrift, isRenewal: boolean, from = 'baseline'): Finding[] {
  if (fault) return [unmeasured('drift', 'drift', `Drift could not be measured (${fault}).`, 'retry')];
  const limit = isRenewal ? 0 : drift?.max_distance;
  if (!drift?.significant || typeof limit !== 'number' || drift.distance <= limit) return [];
  const past = isRenewal ? '' : `, past the limit of ${limit}`;
  const against = from === 'anchor' ? 'anchor' : 'promoted';
  return [{ ...provenBad('drift', 'drift', `${describeDrift(drift, from)}${past}.`), against }];
}

export function describeDrift({ distance, p, most_moved }: GoldenDrift, from = 'baseline'): string {
  const moved = most_moved.slice(0, 3).map(({ id }) => id);
  return `The answers have drifted from the ${from}'s, most in ${moved.join(', ')}: distance ${distance}, p = ${p}`;
}

function nameOf({ roles, name, report }: GoldenComparison): string {
  return report && roles.includes('anchor') ? `the anchor (${name})` : name;
}

/** A difference of rates, in percentage points. */
export function points(difference: number): string {
  return `${Number((difference * 100).toFixed(2))} points`;
}

function wholeSetFindings(comparison: GoldenComparison, margin: number): Finding[] {
  if (comparison.upper_bound < margin) return [];
  const bound = `the drop may be up to ${points(comparison.upper_bound)}, and the margin is ${points(margin)}`;
  const change = describe(comparison, nameOf(comparison));
  if (comparison.significant) return [provenBad(WHOLE_SET, 'drop', `${change}, which is significant; ${bound}.`)];
  const remedy = `About ${comparison.samples_needed} samples a prompt on each side, or more prompts, would settle it.`;
  return [
    {
      ...unmeasured(WHOLE_SET, 'drop', `${change}; ${bound}. ${remedy}`, 'more_cases'),
      certainty: 'undecided',
      waivable: true,
    },
  ];
}

function describe({ pass_rate, reference_pass_rate }: Change, against: string): string {
  return `The pass rate is ${percent(pass_rate)}, against ${percent(reference_pass_rate)} in ${against}`;
}

function capped(findings: Finding[]): Finding[] {
  const next = findings[MOST_LISTED];
  if (!next) return findings;
  const message = `${findings.length - MOST_LISTED} more have the same fault (${next.check}).`;
  return [...findings.slice(0, MOST_LISTED), { ...next, subject: WHOLE_SET, message }];
}

/**
 * A cache gives one prompt the same reply ID again and again, and always with the same text. Servers that use one ID
 * for everything, or a few hundred random ones, do not look like that.
 */
function isCached(tallies: Tally[]): boolean {
  const total = (count: (tally: Tally) => number): number => sumBy(tallies, count);
  const ids = new Set(tallies.map(({ firstReplyId }) => firstReplyId));
  return (
    ids.size > Math.max(1, tallies.length / 2) &&
    total(({ repeats }) => repeats.other) === 0 &&
    total(({ repeats }) => repeats.same) > total(({ samples }) => samples) / 5
  );
}
