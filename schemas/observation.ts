import * as z from 'zod';
import { Count, Digest, Name } from './common.ts';
import { EndpointRole } from './endpoint.ts';

export const Reply = z.strictObject({
  status: z.int(),
  type: z.string(),
  headers: z.record(z.string(), z.string()).optional().describe('The header that names the version, if one does.'),
  body: z.string(),
  packed: z
    .literal(true)
    .optional()
    .describe('Set for a long stream or a partial reply, whose body is then gzip in base64.'),
});
export type Reply = z.infer<typeof Reply>;

/** Why there is no reply to keep. */
const CallError = z.enum(['timeout', 'connection', 'too_large', 'not_utf8']);

const PartialReply = Reply.optional().describe(
  "As much of a chat model's 200 as had come when it was dropped, timed out or reported an overload.",
);

/** What the endpoint answered to one request. Times are Unix milliseconds. */
export const Observation = z.strictObject({
  calls: z.array(z.string()).min(1),
  at: Count,
  ms: Count,
  result: z.union([Reply, CallError]),
  partial: PartialReply,
  earlier_tries: z
    .array(z.strictObject({ at: Count, ms: Count, result: z.union([z.int(), CallError]), partial: PartialReply }))
    .optional(),
});
export type Observation = z.infer<typeof Observation>;

/** A stored object of observations, one JSON text a line. */
export const Chunk = z.strictObject({ sha256: Digest, bytes: Count, endpoint: EndpointRole, round: Name });
export type Chunk = z.infer<typeof Chunk>;
