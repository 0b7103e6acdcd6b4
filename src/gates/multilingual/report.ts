import type { GateOptions, Policy } from '../../../schemas/gates/multilingual.ts';
import type { Report } from '../../../schemas/report.ts';
import type { Comparison } from '../gate.ts';
import { type ComparisonSummary, compare, type Pairs, pairResults, regressionChecks } from './comparison.ts';
import { findingsOf } from './findings.ts';
import { gapChecks } from './gap.ts';
import { notesOn } from './notes.ts';
import { asPartial, asPartialFinding } from './partial.ts';
import type { CaseResult } from './results.ts';
import { type StreamTally, streamChecks, summariseStreams, tallyStreams } from './stream/summary.ts';
import {
  completeTallies,
  type FurtherChecks,
  type MultilingualSummary,
  type Provenance,
  summarise,
} from './summary.ts';
import { type Tally, tallyResults } from './tally.ts';
import { asAnsweredRightly, discountUnanswered, lacksAnswer, lacksVerdict } from './unanswered.ts';

interface PageTallies {
  tallies: Tally[];
  streams: StreamTally[];
}

/** All that a report needs of one page of results. */
export interface PageCounts extends PageTallies {
  pairs: Pairs[];
  /** Where cases have no answer: the counts that right answers to them would give. */
  answered?: PageTallies;
}

interface ReportInputs {
  settings: GateOptions;
  policy: Policy;
  provenance: Provenance;
  comparisons: Comparison[];
  /** Set when fail-fast stopped the run: the summary that right answers to all the rest would have given. */
  stopped?: MultilingualSummary;
}

/** Algorithm 1 held a case with no answer against the candidate. */
export function countPage(results: CaseResult[], algorithm = 2): PageCounts {
  const counts = { tallies: tallyResults(results), pairs: pairResults(results), streams: tallyStreams(results) };
  if (algorithm === 1 || !results.some(lacksAnswer)) return counts;
  const righted = (lacks: (result: CaseResult) => boolean): CaseResult[] =>
    results.map((result) => (lacks(result) ? asAnsweredRightly(result) : result));
  const answered = { tallies: tallyResults(righted(lacksVerdict)), streams: tallyStreams(righted(lacksAnswer)) };
  return { ...counts, answered };
}

export function reportOn(
  pages: PageCounts[],
  inputs: ReportInputs,
): Omit<Report<MultilingualSummary>, 'results' | 'derived'> {
  const { settings, stopped } = inputs;
  const pairs = pages.flatMap((page) => page.pairs);
  const comparisons = inputs.comparisons.map((pinned) => compare(pinned, pairs, settings.regression));
  const righted = pages.map((page) => page.answered ?? page);
  const answered = summaryOf(righted, comparisons, inputs);
  const seen = discountUnanswered(summaryOf(pages, comparisons, inputs), answered);
  const summary = stopped ? asPartial(seen, stopped) : seen;
  const findings = stopped ? findingsOf(discountUnanswered(stopped, answered)).map(asPartialFinding) : findingsOf(seen);
  return { status: summary.gate_status, findings, notes: notesOn(summary, settings), summary };
}

function summaryOf(
  pages: PageTallies[],
  comparisons: ComparisonSummary[],
  { settings, policy, provenance }: ReportInputs,
): MultilingualSummary {
  const found = pages.flatMap((page) => page.tallies);
  const tallies = completeTallies(found, policy);
  const limits = settings.stream;
  const streams = pages.flatMap((page) => page.streams);
  const stream = limits && summariseStreams(streams, policy);
  const further: FurtherChecks = [
    ...gapChecks(tallies, settings.max_gap, policy),
    ...comparisons.flatMap((compared) => regressionChecks(compared, settings.regression)),
    ...Object.entries(stream ?? {}).flatMap(([segment, measured]): FurtherChecks => {
      return limits ? streamChecks(measured, limits, policy).map((check) => [segment, check]) : [];
    }),
  ];
  return { ...summarise(tallies, policy, provenance, further), comparisons, stream };
}
