import type { Chunk } from '../../schemas/observation.ts';
import type { Attempt, Outcome, RunRecord } from '../../schemas/record.ts';
import type { GateSettings } from '../../schemas/suite.ts';
import { endpointsOf } from '../calls/destination.ts';
import type { Evaluation } from '../gates/evaluation.ts';
import { gateFor } from '../gates/index.ts';
import { timeOf } from '../time.ts';

/** All that a run needs to know. */
export interface Job {
  attempt: Attempt;
  settings: GateSettings;
  local: boolean;
  /** By default, the suite's deadline counts from the start of the run. */
  deadline?: string;
}

export interface Stop extends Pick<Outcome, 'remedy'> {
  status: 'invalid' | 'error';
  reason: string;
}

/** The run writes its record with this, and the verifier checks one by writing it again. */
export function recordOf(
  { attempt, settings, local }: Job,
  chunks: Chunk[],
  outcome: Outcome,
  issuedAt: string,
): RunRecord {
  const endpoints = Object.entries(endpointsOf(settings, attempt.candidate, local));
  return {
    ...attempt,
    issued_at: issuedAt,
    kind: settings.kind,
    algorithm: gateFor(settings.kind).algorithm,
    files: settings.files,
    endpoints: Object.fromEntries(endpoints.map(([role, { url, path }]) => [role, { url, path }])),
    local,
    chunks,
    outcome,
  };
}

export function outcomeOf({ report, reportDigest, complete, oldest }: Evaluation): Outcome {
  const proven = report.findings.filter(({ certainty }) => certainty === 'proven_bad');
  const causes = new Set(proven.map(({ against }) => against ?? ('limit' as const)));
  return {
    status: report.status,
    ...(proven.length > 0 && { proven_bad: true, proven_by: [...causes].sort() }),
    failed_critical: report.failed_critical,
    report: reportDigest,
    observed_since: observedSince(oldest.own),
    complete,
  };
}

/** The outcome of a run that made no report. */
export function stoppedOutcome({ status, reason, remedy }: Stop, oldest: number | undefined): Outcome {
  return { status, reason: reason.slice(0, 2000), remedy, observed_since: observedSince(oldest), complete: false };
}

function observedSince(oldest: number | undefined): string | undefined {
  return oldest === undefined ? undefined : timeOf(oldest);
}
