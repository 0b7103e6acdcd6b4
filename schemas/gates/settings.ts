import * as z from 'zod';
import { Count, Digest, Duration, Name, TaggedDigest } from '../common.ts';
import { Endpoint, EndpointRole } from '../endpoint.ts';

/** How a run treats its endpoint. None of these changes a report, so editing them expires no approval. */
export const RunLimits = z.strictObject({
  concurrency: z.int().min(1).max(1000).default(16).describe('The most requests open at once.'),
  requests_per_second: z.number().positive().optional().describe('The most requests started in a second.'),
  max_calls: z.int().positive().optional().describe('A run that needs more requests than this sends none.'),
  max_tries: z.int().min(1).max(20).default(7).describe('Tries of one request on 408, 409, 5xx or a drop.'),
  max_attempts: z.int().min(1).max(20).default(3).describe('Attempts that may leave cases unanswered.'),
  deadline: Duration.default('6h').describe('How long a run may take, waiting included.'),
  wait_for_version: z
    .boolean()
    .default(true)
    .describe("Send no case until the endpoint names the candidate's version."),
});
export type RunLimits = z.infer<typeof RunLimits>;

const SpotCheck = z.strictObject({
  calls: z.int().min(1).max(200).describe('How many randomly drawn requests the verifier sends again.'),
  max_disagreements: Count.default(0),
});

/** What every gate of a signed suite has. Each kind extends it with `kind`, its own `files` and its settings. */
export const CommonSettings = z.strictObject({
  name: Name,
  files: z.record(z.string(), Digest),
  endpoints: z.partialRecord(EndpointRole, Endpoint).default({}),
  sandbox_images: z.array(TaggedDigest).optional().describe("When set, the candidate's image must be one of these."),
  anchor: Digest.optional().describe('The record that every release is held against, beside the promoted one.'),
  spot_check: SpotCheck.optional(),
  limits: RunLimits.prefault({}),
});
export type CommonSettings = z.infer<typeof CommonSettings>;
