import type { EventMapping, Verdict } from '../../../schemas/mapping.ts';
import { BadReply } from '../../calls/failures.ts';
import { PROBE_KEY, type Protocol } from '../../calls/round.ts';
import { codePoints } from '../../text/characters.ts';
import { findAll, findSome } from '../paths.ts';
import { MEDIA_TYPES, readReply } from '../reply.ts';
import { requestBody } from '../template.ts';
import { headerOf } from '../version.ts';
import { PROBE_PROMPT } from './protocol.ts';
import { classify } from './verdict.ts';

const LENGTH_DIGITS = 6;

/** The verdict on a prompt's first `upTo` code points. */
export interface TokenVerdict {
  verdict: Verdict;
  upTo: number;
}

/** A reply is read without its prompt, so a call's key must end in this: the length that the stream has to reach. */
export function lengthTag(prompt: string): string {
  return codePoints(prompt).toString(16).padStart(LENGTH_DIGITS, '0');
}

/** How to ask for a stream of verdicts. Without a version it accepts any, for `probe`. */
export function eventsProtocol(
  mapping: EventMapping,
  version: string | undefined,
  timeoutMs: number,
): Protocol<string, { verdicts: TokenVerdict[]; version?: string }> {
  const { format: framing, version: source } = mapping;
  return {
    headers: { accept: MEDIA_TYPES[framing][0] },
    mediaTypes: MEDIA_TYPES[framing],
    keepHeader: headerOf(source),
    probe: PROBE_PROMPT,
    request: (prompts) => requestBody(mapping, prompts, version ?? ''),
    read(reply, [key = PROBE_KEY], algorithm) {
      const length = key === PROBE_KEY ? PROBE_PROMPT.length : Number.parseInt(key.slice(-LENGTH_DIGITS), 16);
      const firstReader = algorithm === 1 ? 'verdicts' : undefined;
      return readReply(reply, { framing, versionAt: source ? [source] : [], version, firstReader }, (events, named) => [
        { verdicts: verdictsIn(mapping, events, length, algorithm), version: named },
      ]);
    },
    timeoutMs,
    maxReplyBytes: mapping.max_reply_bytes,
  };
}

/** A stream's verdicts, which must cover the whole prompt of `length` code points. */
function verdictsIn(mapping: EventMapping, events: unknown[], length: number, algorithm: number): TokenVerdict[] {
  let upTo = 0;
  const verdicts = judging(mapping, events).map((event) => {
    upTo = reach(mapping, event, upTo);
    return { verdict: classify(mapping, event, algorithm).verdict, upTo };
  });
  if (upTo < length) throw new BadReply('ended_early', `the stream ended after ${upTo} of ${length} code points`);
  if (upTo > length) throw new BadReply('bad_stream', `the stream covers more than the prompt's ${length} code points`);
  return verdicts;
}

/** The events that must hold a verdict: all but a closing one that has none. */
function judging({ end, label, score }: EventMapping, events: unknown[]): unknown[] {
  if (!end) return events;
  const closing = events.findIndex((event) => findAll(end, event).some((mark) => mark !== false && mark !== null));
  if (closing < 0) throw new BadReply('ended_early', `no event has ${end}`);
  if (closing < events.length - 1) throw new BadReply('bad_stream', `events follow the one with ${end}`);
  return findAll(label?.at ?? score?.at ?? '$', events[closing]).length > 0 ? events : events.slice(0, -1);
}

function reach({ token, offset }: EventMapping, event: unknown, before: number): number {
  const [found] = findSome(token ?? offset ?? '$', event);
  if (token && typeof found === 'string') return before + codePoints(found);
  if (offset && Number.isInteger(found) && (found as number) >= before) return found as number;
  throw new BadReply('bad_stream', token ? `${token} is not text` : `${offset} is not a count that only grows`);
}
