import type { Digest } from '../../schemas/common.ts';
import type { EndpointRole } from '../../schemas/endpoint.ts';
import type { Reply } from '../../schemas/observation.ts';
import type { FailureCode } from './failures.ts';

/** One thing to ask an endpoint. */
export interface Call<Input> {
  /**
   * Lower-case hex from `callKey`. Answers stand under this key across attempts, so it must change when, and only
   * when, the question does. Calls that share a key are asked once.
   */
  key: string;
  input: Input;
}

/** What a wire format needs of HTTP. */
export interface Transport {
  headers?: Record<string, string>;
  /** The media types that a 200 may have. By default, any. */
  mediaTypes?: readonly string[];
  /** Whether a content filter may answer with a 400. */
  filters?: boolean;
  /** A header of the reply to keep in its observation. */
  keepHeader?: string;
  /** A regular expression. A 200 that breaks off, is late or is too long is kept as far as it came if that part matches. */
  keepIf?: string;
  /** Whether a try that ends in a passing fault or a timeout keeps what had come of its 200. */
  keepsPartial?: boolean;
  timeoutMs: number;
  maxReplyBytes: number;
  /** How long an event stream may be with its framing, if longer than `maxReplyBytes`. */
  maxStreamBytes?: number;
}

/** How to ask an endpoint, and how to read its reply. */
export interface Protocol<Input, Answer> extends Transport {
  /** The JSON body that asks for these inputs. */
  request(inputs: Input[]): string;
  /** One answer a key, as that version of the gate's algorithm reads it, or throws `BadReply`. */
  read(reply: Reply, keys: string[], algorithm: number): Answer[];
  /** Whether a filter gave this answer, and not the model. It counts only once the model has been heard from. */
  isFromFilter?(answer: Answer): boolean;
  /** A harmless input that is in no corpus. It is sent, with `PROBE_KEY`, until a reply names the version. */
  probe?: Input;
}

/**
 * A set of calls that a gate needs answered before it can go on. Answers are JSON, and are all held in memory: keep
 * them to a few bytes, and go back to the chunk for the rest.
 */
export interface Round<Input, Answer> extends Protocol<Input, Answer> {
  /** Lower-case letters, digits and dashes. No two rounds of one run share a name or a key. */
  name: string;
  endpoint: EndpointRole;
  /** The calls, in pages of a few megabytes that are loaded only when needed. */
  pages: (() => Promise<Call<Input>[]>)[];
  /** How many calls may share one request. One by default. */
  batch?: number;
  /** Set when the replies are not the work of the model under test, so that no failure stands against it. */
  auxiliary?: boolean;
  /** Set for a model that writes until it chooses to stop: a call that timed out is asked again, but not forgiven. */
  timeoutsCount?: boolean;
  /** Rounds that will follow unless the gate stops early. Their requests count towards `max_calls` from the start. */
  later?: Round<Input, Answer>[];
}

export const PROBE_KEY = 'probe';

/** The same protocol, keeping only part of each answer. */
export function mapAnswers<Input, Answer, Kept>(
  { read, isFromFilter: _, ...protocol }: Protocol<Input, Answer>,
  keep: (answer: Answer) => Kept,
): Protocol<Input, Kept> {
  return { ...protocol, read: (...reply) => read(...reply).map(keep) };
}

/** What became of one call. */
export type Reading<Answer> = {
  /** The chunk that holds its observation. */
  chunk: Digest;
  /** How many tries it took, if more than one. */
  tries?: number;
  /** Set when it timed out in an earlier attempt, in a round whose timeouts count. */
  timedOut?: true;
} & (
  | { answer: Answer; error?: never; stands?: never }
  | {
      answer?: never;
      error: FailureCode;
      /** Set when the error is the candidate's own, which no retry asks again. */
      stands?: true;
    }
);

/** 128 bits of a SHA-256 digest: enough to rule out a collision, at half the memory. */
export function callKey(digest: Digest): string {
  return digest.slice(0, 32);
}
