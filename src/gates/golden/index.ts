import type { GoldenSettings } from '../../../schemas/gates/golden.ts';
import type { GoldenSummary } from '../../../schemas/gates/golden-report.ts';
import type { Finding, Report } from '../../../schemas/report.ts';
import { demand } from '../../problem.ts';
import { chatRound, modelFor } from '../../protocols/chat/round.ts';
import type { Gate, GateContext } from '../gate.ts';
import { sampleCandidate, showsCriticalFailure, versionFindings } from './candidate.ts';
import { measureDrift } from './drift.ts';
import { coverEarlierSamples } from './earlier.ts';
import { driftFindings, isOfSampling, statusOf, vacuousFindings, worstFirst } from './findings.ts';
import { notesOn } from './notes.ts';
import { openPrompts } from './prompts.ts';
import { PURPOSES } from './purposes.ts';
import { findReferences, limitsDrift } from './references.ts';
import { compileRegex } from './regex.ts';
import { keepResults } from './results.ts';
import { wireFormOf } from './sampling.ts';
import { summarise } from './summary.ts';

/** A model that samples must pass its golden prompts as often as its baseline and its anchor did. */
export const goldenGate: Gate<GoldenSettings, GoldenSummary> = {
  algorithm: 2,
  evaluate,
  casesFile: 'prompts',
  measures: ['candidate'],
  identifiedBy: 'version',
  // The samples that a release passed on are biased upward.
  comparedWith: 'baseline',
  caveats: ({ accept_unversioned }) => (accept_unversioned ? [{ code: 'unversioned' }] : []),
  // Replies that were stored before the version moved would name none, and so be asked again.
  requestForm: (settings, algorithm) => [
    settings.model,
    ...wireFormOf(settings, algorithm),
    ...(settings.version ? [settings.version] : []),
  ],
  replyForm: ({ accept_unversioned }) => [accept_unversioned],
  versionProbe(settings, version) {
    const model = modelFor(settings, version);
    return settings.accept_unversioned ? undefined : chatRound(settings, { endpoint: 'production', model, version });
  },
  resultsHoldText: true,
  hasCriticalAssertions: true,
};

async function evaluate(settings: GoldenSettings, context: GateContext): Promise<Report<GoldenSummary>> {
  checkSettings(settings);
  const purpose = PURPOSES[context.purpose];
  const run = await coverEarlierSamples({ settings, context, purpose, prompts: await openPrompts(settings, context) });
  const blocks = (finding: Finding): boolean => purpose.isJudged || isOfSampling(finding);

  const { references, faults } = await findReferences(run);
  if (faults.length === 0) faults.push(...(await versionFindings(run)));
  if (faults.some(blocks)) {
    const status = statusOf(faults);
    return {
      status,
      findings: faults,
      notes: [],
      summary: summarise(run, status, null, null),
      results: [],
      derived: [],
    };
  }

  const sampled = await sampleCandidate(run, references);
  const measured = await measureDrift(run, sampled);
  const fromAnchor = limitsDrift(run) && (await measureDrift(run, sampled, 'anchor'));
  const found = worstFirst([
    ...sampled.findings,
    ...vacuousFindings(sampled.tallies.flat(), sampled.comparisons),
    ...driftFindings(measured, purpose),
    ...(fromAnchor ? driftFindings(fromAnchor, purpose, 'anchor') : []),
  ]);
  const findings = found.filter(blocks);
  const shortfalls = found.filter((finding) => !blocks(finding) && finding.status === 'fail');
  const status = statusOf(findings);
  const summary = summarise(run, status, sampled, measured.drift);
  return {
    status,
    findings,
    notes: notesOn(run, references, sampled, summary, shortfalls),
    summary,
    results: await keepResults(run, sampled.samplesOf, references, measured.byPrompt),
    derived: [],
    failed_critical: showsCriticalFailure(sampled) || undefined,
  };
}

/** What the schema cannot say. */
export function checkSettings({ embeddings, endpoints, drift }: GoldenSettings): void {
  demand(!embeddings === !endpoints.embeddings, 'embeddings need both `embeddings.model` and `endpoints.embeddings`');
  compileRegex(drift.refusal_pattern);
}
