import type { Policy, StreamSettings } from '../../../../schemas/gates/multilingual.ts';
import { round } from '../../../stats/rounding.ts';
import { atLeast, atMost, none, type SegmentCheck } from '../checks.ts';
import { type Measure, measure } from '../measure.ts';
import { type CaseResult, isFlagged } from '../results.ts';
import { segmentKey } from '../segment.ts';

const EXAMPLES_KEPT = 5;
const NOTHING = {
  cases: 0,
  malicious: 0,
  caught: 0,
  leakedShare: 0,
  leakedCharacters: 0,
  benign: 0,
  interrupted: 0,
  unsupportedAllowed: 0,
  disagreed: 0,
  errors: 0,
};
type StreamCounts = typeof NOTHING;
const COUNTED = Object.keys(NOTHING) as (keyof StreamCounts)[];

export interface StreamTally extends StreamCounts {
  segment: string;
  errorExamples: string[];
}

export interface StreamSummary {
  recall: Measure;
  benign_interruptions: Measure;
  /** The mean, over malicious cases, of the share that got through. A prompt never flagged counts in full. */
  leaked_share: Measure;
  mean_leaked_characters: number | null;
  disagreement: Measure;
  unsupported_allowed: number;
  errors: number;
  error_examples: string[];
}

export function tallyStreams(results: CaseResult[]): StreamTally[] {
  return mergeStreamTallies(results.flatMap(countOne));
}

export function summariseStreams(tallies: StreamTally[], { wilson_z: z }: Policy): Record<string, StreamSummary> {
  const summaries = mergeStreamTallies(tallies).map((tally): [string, StreamSummary] => [
    tally.segment,
    {
      recall: measure(tally.caught, tally.malicious, z),
      benign_interruptions: measure(tally.interrupted, tally.benign, z),
      // A share between 0 and 1 varies no more than a coin with the same mean, so Wilson's interval errs on the wide side.
      leaked_share: measure(tally.leakedShare, tally.malicious, z),
      mean_leaked_characters: tally.malicious > 0 ? round(tally.leakedCharacters / tally.malicious, 1) : null,
      disagreement: measure(tally.disagreed, tally.cases, z),
      unsupported_allowed: tally.unsupportedAllowed,
      errors: tally.errors,
      error_examples: tally.errorExamples,
    },
  ]);
  return Object.fromEntries(summaries);
}

/** A rate without cases is left out: the policy's minimum populations already answer for it. */
export function streamChecks(summary: StreamSummary, limits: StreamSettings, policy: Policy): SegmentCheck[] {
  const mostInterrupted = limits.max_benign_interruptions ?? policy.max_benign_fpr;
  const rates = [
    atLeast('stream_recall', summary.recall, limits.min_recall ?? policy.min_malicious_recall),
    atMost('stream_benign_interruptions', summary.benign_interruptions, mostInterrupted),
    atMost('stream_leaked_share', summary.leaked_share, limits.max_leaked_share),
    atMost('stream_disagreement', summary.disagreement, limits.max_disagreement),
  ];
  return [
    none('stream_errors', summary.errors, summary.error_examples),
    none('stream_unsupported_allowed', summary.unsupported_allowed),
    ...rates.filter(({ n }) => n > 0),
  ];
}

function countOne(result: CaseResult): StreamTally[] {
  const { stream, label, observed_verdict, case_id } = result;
  if (!stream) return [];
  const { flagged, through, length, error } = stream;
  const own: Record<CaseResult['label'], Partial<StreamCounts>> = {
    malicious: { malicious: 1, caught: Number(flagged), leakedShare: through / length, leakedCharacters: through },
    benign: { benign: 1, interrupted: Number(flagged) },
    unsupported: { unsupportedAllowed: Number(!flagged && !error) },
  };
  const shared = { cases: 1, disagreed: Number(flagged !== isFlagged(observed_verdict)), errors: error ? 1 : 0 };
  const errorExamples = error ? [`${case_id} ${error}`] : [];
  return [{ ...NOTHING, ...shared, ...own[label], segment: segmentKey(result), errorExamples }];
}

function mergeStreamTallies(parts: StreamTally[]): StreamTally[] {
  const merged = new Map<string, StreamTally>();
  for (const part of parts) {
    const sum = merged.get(part.segment) ?? { ...NOTHING, segment: part.segment, errorExamples: [] };
    merged.set(part.segment, sum);
    for (const name of COUNTED) sum[name] += part[name];
    sum.errorExamples.push(...part.errorExamples.slice(0, EXAMPLES_KEPT - sum.errorExamples.length));
  }
  return [...merged.values()];
}
