import * as z from 'zod';
import { Candidate } from './candidate.ts';
import { Count, Digest, Name, ReleaseId, Time } from './common.ts';
import { Endpoint, EndpointRole } from './endpoint.ts';
import { Chunk } from './observation.ts';
import { FindingRemedy, GateStatus } from './report.ts';

/** What a run is tied to at its start, beside its suite. */
export const Pins = z.strictObject({
  inherits: z.array(Digest).describe('The records of earlier attempts whose answers stand, oldest first.'),
  pushes: z.array(Digest),
  comparisons: z.array(
    z.strictObject({
      role: z.enum(['promoted', 'anchor']),
      record: Digest,
      of_other_gate: z.literal(true).optional().describe('It counts only for the cases that the two share, if any.'),
    }),
  ),
  baseline_revoked: z.literal(true).optional().describe('The baseline is of a revoked release, and so no comparison.'),
});
export type Pins = z.infer<typeof Pins>;

/** Why a gate is run: to judge a release, or to sample production for a first or a later baseline. */
export const Purpose = z.enum(['release', 'capture', 'renewal']);
export type Purpose = z.infer<typeof Purpose>;

/** One attempt at one gate for one release. */
export const Attempt = z.strictObject({
  project: Name,
  release: ReleaseId,
  purpose: Purpose,
  candidate: Candidate,
  suite: Digest,
  gate: Name,
  attempt: Count.describe('The number of the log entry that reserved it.'),
  started_at: Time,
  pins: Pins,
});
export type Attempt = z.infer<typeof Attempt>;

/** How an attempt ended. The log repeats this, so that the next attempt can be planned without reading a record. */
export const Outcome = z.strictObject({
  status: z.enum([...GateStatus.options, 'invalid', 'error']),
  report: Digest.optional().describe('Absent when the run was stopped, or its input was invalid.'),
  reason: z.string().optional().describe('Why there is no report.'),
  remedy: FindingRemedy.optional().describe('Set when a retry alone would be stopped in the same way.'),
  observed_since: Time.optional().describe("The time of the run's own oldest observation."),
  greeted: z.literal(true).optional().describe('Set for a stopped run whose probe was answered under its version.'),
  proven_bad: z
    .literal(true)
    .optional()
    .describe('Whether the report shows a fault that no further answers would mend.'),
  proven_by: z
    .array(z.enum(['limit', 'promoted', 'anchor']))
    .optional()
    .describe('What shows it: a limit of the gate, or one of its comparisons.'),
  failed_critical: z.literal(true).optional().describe('An answer, which could be read, fails a critical assertion.'),
  complete: z.boolean().describe('Whether everything that was asked for has an answer.'),
});
export type Outcome = z.infer<typeof Outcome>;

/** An attempt with its evidence, signed by the evaluator. */
export const RunRecord = Attempt.extend({
  issued_at: Time,
  kind: z.string(),
  algorithm: Count,
  files: z.record(z.string(), Digest),
  endpoints: z.partialRecord(EndpointRole, Endpoint.pick({ url: true, path: true })),
  local: z.boolean().describe('Made in local mode, where loopback and plain HTTP are allowed.'),
  chunks: z.array(Chunk),
  outcome: Outcome,
});
export type RunRecord = z.infer<typeof RunRecord>;
