import * as z from 'zod';
import type { Message } from '../../../schemas/gates/golden-prompts.ts';
import { BadReply } from '../../calls/failures.ts';
import { expectShape } from '../reply.ts';
import { jsonOrText } from '../server-error.ts';
import {
  brokenStream,
  type ChatFormat,
  type ChatMessage,
  callsOf,
  endingOf,
  isInstruction,
  partsOf,
} from './format.ts';

const Text = z.string().optional();
const Part = z.object({
  text: Text,
  thought: z.boolean().optional(),
  executableCode: z.unknown().optional(),
  toolCall: z.unknown().optional(),
  functionCall: z.object({ name: Text, args: z.unknown().optional(), partialArgs: z.never().optional() }).optional(),
});
const Candidate = z.object({ content: z.object({ parts: z.array(Part).optional() }).optional(), finishReason: Text });

/** A whole reply, or one piece of a streamed one. */
const Piece = z.object({
  responseId: Text,
  candidates: z.array(Candidate).max(1).default([]),
  promptFeedback: z.object({ blockReason: Text }).optional(),
});

/** Gemini's generateContent. The URL names the model, and says whether to stream. */
export const gemini: ChatFormat = {
  keyHeader: 'x-goog-api-key',
  versionAt: ['$.modelVersion', '$[*].modelVersion'],
  fields(messages) {
    const instructions = messages.filter(isInstruction).flatMap(partsOf).map(partFor);
    return {
      ...(instructions.length > 0 && { systemInstruction: { parts: instructions } }),
      contents: turnsOf(messages),
    };
  },
  // Without `alt=sse` a stream is one JSON array.
  readWhole: (body) => read([body].flat(), () => new BadReply('wrong_schema', 'the reply has no finished candidate')),
  readStream: (events) => read(events, brokenStream),
  lastEvent: () => ({ candidates: [{ finishReason: 'MAX_TOKENS' }] }),
};

function read(bodies: unknown[], unfinished: () => BadReply): ChatMessage {
  const pieces = bodies.map((body) => expectShape(Piece, body, 'a Gemini reply with one candidate'));
  const candidates = pieces.flatMap((piece) => piece.candidates);
  const isBlocked = pieces.some(({ promptFeedback }) => promptFeedback?.blockReason);
  const reason = candidates.findLast(({ finishReason }) => finishReason)?.finishReason;
  if (!reason && !isBlocked) throw unfinished();
  if (reason === 'MALFORMED_FUNCTION_CALL' || reason === 'UNEXPECTED_TOOL_CALL')
    throw new BadReply('error_reply', 'the model wrote a tool call that its server would not pass on');

  const parts = candidates.flatMap(({ content }) => content?.parts ?? []).filter(({ thought }) => !thought);
  const calls = parts.flatMap(({ functionCall: call, executableCode, toolCall }) => {
    if (call) return { name: call.name ?? '', arguments: JSON.stringify(call.args ?? {}) };
    const builtIn = Object.entries({ executableCode, toolCall }).filter(([, input]) => input);
    return builtIn.map(([name, input]) => ({ name, arguments: JSON.stringify(input) }));
  });
  return {
    id: pieces.find(({ responseId }) => responseId)?.responseId,
    content: parts.map(({ text }) => text).join(''),
    calls,
    ending: isBlocked ? 'refusal' : endingOf(reason, calls),
  };
}

function turnsOf(messages: Message[]): unknown[] {
  const names = new Map<unknown, string>(messages.flatMap(callsOf).map(({ id, name }) => [id, name]));
  const turns: { role: string; parts: unknown[] }[] = [];
  for (const [at, message] of messages.entries()) {
    if (isInstruction(message)) continue;
    const { role, content, tool_call_id } = message;
    const calls = callsOf(message).map(({ name, arguments: json }) => ({
      functionCall: { name, args: jsonOrText(json) },
    }));
    const parts =
      role === 'tool'
        ? [{ functionResponse: { name: names.get(tool_call_id) ?? message.name, response: { output: content } } }]
        : [...partsOf(message).map(partFor), ...calls];
    // The results of one turn's calls must come back in one turn.
    if (role === 'tool' && messages[at - 1]?.role === 'tool') turns.at(-1)?.parts.push(...parts);
    else turns.push({ role: role === 'assistant' ? 'model' : 'user', parts });
  }
  return turns;
}

/** A part that is written for this API already is sent as it is. */
function partFor(part: Record<string, unknown>): unknown {
  if (part.type === 'text') return { text: part.text };
  if (part.type !== 'image_url') return part;
  const { url } = Object(part.image_url);
  const [, mimeType, data] = /^data:([^;,]+);base64,(.*)$/s.exec(url) ?? [];
  return data ? { inlineData: { mimeType, data } } : { fileData: { fileUri: url } };
}
