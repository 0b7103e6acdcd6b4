import * as z from 'zod';
import { expectShape } from '../reply.ts';
import { jsonOrText } from '../server-error.ts';
import { brokenStream, type ChatFormat, type ChatMessage, endingOf, isInstruction, partsOf } from './format.ts';

const Text = z.string().optional();
const Block = z.object({ type: z.string(), text: Text, name: Text, input: z.unknown().optional() });
type Block = z.infer<typeof Block>;

const Whole = z.object({ id: Text, model: Text, content: z.array(Block), stop_reason: z.string().nullish() });
type Whole = z.infer<typeof Whole>;

const StreamEvent = z.object({
  type: z.string(),
  index: z.int().default(0),
  message: Whole.optional(),
  content_block: Block.optional(),
  delta: z.object({ text: Text, partial_json: Text, stop_reason: z.string().nullish() }).optional(),
});

/** Anthropic's Messages API. */
export const anthropicMessages: ChatFormat = {
  headers: { 'anthropic-version': '2023-06-01' },
  keyHeader: 'x-api-key',
  versionAt: ['$.model', '$.message.model'],
  fields(messages, model) {
    const system = messages.filter(isInstruction).flatMap(partsOf);
    return {
      model,
      // The API has no default for it. The suite's sampling settings may replace this one.
      max_tokens: 1024,
      ...(system.length > 0 && { system }),
      messages: messages.filter((message) => !isInstruction(message)),
    };
  },
  streaming: { stream: true },
  readWhole: (body, algorithm) => messageOf(expectShape(Whole, body, 'an Anthropic message'), algorithm),
  readStream: (events, algorithm) => messageOf(joinStream(events), algorithm),
  lastEvent: () => ({ type: 'message_stop', delta: { stop_reason: 'max_tokens' } }),
};

function joinStream(bodies: unknown[]): Whole {
  const events = bodies.map((event) => expectShape(StreamEvent, event, 'a stream of Anthropic events'));
  const start = events.find(({ type }) => type === 'message_start')?.message;
  const stop_reason = events.findLast(({ delta }) => delta?.stop_reason)?.delta?.stop_reason;
  if (!start || !stop_reason || !events.some(({ type }) => type === 'message_stop')) throw brokenStream();

  const blocks = new Map<number, Block & { json: string }>();
  for (const { type, index, content_block, delta } of events) {
    if (content_block) blocks.set(index, { ...content_block, json: '' });
    if (type !== 'content_block_delta') continue;
    const block = blocks.get(index);
    if (!block) throw brokenStream();
    block.text = (block.text ?? '') + (delta?.text ?? '');
    block.json += delta?.partial_json ?? '';
  }
  // A tool call that was cut off is not JSON, and is judged as the text that it is.
  const content = [...blocks.values()].map((block) =>
    block.json ? { ...block, input: jsonOrText(block.json) } : block,
  );
  return { ...start, content, stop_reason };
}

function messageOf({ id, content, stop_reason }: Whole, algorithm: number): ChatMessage {
  const calls = content
    .filter(({ type }) => (algorithm > 1 ? type.endsWith('tool_use') : type === 'tool_use'))
    .map(({ name = '', input = {} }) => ({ name, arguments: JSON.stringify(input) }));
  const text = content.map((block) => (block.type === 'text' ? block.text : '')).join('');
  return { id, content: text, calls, ending: endingOf(stop_reason, calls) };
}
