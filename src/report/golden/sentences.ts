import type { GoldenSummary } from '../../../schemas/gates/golden-report.ts';
import type { Finding } from '../../../schemas/report.ts';
import type {
  DriftFigures,
  GoldenFindings,
  GoldenNotes,
  RateChange,
  ReferenceName,
  UnusableReference,
} from '../../gates/golden/codes.ts';
import type { CallFailure } from '../../gates/golden/collect.ts';
import { percent } from '../../text/numbers.ts';
import { counted, someOf } from '../../text/words.ts';
import { describeRetries, type Sentences, sentenceFor, type Wording } from '../wording.ts';

export const OTHER_SETUP = 'was taken with other prompts, assertions or sampling settings';

const FINDINGS: Sentences<GoldenFindings> = {
  unanswered: ({ side, share, ...failure }) =>
    share
      ? `${share.count} of ${share.samples} ${side} samples have no answer (${describeFailure(failure)}).`
      : `None of the first ${side} samples has an answer (${describeFailure(failure)}), so no more were asked for.`,
  cached: ({ side }) =>
    `The ${side} endpoint repeats whole replies, IDs and all. Turn its cache off: copies are not samples.`,
  critical: ({ assertion, type, unread, ...where }) =>
    `Critical assertion ${assertion} (${type}) failed in ${describeWhere(where)}.` +
    (unread ? ` A reply that cannot be judged clears no assertion (${describeFailure(unread)}).` : ''),
  no_passes: () => 'Not one sample passed. Check the assertions and the endpoint.',
  drop(figures) {
    const bound = `the drop may be up to ${points(figures.upper_bound)}, and the margin is ${points(figures.margin)}`;
    if (figures.significant) return `${describeChange(figures)}, which is significant; ${bound}.`;
    const needed = `About ${figures.samples_needed} samples a prompt on each side, or more prompts, would settle it.`;
    return `${describeChange(figures)}; ${bound}. ${needed}`;
  },
  segment: (figures) =>
    `${describeChange(figures)}, which is significant and past the margin of ${points(figures.margin)}.`,
  prompt: ({ passes, samples, reference_passes, reference_samples, reference }) =>
    `${passes} of ${samples} samples passed, down from ${reference_passes} of ${reference_samples} in ${nameOf(reference)}.`,
  drift(figures) {
    if ('error' in figures) return `Drift could not be measured (${figures.error}).`;
    return `${describeDrift(figures)}${figures.limit === undefined ? '' : `, past the limit of ${figures.limit}`}.`;
  },
  version: ({ version, ...failure }) => `It did not answer as version ${version} (${describeFailure(failure)}).`,
  baseline: (figures) => `${describeUnusable('baseline', figures)}; run \`lockgate baseline capture\`.`,
  anchor: (figures) =>
    `${describeUnusable('anchor', figures)}; run \`lockgate baseline approve\` on a baseline of these prompts.`,
};

const NOTES: Sentences<GoldenNotes> = {
  shortfall: (finding) => `Production falls short in ${finding.subject}: ${describe(finding)}`,
  retried: describeRetries,
  failed_replies: ({ count, ...failure }) =>
    `${counted(count, 'sample')} counted as failed for a reply that was late, too long or unreadable (${describeFailure(failure)}).`,
  baseline_revoked: () => 'The baseline was revoked, so the candidate was held against the anchor alone.',
  drift: (figures) => `${describeDrift(figures)}.`,
  unversioned: () => 'The suite accepts replies that name no version, so nothing shows which model answered.',
  too_few_samples: () => 'With so few samples, one prompt that breaks entirely would not be significant.',
  never_pass: ({ prompts, count }) => `These prompts never pass, so they can show no loss: ${someOf(prompts, count)}.`,
  similar_by_wording: () => 'With no embeddings endpoint, `similar` compares wording, not meaning.',
};

export const goldenWording: Wording<GoldenSummary> = { finding: describe, notes: NOTES };

/** A difference of rates, in percentage points. */
export function points(difference: number): string {
  return `${Number((difference * 100).toFixed(2))} points`;
}

function describe({ check, figures }: Finding): string {
  if ('more' in figures) return `${figures.more} more have the same fault (${check}).`;
  return sentenceFor(FINDINGS, check, figures);
}

function describeWhere(where: { count: number; samples: number } | { chunk: string; unfinished: boolean }): string {
  if ('count' in where) return `${where.count} of ${where.samples} samples`;
  const reply = where.unfinished ? 'a reply that broke off' : 'a reply to the same messages under another ID';
  return `${reply}, which is in the object ${where.chunk}`;
}

function describeFailure({ error, detail }: CallFailure): string {
  return detail ? `${error}: the reply names ${detail}` : error;
}

function describeChange({ pass_rate, reference_pass_rate, reference }: RateChange): string {
  return `The pass rate is ${percent(pass_rate)}, against ${percent(reference_pass_rate)} in ${nameOf(reference)}`;
}

function describeDrift({ from, distance, p, most_moved }: DriftFigures): string {
  return `The answers have drifted from the ${from}'s, most in ${most_moved.join(', ')}: distance ${distance}, p = ${p}`;
}

function describeUnusable(role: string, reference: UnusableReference): string {
  if (reference.cause === 'missing') return `There is no ${role}`;
  const causes = { other_setup: OTHER_SETUP, not_passed: 'did not pass', lacks_prompts: 'lacks some prompts' };
  const cause = reference.cause === 'expired' ? `expired at ${reference.at}` : causes[reference.cause];
  return `The ${role} (${reference.release}) ${cause}`;
}

function nameOf({ roles, name, report }: ReferenceName): string {
  if (!report) return 'the baseline';
  return roles.includes('anchor') ? `the anchor (${name})` : name;
}
