import * as z from 'zod';
import type { Digest } from '../../../schemas/common.ts';
import type { GoldenSettings } from '../../../schemas/gates/golden.ts';
import { GoldenSummary, PromptResult } from '../../../schemas/gates/golden-report.ts';
import { type Finding, Report } from '../../../schemas/report.ts';
import { fingerprint } from '../../evidence/digest.ts';
import type { Objects } from '../../evidence/objects.ts';
import { validate } from '../../problem.ts';
import { parseJson } from '../../text/json.ts';
import { hasPassed, later } from '../../time.ts';
import type { Comparison } from '../gate.ts';
import { batchOf } from './candidate.ts';
import type { Reference } from './compare.ts';
import { samplingFindings, unansweredTrial, unmeasured } from './findings.ts';
import type { Measuring } from './measuring.ts';
import { countsOf, samplesShelf, takeSamples, tryOut } from './sampling.ts';

/** What the candidate can be held against, and why anything else is missing. */
export interface References {
  references: Reference[];
  faults: Finding[];
}

const GoldenReport = Report.extend({ summary: GoldenSummary });
export type GoldenReport = z.infer<typeof GoldenReport>;

export const OTHER_SETUP = 'was taken with other prompts, assertions or sampling settings';

const NEXT = {
  baseline: 'run `lockgate baseline capture`',
  anchor: 'run `lockgate baseline approve` on a baseline of these prompts',
};

/** Names all that must be equal on both sides for pass counts to be comparable. */
export function setupOf({ files, format, sampling, embeddings }: GoldenSettings): Digest {
  return fingerprint([files.prompts, format, sampling, embeddings]);
}

export async function readGoldenReport(objects: Objects, digest: Digest, name: string): Promise<GoldenReport> {
  const what = `the report of ${name}`;
  return validate(GoldenReport, parseJson(await objects.read(digest), what), what);
}

async function readResults(objects: Objects, page: Digest): Promise<PromptResult[]> {
  const what = `the results page ${page}`;
  return validate(z.array(PromptResult), parseJson(await objects.read(page), what), what);
}

/** A limit on drift holds against the anchor too, or each new baseline would move it. */
export function limitsDrift({ settings, context }: Measuring): boolean {
  return context.purpose === 'release' && settings.drift.max_distance !== undefined;
}

/** Leaves their samples on their shelves, for drift. */
export async function findReferences(measuring: Measuring): Promise<References> {
  if (measuring.settings.live_baseline) return sampleProduction(measuring, measuring.settings.live_baseline);
  const found: References = { references: [], faults: [] };
  const roles = measuring.context.baselineRevoked ? (['anchor'] as const) : (['baseline', 'anchor'] as const);
  for (const role of roles) {
    const outcome = await measuring.context.step(`load-${role}`, () => loadPinned(measuring, role));
    if (typeof outcome === 'string') {
      found.faults.push(
        unmeasured(
          role,
          role,
          `${outcome}; ${NEXT[role]}.`,
          role === 'anchor' ? 'approve_baseline' : 'capture_baseline',
        ),
      );
      continue;
    }
    const same = found.references.find(({ report }) => report === outcome.report);
    if (same) same.roles = [...same.roles, role];
    else found.references.push({ ...outcome });
  }
  return found;
}

async function sampleProduction(
  measuring: Measuring,
  { model, version }: NonNullable<GoldenSettings['live_baseline']>,
): Promise<References> {
  const count = measuring.settings.samples.baseline;
  const batch = { name: 'baseline', endpoint: 'production', model, version, first: 0, count } as const;
  const faults: Finding[] = [];
  for (const side of [batch, batchOf(measuring, 'first-look')]) {
    const error = await tryOut(measuring, side);
    if (error) faults.push(unansweredTrial(side === batch ? 'baseline' : 'candidate', error));
  }
  if (faults.length > 0) return { references: [], faults };

  const tallies = await takeSamples(measuring, batch);
  return {
    references: [{ roles: ['baseline'], name: 'the baseline', report: null, ...countsOf(tallies) }],
    faults: samplingFindings(tallies, 'baseline'),
  };
}

/** The reference, or why there is none. */
async function loadPinned(measuring: Measuring, role: 'baseline' | 'anchor'): Promise<Reference | string> {
  const { context, prompts } = measuring;
  const pinned = context.comparisons.find((each) => each.role === (role === 'baseline' ? 'promoted' : 'anchor'));
  if (!pinned) return `There is no ${role}`;
  const report = await readGoldenReport(context.objects, pinned.report, pinned.release);
  const fault = faultOf(measuring, pinned, report);
  if (fault) return `The ${role} (${pinned.release}) ${fault}`;

  const passes = new Map<string, number>();
  for (const page of report.results) {
    const counts = await context.step(`load-${role}-${page}`, async () => {
      const results = await readResults(context.objects, page);
      if (role === 'baseline' || limitsDrift(measuring))
        for (const { id, samples } of results) samplesShelf(measuring, role).set(id, samples);
      return results.map((result): [string, number] => [result.id, result.passes]);
    });
    for (const [id, count] of counts) passes.set(id, count);
  }
  if (prompts.entries.some(({ id }) => !passes.has(id))) return `The ${role} (${pinned.release}) lacks some prompts`;
  return {
    roles: [role],
    name: pinned.release,
    report: pinned.report,
    samples: report.summary.samples,
    passes: prompts.entries.map(({ id }) => passes.get(id) ?? null),
  };
}

function faultOf({ settings, context }: Measuring, { role }: Comparison, report: GoldenReport): string | undefined {
  const { setup, sampled_at } = report.summary;
  if (setup !== setupOf(settings)) return OTHER_SETUP;
  if (report.status !== 'pass') return 'did not pass';
  // A renewal may still vouch for an expired baseline, so that missed ticks do no harm.
  if (role === 'anchor' || context.purpose !== 'release') return undefined;
  const expiry = later(sampled_at, settings.baselines.max_age);
  return hasPassed(expiry, Date.parse(context.startedAt)) ? `expired at ${expiry}` : undefined;
}
