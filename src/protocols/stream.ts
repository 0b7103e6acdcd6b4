import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { BadReply } from '../calls/failures.ts';
import { parseJson } from '../files/json.ts';

/**
 * Algorithm 1 read two kinds of stream differently. For `chat` it ignored the names of events, and repeated keys. For
 * `verdicts` it dropped a last event that was left open, and skipped only pings and a closing `[DONE]`.
 */
export type FirstReader = 'chat' | 'verdicts';

/** The JSON of each event. An event named `error` comes as `{error}`, the way that most servers send one. */
export function eventsOf(body: string, framing: 'sse' | 'ndjson', first?: FirstReader): unknown[] {
  const messages = framing === 'sse' ? sseMessages(body, first) : ndjsonMessages(body);
  return messages.map(({ event, data }) => {
    const isError = event === 'error' && first !== 'chat';
    if (isError && first) throw new BadReply('error_reply');
    try {
      const value = first === 'chat' ? JSON.parse(data) : parseJson(data, 'an event');
      return isError ? { error: value?.error ?? (value || true) } : value;
    } catch {
      if (isError) return { error: data || true };
      throw new BadReply('bad_json', 'an event of the stream is not strict JSON');
    }
  });
}

function ndjsonMessages(body: string): EventSourceMessage[] {
  return body.split('\n').flatMap((data) => (data.trim() ? { data } : []));
}

export function sseMessages(body: string, first?: FirstReader): EventSourceMessage[] {
  const messages: EventSourceMessage[] = [];
  const parser = createParser({
    onEvent(message) {
      if (message.event !== 'ping' || first === 'chat') messages.push(message);
    },
  });
  parser.feed(body);
  if (first === 'verdicts') return messages.at(-1)?.data === '[DONE]' ? messages.slice(0, -1) : messages;
  // This ends a last event that the server left open.
  parser.feed('\n\n');
  return messages.filter(({ data }) => data && data.trim() !== '[DONE]');
}
