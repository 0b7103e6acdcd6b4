import type { GoldenDrift, GoldenSummary } from '../../../schemas/gates/golden-report.ts';
import type { GateStatus } from '../../../schemas/report.ts';
import { groupBy, sumBy } from '../../lists.ts';
import { round } from '../../stats/rounding.ts';
import { type RetriedShares, retriedShares } from '../retries.ts';
import type { Sampled } from './candidate.ts';
import { WHOLE_SET } from './findings.ts';
import type { PromptEntry } from './prompts.ts';
import { setupOf } from './references.ts';
import type { GoldenRun } from './run.ts';
import type { PromptSamples } from './sampling.ts';

/** `sampled` is null when the run ended before any sample of the candidate. */
export function summarise(
  { settings, context, prompts }: GoldenRun,
  status: GateStatus,
  sampled: Sampled | null,
  drift: GoldenDrift | null,
): GoldenSummary {
  const tallies = sampled?.tallies.flat() ?? [];
  const total = (count: (tally: PromptSamples) => number): number => sumBy(tallies, count);
  return {
    gate_status: status,
    purpose: context.purpose,
    version: context.candidate.version,
    sampled_at: context.startedAt,
    setup: setupOf(settings),
    margin: settings.margin,
    timeout: settings.timeout,
    prompts: prompts.entries.length,
    samples: sampled?.counts.samples ?? 0,
    looks: sampled?.tallies.length ?? 0,
    pass_rate: sampled && round(total(({ passes }) => passes) / total(({ samples }) => samples), 6),
    unanswered: total(({ unanswered }) => unanswered.length),
    critical_failures: total(({ critical }) => critical.length) + (sampled?.uncounted.length ?? 0),
    retried: retriedBySegment(prompts.entries, tallies),
    comparisons: sampled?.comparisons ?? [],
    drift,
    first_ids: sampled ? prompts.pages.flatMap((page) => page[0]?.id ?? []) : [],
  };
}

function retriedBySegment(entries: readonly PromptEntry[], tallies: PromptSamples[]): RetriedShares {
  const segments = new Map(entries.map(({ id, segment }) => [id, segment]));
  const labelled = groupBy(
    tallies.filter(({ id }) => segments.get(id)),
    ({ id }) => segments.get(id) as string,
  );
  const counts = [[WHOLE_SET, tallies] as const, ...labelled].map(([segment, own]) => {
    return { segment, calls: sumBy(own, ({ samples }) => samples), retried: sumBy(own, ({ retried }) => retried) };
  });
  return retriedShares(counts);
}
