import * as z from 'zod';
import type { Digest } from '../../../schemas/common.ts';
import type { GoldenSettings } from '../../../schemas/gates/golden.ts';
import { GoldenSummary, PromptResult } from '../../../schemas/gates/golden-report.ts';
import type { Finding, Report } from '../../../schemas/report.ts';
import { fingerprint } from '../../evidence/digest.ts';
import { validate } from '../../problem.ts';
import { hasPassed, later } from '../../time.ts';
import type { Comparison } from '../gate.ts';
import { loadReport, readStored } from '../reports.ts';
import type { UnusableReference } from './codes.ts';
import type { Reference } from './compare.ts';
import { samplingFindings, unanswered, unmeasured, WHOLE_SET } from './findings.ts';
import type { GoldenRun } from './run.ts';
import { batchOf, countsOf, isAnswered, storedSamples, takeSamples, takeTrial } from './sampling.ts';

/** What the candidate can be held against, and why anything else is missing. */
interface References {
  references: Reference[];
  faults: Finding[];
}

const REMEDIES = { baseline: 'capture_baseline', anchor: 'approve_baseline' } as const;

/** Names all that must be equal on both sides for pass counts to be comparable. */
export function setupOf({ files, format, sampling, embeddings }: GoldenSettings): Digest {
  return fingerprint([files.prompts, format, sampling, embeddings]);
}

/** A limit on drift holds against the anchor too, or each new baseline would move it. */
export function limitsDrift({ settings, purpose }: GoldenRun): boolean {
  return purpose.stoppedByDrift === 'past_limit' && settings.drift.max_distance !== undefined;
}

/** Also stores their samples, which drift is measured from. */
export async function findReferences(run: GoldenRun): Promise<References> {
  if (run.settings.live_baseline) return sampleProduction(run, run.settings.live_baseline);
  const found: References = { references: [], faults: [] };
  const roles = run.context.baselineRevoked ? (['anchor'] as const) : (['baseline', 'anchor'] as const);
  for (const role of roles) {
    const outcome = await run.context.step(`load-${role}`, () => loadPinned(run, role));
    if ('cause' in outcome) {
      found.faults.push(unmeasured(role, { check: role, figures: outcome }, REMEDIES[role]));
      continue;
    }
    const same = found.references.find(({ report }) => report === outcome.report);
    if (same) same.roles = [...same.roles, role];
    else found.references.push({ ...outcome });
  }
  return found;
}

async function sampleProduction(
  run: GoldenRun,
  { model, version }: NonNullable<GoldenSettings['live_baseline']>,
): Promise<References> {
  const count = run.settings.samples.baseline;
  const batch = { name: 'baseline', endpoint: 'production', model, version, first: 0, count } as const;
  const faults: Finding[] = [];
  for (const side of [batch, batchOf(run, 'first-look')]) {
    const failure = await takeTrial(run, side);
    if (failure) faults.push(unanswered(WHOLE_SET, { side: side === batch ? 'baseline' : 'candidate', ...failure }));
  }
  if (faults.length > 0) return { references: [], faults };

  const tallies = await takeSamples(run, batch);
  return {
    references: [{ roles: ['baseline'], name: model, report: null, ...countsOf(tallies) }],
    faults: samplingFindings(tallies, 'baseline'),
  };
}

/** The reference, or why there is none. */
async function loadPinned(run: GoldenRun, role: 'baseline' | 'anchor'): Promise<Reference | UnusableReference> {
  const { context, prompts } = run;
  const pinned = context.comparisons.find((each) => each.role === (role === 'baseline' ? 'promoted' : 'anchor'));
  if (!pinned) return { cause: 'missing' };
  const report = await loadReport(context.objects, pinned.report, GoldenSummary);
  const fault = faultOf(run, pinned, report);
  if (fault) return fault;

  // Or a baseline could be weakened by taking it under a shorter timeout.
  const forgivesLate = (report.summary.timeout ?? run.settings.timeout) !== run.settings.timeout;
  const passesIn = ({ passes, samples }: PromptResult): number =>
    forgivesLate ? samples.filter((sample) => isAnswered(sample) && sample.failed.length === 0).length : passes;
  const passes = new Map<string, number>();
  for (const page of report.results) {
    const counts = await context.step(`load-${role}-${page}`, async () => {
      const results = validate(z.array(PromptResult), await readStored(context.objects, page), `the results ${page}`);
      if (role === 'baseline' || limitsDrift(run))
        for (const { id, samples } of results) storedSamples(run, role).set(id, samples);
      return results.map((result): [string, number] => [result.id, passesIn(result)]);
    });
    for (const [id, count] of counts) passes.set(id, count);
  }
  if (prompts.entries.some(({ id }) => !passes.has(id))) return { cause: 'lacks_prompts', release: pinned.release };
  return {
    roles: [role],
    name: pinned.release,
    report: pinned.report,
    samples: report.summary.samples,
    passes: prompts.entries.map(({ id }) => passes.get(id) ?? null),
  };
}

function faultOf(
  { settings, context, purpose }: GoldenRun,
  { role, release }: Comparison,
  report: Report<GoldenSummary>,
): UnusableReference | undefined {
  const { setup, sampled_at } = report.summary;
  if (setup !== setupOf(settings)) return { cause: 'other_setup', release };
  // A release that shipped on a waiver is production all the same.
  if (report.status !== 'pass' && (role === 'anchor' || report.summary.purpose !== 'release'))
    return { cause: 'not_passed', release };
  if (role === 'anchor' || !purpose.needsFreshBaseline) return undefined;
  const expiry = later(sampled_at, settings.baselines.max_age);
  return hasPassed(expiry, Date.parse(context.startedAt)) ? { cause: 'expired', release, at: expiry } : undefined;
}
