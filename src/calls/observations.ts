import { gunzipSync, gzipSync } from 'node:zlib';
import type { Digest } from '../../schemas/common.ts';
import { Observation, type Reply } from '../../schemas/observation.ts';
import type { Objects } from '../evidence/objects.ts';
import { parseJson } from '../files/json.ts';
import { Problem, validate } from '../problem.ts';
import { toText } from '../text/utf8.ts';
import { BadReply } from './failures.ts';
import type { Protocol } from './round.ts';

/** Redaction can make a body longer than it came. */
const MOST_UNPACKED_BYTES = 32 * 2 ** 20;

/** One try of one request. */
export interface Try extends Pick<Observation, 'at' | 'ms' | 'result' | 'partial'> {
  /** What went wrong, as far as that shows without knowing the wire format. */
  failure?: BadReply;
  /** The server's own word on whether to try again, and when. */
  shouldRetry?: boolean;
  retryAfterMs?: number;
}

/** Aborting `abort` ends the try as a timeout. */
export type Send = (body: string, abort?: AbortController) => Promise<Try>;

/** A request's tries so far. It must have had one. */
export function observationOf(calls: string[], tries: Try[]): Observation {
  const { at, ms, result, partial } = tries.at(-1) as Try;
  const earlier = tries.slice(0, -1).map(({ at, ms, result, partial }) => {
    return { at, ms, result: typeof result === 'string' ? result : result.status, partial };
  });
  // A last try that reported an overload is kept whole.
  const last = typeof result === 'string' ? { result, partial } : { result };
  return { calls, at, ms, ...last, earlier_tries: earlier.length > 0 ? earlier : undefined };
}

export async function readChunk(objects: Objects, chunk: Digest): Promise<Observation[]> {
  const what = `chunk ${chunk}`;
  const lines = toText(await objects.read(chunk), what).split('\n');
  return lines.filter(Boolean).map((line) => validate(Observation, parseJson(line, what), what));
}

/** The answers to an observation's calls, in their order, or why there are none. */
export function interpret<Answer>(
  protocol: Pick<Protocol<never, Answer>, 'read' | 'filters'>,
  { result, calls }: Pick<Observation, 'result' | 'calls'>,
  algorithm: number = Number.POSITIVE_INFINITY,
): Answer[] | BadReply {
  if (typeof result === 'string') return new BadReply(result);
  if (result.status !== 200 && !(result.status === 400 && protocol.filters))
    return new BadReply(`http_${result.status}`);
  try {
    const answers = protocol.read(unpack(result), calls, algorithm);
    return answers.length === calls.length ? answers : new BadReply('wrong_count');
  } catch (error) {
    if (error instanceof BadReply) return error;
    throw error;
  }
}

/** A long stream is mostly framing, which is the same in every event. */
export function pack(reply: Reply): Reply {
  return { ...reply, body: gzipSync(reply.body).toString('base64'), packed: true };
}

export function unpack(reply: Reply): Reply {
  if (!reply.packed) return reply;
  try {
    const bytes = gunzipSync(Buffer.from(reply.body, 'base64'), { maxOutputLength: MOST_UNPACKED_BYTES });
    return { ...reply, body: bytes.toString(), packed: undefined };
  } catch {
    throw new Problem('invalid', 'an observation holds a packed reply that cannot be unpacked');
  }
}
