import * as z from 'zod';
import type { Message } from '../../../schemas/gates/golden-prompts.ts';
import { BadReply } from '../../calls/failures.ts';
import { expectShape } from '../reply.ts';
import {
  brokenStream,
  type ChatFormat,
  type ChatMessage,
  callsOf,
  endingOf,
  partsOf,
  type ToolCall,
} from './format.ts';

const Text = z.string().nullish();
const Part = z.object({ type: z.string(), text: Text, refusal: Text });
const Item = z.looseObject({
  type: z.string(),
  content: z.array(Part).nullish(),
  name: Text,
  arguments: z.unknown().optional(),
  input: z.unknown().optional(),
});
const Whole = z.object({
  id: Text,
  status: Text,
  incomplete_details: z.object({ reason: Text }).nullish(),
  output: z.array(Item),
});
const StreamEvent = z.object({ type: z.string(), response: z.unknown().optional(), item: z.unknown().optional() });

const LAST_EVENTS = ['response.completed', 'response.incomplete', 'response.failed'];
const CALL = /_call$|_approval_request$/;
const TEXT_DELTA = /^response\.(output_text|refusal)\.delta$/;
const CALL_DELTA = /_call_(arguments|input|code)\.delta$/;
/** The fields of a call that the model did not write. */
const SERVERS_OWN = /^(type|id|call_id|status|outputs?|results?)$/;

/** OpenAI's Responses API. */
export const openAiResponses: ChatFormat = {
  versionAt: ['$.model', '$.response.model'],
  // Left to itself, the API keeps every prompt for later retrieval.
  fields: (messages, model) => ({ model, input: messages.flatMap(itemsOf), store: false }),
  streaming: { stream: true },
  readWhole,

  readStream(bodies) {
    const events = bodies.map((event) => expectShape(StreamEvent, event, 'a stream of response events'));
    const last = events.findLast(({ type }) => LAST_EVENTS.includes(type));
    if (!last) throw brokenStream();
    // The last event repeats the whole output, except on servers that leave it to the items.
    const items = events.filter(({ type }) => type === 'response.output_item.done').map(({ item }) => item);
    const response = Object(last.response);
    return readWhole(response.output?.length ? response : { ...response, output: items });
  },

  lastEvent(bodies) {
    const items = new Map<unknown, z.infer<typeof Item>>();
    for (const { type, output_index, item, delta } of bodies.map(Object)) {
      const open = items.get(output_index) ?? { type: 'message' };
      if (item) items.set(output_index, item);
      else if (TEXT_DELTA.test(type)) {
        const text = (open.content?.[0]?.text ?? '') + delta;
        items.set(output_index, { ...open, content: [{ type: 'output_text', text }] });
      } else if (CALL_DELTA.test(type))
        items.set(output_index, { ...open, arguments: `${open.arguments ?? ''}${delta}` });
    }
    return { type: 'response.incomplete', response: { output: [...items.values()] } };
  },
};

function readWhole(body: unknown): ChatMessage {
  const { id, status, incomplete_details, output } = expectShape(Whole, body, 'a response with output');
  if (status && status !== 'completed' && status !== 'incomplete')
    throw new BadReply('error_reply', 'the response is not finished');
  const parts = output.flatMap(({ type, content }) => (type === 'message' ? (content ?? []) : []));
  const calls = output.filter(({ type }) => CALL.test(type)).map(toolCallOf);
  const reason = status === 'incomplete' ? (incomplete_details?.reason ?? 'length') : undefined;
  return {
    id,
    content: parts.map(({ type, text, refusal }) => (type === 'output_text' ? text : refusal)).join(''),
    calls,
    ending: parts.some(({ type }) => type === 'refusal') ? 'refusal' : endingOf(reason, calls),
  };
}

/** Each built-in tool has fields of its own, such as a shell's `action`. */
function toolCallOf(item: z.infer<typeof Item>): ToolCall {
  const written = Object.fromEntries(Object.entries(item).filter(([field]) => !SERVERS_OWN.test(field)));
  return { name: item.name ?? item.type, arguments: textOf(item.arguments ?? item.input ?? written) };
}

function textOf(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

function itemsOf(message: Message): unknown[] {
  const { role } = message;
  const content = Array.isArray(message.content)
    ? partsOf(message).map((part) => partFor(role, part))
    : message.content;
  if (role === 'tool') return [{ type: 'function_call_output', call_id: message.tool_call_id, output: content ?? '' }];
  const calls = callsOf(message).map(({ id, ...call }) => ({ type: 'function_call', call_id: id, ...call }));
  // OpenAI infers the type of an item, but llama.cpp refuses an assistant's turn without one.
  return content === null ? calls : [{ type: 'message', role, content }, ...calls];
}

/** A part that is written for this API already is sent as it is. */
function partFor(role: Message['role'], part: Record<string, unknown>): unknown {
  if (part.type === 'text') return { ...part, type: role === 'assistant' ? 'output_text' : 'input_text' };
  if (part.type !== 'image_url') return part;
  const { url, detail = 'auto' } = Object(part.image_url);
  return { type: 'input_image', image_url: url, detail };
}
