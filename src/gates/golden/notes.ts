import type { GoldenDrift } from '../../../schemas/gates/golden-report.ts';
import type { Finding } from '../../../schemas/report.ts';
import { firstFew } from '../../text/words.ts';
import { canCatchOnePrompt, type Reference } from './compare.ts';
import { describeDrift } from './findings.ts';
import type { Judgement } from './looks.ts';
import type { Measuring } from './measuring.ts';

/** Opens a note on a fault that would have failed a release, but does not stop a capture. */
export const SHORTFALL = 'Production falls short in';

/** What a reviewer should know even of a pass. */
export function notesOn(
  { settings, context, prompts: { entries } }: Measuring,
  references: readonly Reference[],
  { counts, budget }: Judgement,
  drift: GoldenDrift | null,
  remarks: readonly Finding[],
): string[] {
  const blind = references.some((reference) => {
    return !canCatchOnePrompt(entries.length, { reference: reference.samples, candidate: counts.samples }, budget);
  });
  const neverPass = entries
    .filter((_, at) => [counts, ...references].every(({ passes }) => passes[at] === 0))
    .map(({ id }) => id);
  const byWording = !settings.embeddings && entries.some(({ usesSimilar }) => usesSimilar);
  return [
    ...remarks.map(({ subject, message }) => `${SHORTFALL} ${subject}: ${message}`),
    context.baselineRevoked && 'The baseline was revoked, so the candidate was held against the anchor alone.',
    drift?.significant && `${describeDrift(drift)}.`,
    settings.accept_unversioned &&
      'The suite accepts replies that name no version, so nothing shows which model answered.',
    blind && 'With so few samples, one prompt that breaks entirely would not be significant.',
    neverPass.length > 0 && `These prompts never pass, so they can show no loss: ${firstFew(neverPass)}.`,
    byWording && 'With no embeddings endpoint, `similar` compares wording, not meaning.',
  ].filter((note) => typeof note === 'string');
}
