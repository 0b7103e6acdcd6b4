import type { GoldenSummary } from '../../../schemas/gates/golden-report.ts';
import type { Coded, Finding } from '../../../schemas/report.ts';
import { retryNotes } from '../retries.ts';
import type { Sampled } from './candidate.ts';
import type { GoldenNotes } from './codes.ts';
import { canCatchOnePrompt, type Reference } from './compare.ts';
import { driftFigures } from './findings.ts';
import type { GoldenRun } from './run.ts';

const MOST_SHORTFALLS = 10;
const MOST_NAMED = 5;

type GoldenNote = Coded<'code', GoldenNotes>;

/** What a reviewer should know even of a pass. */
export function notesOn(
  { settings, context, prompts: { entries } }: GoldenRun,
  references: readonly Reference[],
  { counts, budget, tallies }: Sampled,
  { drift, retried }: GoldenSummary,
  shortfalls: readonly Finding[],
): GoldenNote[] {
  const blind = references.some((reference) => {
    return !canCatchOnePrompt(entries.length, { reference: reference.samples, candidate: counts.samples }, budget);
  });
  const neverPass = entries
    .filter((_, at) => [counts, ...references].every(({ passes }) => passes[at] === 0))
    .map(({ id }) => id);
  const byWording = !settings.embeddings && entries.some(({ usesSimilar }) => usesSimilar);

  const notes = shortfalls.slice(0, MOST_SHORTFALLS).map((figures): GoldenNote => ({ code: 'shortfall', figures }));
  const failures = tallies
    .flat()
    .flatMap(({ failures, late }) => [...failures, ...Array(late).fill({ error: 'timeout' })]);
  if (failures[0]) notes.push({ code: 'failed_replies', figures: { ...failures[0], count: failures.length } });
  if (context.baselineRevoked) notes.push({ code: 'baseline_revoked', figures: {} });
  if (drift?.significant) notes.push({ code: 'drift', figures: driftFigures(drift, 'baseline') });
  if (settings.accept_unversioned) notes.push({ code: 'unversioned', figures: {} });
  if (blind) notes.push({ code: 'too_few_samples', figures: {} });
  if (neverPass.length > 0) {
    notes.push({ code: 'never_pass', figures: { prompts: neverPass.slice(0, MOST_NAMED), count: neverPass.length } });
  }
  if (byWording) notes.push({ code: 'similar_by_wording', figures: {} });
  return [...notes, ...retryNotes(retried)];
}
