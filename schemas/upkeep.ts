import * as z from 'zod';
import { Count, ReleaseId, TaggedDigest } from './common.ts';

export const PruneRequest = z.strictObject({
  remove: z.boolean().default(false).describe('Without it, nothing is removed.'),
  after: z.string().max(100).default('').describe("The last page's cursor."),
});
export type PruneRequest = z.infer<typeof PruneRequest>;

/** The bulk evidence of one candidate. */
export const Prunable = z.object({ digest: TaggedDigest, releases: z.array(ReleaseId), objects: Count, bytes: Count });
export type Prunable = z.infer<typeof Prunable>;

export const PrunePage = z.object({ candidates: z.array(Prunable), cursor: z.string().optional() });
export type PrunePage = z.infer<typeof PrunePage>;

/** How the verifier is set up. It has no address of its own, so it tells the API at every tick. */
export const CheckIn = z.strictObject({
  fault: z.string().max(1000).optional(),
  key: z.string().max(100).optional(),
  root: z.string().max(100).optional(),
  credentials: z.array(z.string().max(200)).max(1000),
  stalled: z
    .strictObject({ release: ReleaseId, evaluated: Count, reason: z.string().max(1000) })
    .optional()
    .describe('An evaluation that it cannot decide for now.'),
});
export type CheckIn = z.infer<typeof CheckIn>;

export const Check = z.object({ name: z.string(), ok: z.boolean(), detail: z.string() });
export type Check = z.infer<typeof Check>;
