import { parse as parseLeniently } from 'jsonc-parser';
import type { Reply } from '../../../schemas/observation.ts';
import { BadReply } from '../../calls/failures.ts';
import { unpack } from '../../calls/observations.ts';
import { startWithoutReasoning } from '../reasoning.ts';
import { errorIn, jsonOrText } from '../server-error.ts';
import { sseMessages } from '../stream.ts';
import { versionOf } from '../version.ts';
import type { ChatFormat, ChatMessage } from './format.ts';
import { gemini } from './gemini.ts';
import { CHAT_FORMATS, type ChatModel, type ChatSettings, completionOf, expectedOf, framingOf } from './round.ts';

/** JSON that was cut off may end in half an item, which does not fit the format. So many members may be dropped. */
const MOST_DROPPED_MEMBERS = 12;
const END_OF_CALLS = '"}}]';

/** The start of what assertions would have seen, had this reply not broken off. Another version's reply gives none. */
export function readPartial(settings: ChatSettings, { version }: ChatModel, partial: Reply, algorithm: number): string {
  const format = CHAT_FORMATS[settings.format];
  const reply = unpack(partial);
  const isStream = framingOf(reply) === 'sse';
  for (const body of isStream ? [reply.body] : shorterAndShorter(reply.body)) {
    try {
      const bodies = (isStream ? wholeEventsOf(body) : [parseLeniently(body)].flat()).filter((each) => !errorIn(each));
      versionOf(reply, bodies, expectedOf(settings, version));
      return startOf(messageOf(format, bodies, isStream, algorithm));
    } catch (error) {
      // The lenient parser has no limit on nesting but the stack.
      if (!(error instanceof BadReply || error instanceof RangeError)) throw error;
      if (error instanceof BadReply && error.code === 'wrong_version' && !endsInStartOf(version, body)) break;
    }
  }
  return '';
}

function* shorterAndShorter(json: string): Iterable<string> {
  let end = json.length;
  for (let dropped = 0; dropped <= MOST_DROPPED_MEMBERS && end > 0; dropped++) {
    yield json.slice(0, end);
    end = json.lastIndexOf(',', end - 1);
  }
}

function endsInStartOf(version: string | undefined, json: string): boolean {
  const open = json.slice(json.lastIndexOf('"') + 1);
  return open !== '' && Boolean(version?.startsWith(open));
}

function wholeEventsOf(stream: string): unknown[] {
  const events = sseMessages(stream).flatMap(({ event, data }) => (event === 'error' ? [] : jsonOrText(data)));
  return events.filter((event) => typeof event === 'object');
}

function messageOf(format: ChatFormat, bodies: unknown[], isStream: boolean, algorithm: number): ChatMessage {
  // Gemini's whole reply has the form of its events.
  if (!isStream && format !== gemini) return format.readWhole(bodies[0], algorithm);
  return format.readStream([...bodies, format.lastEvent(bodies)], algorithm);
}

/** The last call may not have ended, nor the last character. */
function startOf(message: ChatMessage): string {
  const { text } = completionOf({ ...message, content: startWithoutReasoning(message.content) });
  return (message.calls.length > 0 ? text.slice(0, -END_OF_CALLS.length) : text).replace(/\p{Surrogate}$/u, '');
}
