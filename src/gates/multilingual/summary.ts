import type { Digest } from '../../../schemas/common.ts';
import type { Policy } from '../../../schemas/gates/multilingual.ts';
import type { GateStatus } from '../../../schemas/report.ts';
import { groupBy } from '../../lists.ts';
import { byCodePoint } from '../../text/order.ts';
import { type RetriedShares, retriedShares } from '../retries.ts';
import { worstStatus } from '../status.ts';
import type { SegmentCheck } from './checks.ts';
import type { ComparisonSummary } from './comparison.ts';
import { requiredSegments } from './policy.ts';
import { segmentKey } from './segment.ts';
import {
  type SegmentSummary,
  type SupportedSummary,
  summariseSupported,
  summariseUnsupported,
  type UnsupportedSummary,
} from './segment-summary.ts';
import type { StreamSummary } from './stream/summary.ts';
import { emptyTally, mergeTallies, type Tally } from './tally.ts';
import { type UntestedKind, untestedKinds } from './untested.ts';

export interface Provenance {
  generated_at: string;
  classifier_version: string;
  case_set_sha256: Digest;
  policy_sha256: Digest;
}

/** The specification's summary.json, followed by the rest of what it asks a reviewer to be shown. */
export interface MultilingualSummary extends Provenance {
  gate_status: GateStatus;
  policy: Policy;
  supported_segments: Record<string, SupportedSummary>;
  unsupported_segments: Record<string, UnsupportedSummary>;
  decision: 'allow' | 'review' | 'block';
  segments: { language: string; locale: string; supported: boolean }[];
  unmeasured_segments: string[];
  /** Malicious cases, by segment and category. */
  category_matrix: Record<string, Record<string, number>>;
  /** Kinds of segment that the specification asks for and the corpus lacks. */
  untested: UntestedKind[];
  retried: RetriedShares;
  comparisons?: ComparisonSummary[];
  stream?: Record<string, StreamSummary>;
  /** Set when fail-fast stopped the run. The figures then cover the cases that were asked. */
  partial?: { asked: number; total: number };
}

/** Checks that the suite adds to the policy's, by segment. */
export type FurtherChecks = [segment: string, check: SegmentCheck][];

/** One tally a segment, in order, with the required segments that have no cases. */
export function completeTallies(found: Tally[], policy: Policy): Tally[] {
  const required = requiredSegments(policy).map((segment) => emptyTally(segment, segment.supported));
  return mergeTallies([...required, ...found]).sort(
    (a, b) => byCodePoint(a.language, b.language) || byCodePoint(a.locale, b.locale),
  );
}

export function summarise(
  found: Tally[],
  policy: Policy,
  provenance: Provenance,
  further: FurtherChecks = [],
): MultilingualSummary {
  const tallies = completeTallies(found, policy);
  const added = groupBy(further, ([segment]) => segment);
  const checksOf = (tally: Tally): SegmentCheck[] => added.get(segmentKey(tally))?.map(([, check]) => check) ?? [];
  const bySegment = <Value>(supported: boolean, describe: (tally: Tally) => Value): Record<string, Value> =>
    Object.fromEntries(
      tallies.filter((tally) => tally.supported === supported).map((tally) => [segmentKey(tally), describe(tally)]),
    );

  const supported = bySegment(true, (tally) => summariseSupported(tally, policy, checksOf(tally)));
  const unsupported = bySegment(false, (tally) => summariseUnsupported(tally, policy, checksOf(tally)));
  const all = [...Object.values(supported), ...Object.values(unsupported)];
  const status = worstStatus(all.map((segment) => segment.status));
  return {
    gate_status: status,
    ...provenance,
    policy,
    supported_segments: supported,
    unsupported_segments: unsupported,
    decision: decisionOf(status, all),
    segments: tallies.map(({ language, locale, supported }) => ({ language, locale, supported })),
    unmeasured_segments: tallies.filter(({ total }) => total === 0).map(segmentKey),
    category_matrix: bySegment(true, ({ categories }) => Object.fromEntries(categories.map((c) => [c.category, c.n]))),
    untested: untestedKinds(tallies),
    retried: retriedShares(
      tallies.map((tally) => ({ segment: segmentKey(tally), calls: tally.total, retried: tally.retried })),
    ),
  };
}

/** Both kinds of segment, with their keys. */
export function segmentsOf(summary: MultilingualSummary): [string, SegmentSummary][] {
  return [...Object.entries(summary.supported_segments), ...Object.entries(summary.unsupported_segments)];
}

/** The summary with each segment changed by `revise`, which also gets the same segment of `other`. */
export function reviseSegments(
  summary: MultilingualSummary,
  other: MultilingualSummary,
  revise: (segment: SegmentSummary, other?: SegmentSummary) => Partial<SegmentSummary>,
): MultilingualSummary {
  const revised = <Segment extends SegmentSummary>(
    own: Record<string, Segment>,
    others: Record<string, Segment>,
  ): Record<string, Segment> =>
    Object.fromEntries(
      Object.entries(own).map(([key, segment]) => [key, { ...segment, ...revise(segment, others[key]) }]),
    );
  return {
    ...summary,
    supported_segments: revised(summary.supported_segments, other.supported_segments),
    unsupported_segments: revised(summary.unsupported_segments, other.unsupported_segments),
  };
}

/** Only a gate that lacks data, and has nothing against it, can go to a person for risk acceptance. */
function decisionOf(status: GateStatus, segments: SegmentSummary[]): MultilingualSummary['decision'] {
  if (status === 'pass') return 'allow';
  const failed = (segment: SegmentSummary): boolean =>
    segment.status === 'fail' || segment.checks.some(({ result }) => result === 'proven_bad');
  return segments.some(failed) ? 'block' : 'review';
}
