import * as z from 'zod';
import { BadReply } from '../../calls/failures.ts';
import { expectShape } from '../reply.ts';
import { jsonOrText } from '../server-error.ts';
import { brokenStream, type ChatFormat, type ChatMessage, endingOf, type ToolCall } from './format.ts';

const Text = z.string().nullish();
const CalledFunction = z.object({ name: Text, arguments: Text });
const CallPart = z.object({
  index: z.int().optional(),
  id: z.unknown().optional(),
  function: CalledFunction.nullish(),
  custom: z.object({ name: Text, input: Text }).nullish(),
});
type CallPart = z.infer<typeof CallPart>;

/** A whole message, or one piece of a streamed one. */
const Delta = z.object({
  content: z.union([Text, z.array(z.object({ type: z.string(), text: Text }))]).optional(),
  refusal: Text,
  tool_calls: z.array(CallPart).nullish(),
  function_call: CalledFunction.nullish(),
});
type Delta = z.infer<typeof Delta>;

const Origin = z.object({ id: z.coerce.string().nullish(), model: Text });
const Whole = Origin.extend({ choices: z.tuple([z.object({ message: Delta.nullish(), finish_reason: Text })]) });
const Piece = Origin.extend({ choices: z.array(z.object({ delta: Delta.nullish(), finish_reason: Text })).max(1) });

/** OpenAI's chat completions, as vLLM, SGLang, Ollama, Azure and most gateways also speak them. */
export const openAiChat: ChatFormat = {
  versionAt: ['$.model'],
  fields: (messages, model) => ({ model, messages }),
  streaming: { stream: true },
  lastEvent: () => ({ choices: [{ finish_reason: 'length' }] }),

  readWhole(body, algorithm) {
    const { id, choices } = expectShape(Whole, body, 'a chat completion with one choice');
    const [{ message, finish_reason }] = choices;
    // Gemini leaves out the message that it has filtered.
    if (!message && (algorithm === 1 || endingOf(finish_reason, []) !== 'refusal'))
      throw new BadReply('wrong_schema', 'the reply has no message');
    // Some servers give every call of a whole message the index 0.
    const tool_calls = message?.tool_calls?.map((call, index) => ({ ...call, index }));
    return { id, ...assemble([{ ...message, tool_calls }], finish_reason, algorithm) };
  },

  readStream(events, algorithm) {
    const pieces = events.map((event) => expectShape(Piece, event, 'a stream of chat completion chunks'));
    const choices = pieces.flatMap((piece) => piece.choices);
    const reason = choices.findLast((choice) => choice.finish_reason)?.finish_reason;
    if (!reason) throw brokenStream();
    const deltas = choices.flatMap((choice) => choice.delta ?? []);
    return { id: pieces.find(({ id }) => id)?.id, ...assemble(deltas, reason, algorithm) };
  },
};

function assemble(deltas: Delta[], reason: string | null | undefined, algorithm: number): ChatMessage {
  // vLLM aborts what it is writing when it shuts down.
  if (reason === 'abort') throw new BadReply('overloaded', 'the server gave up on the answer');
  if (reason === 'error') throw new BadReply('error_reply', 'the model stopped on an error');
  const refusal = deltas.map((delta) => delta.refusal).join('');
  const calls = toolCallsOf(deltas, algorithm);
  return {
    content: deltas.map(contentOf).join('') + refusal,
    calls,
    ending: refusal ? 'refusal' : endingOf(reason, calls),
  };
}

function contentOf({ content }: Delta): string {
  if (!Array.isArray(content)) return content ?? '';
  return content.map(({ type, text }) => (type === 'text' ? text : '')).join('');
}

type OpenCall = ToolCall & Pick<CallPart, 'id'>;

function toolCallsOf(deltas: Delta[], algorithm: number): ToolCall[] {
  const calls: OpenCall[] = [];
  const latest = new Map<number, OpenCall>();
  for (const { tool_calls, function_call } of deltas) {
    const isOldStyle = function_call && (algorithm === 1 || !tool_calls?.length);
    const parts: CallPart[] = isOldStyle ? [{ function: function_call }] : (tool_calls ?? []);
    for (const [place, part] of (algorithm > 1 ? parts.map(asFunction) : parts).entries()) {
      let call = latest.get(part.index ?? place);
      if (!call || (algorithm > 1 && beginsAnother(part, call))) {
        call = { id: part.id, name: '', arguments: '' };
        calls.push(call);
        latest.set(part.index ?? place, call);
      }
      call.name ||= part.function?.name ?? '';
      call.arguments += part.function?.arguments ?? '';
    }
  }
  return calls.map(({ id: _id, ...call }) => call);
}

function asFunction({ custom, ...part }: CallPart): CallPart {
  return custom ? { ...part, function: { name: custom.name, arguments: custom.input } } : part;
}

/** Some servers stream every call under one index, and some repeat a call's name, or change its ID, in every piece. */
function beginsAnother({ id, function: part }: CallPart, call: OpenCall): boolean {
  if (!part?.name || !call.name) return false;
  if (part.name !== call.name) return true;
  const isWhole = typeof jsonOrText(call.arguments) === 'object';
  return isWhole && Boolean(part.arguments || (id && id !== call.id));
}
