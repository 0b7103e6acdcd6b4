import type * as z from 'zod';
import type { Reply } from '../../schemas/observation.ts';
import { BadReply } from '../calls/failures.ts';
import { parseJson } from '../files/json.ts';
import { overloadIn } from './server-error.ts';
import { eventsOf, type FirstReader } from './stream.ts';
import { type ExpectedVersion, versionOf } from './version.ts';

/** The first of each is asked for; NDJSON has no registered type, and servers use all of these. */
export const MEDIA_TYPES = {
  json: ['application/json'],
  sse: ['text/event-stream'],
  ndjson: ['application/x-ndjson', 'application/ndjson', 'application/jsonl', 'application/json'],
} as const;

type Framing = keyof typeof MEDIA_TYPES;

export function mediaType({ type }: Pick<Reply, 'type'>): string {
  return type.replace(/;.*/s, '').trim().toLowerCase();
}

export function wrongMediaType([expected]: readonly string[]): BadReply {
  return new BadReply('wrong_media_type', `the reply is not ${expected}`);
}

/** The JSON of a whole reply, or of each event of a stream. */
export function bodiesOf(reply: Reply, framing: Framing, firstReader?: FirstReader): unknown[] {
  if (!MEDIA_TYPES[framing].some((type) => type === mediaType(reply))) throw wrongMediaType(MEDIA_TYPES[framing]);
  if (framing !== 'json') return eventsOf(reply.body, framing, firstReader);
  try {
    return [parseJson(reply.body, 'the reply')];
  } catch {
    throw new BadReply('bad_json', 'the reply is not strict JSON');
  }
}

/**
 * Reads a 200 in the order that settles whose fault a failure is: what another version or an overloaded server sent
 * is not held against the candidate, and what cannot be read is, whether or not it names a version.
 */
export function readReply<Answer>(
  reply: Reply,
  expected: ExpectedVersion & { framing: Framing },
  read: (bodies: unknown[], version: string | undefined) => Answer,
  isFromFilter?: (answer: Answer) => boolean,
): Answer {
  const bodies = bodiesOf(reply, expected.framing, expected.firstReader);
  const named = versionOf(reply, bodies, expected);
  let answer: Answer;
  try {
    answer = read(bodies, named);
  } catch (error) {
    throw (error instanceof BadReply && overloadIn(bodies)) || error;
  }
  const [at] = expected.versionAt;
  if (!at || named !== undefined || isFromFilter?.(answer)) return answer;
  const where = typeof at === 'string' ? `at ${at}` : `in the header ${at.header}`;
  throw new BadReply('no_version', `the reply names no version ${where}`);
}

export function expectShape<Schema extends z.ZodType>(schema: Schema, value: unknown, what: string): z.output<Schema> {
  if ((value as { error?: unknown } | null)?.error) throw new BadReply('error_reply', 'the reply reports an error');
  const { success, data } = schema.safeParse(value);
  if (!success) throw new BadReply('wrong_schema', `the reply is not ${what}`);
  return data;
}
