import { milliseconds } from '../../../schemas/common.ts';
import type { GoldenSettings } from '../../../schemas/gates/golden.ts';
import type { Message } from '../../../schemas/gates/golden-prompts.ts';
import type { Ending } from '../../../schemas/gates/golden-report.ts';
import type { Reply } from '../../../schemas/observation.ts';
import { BadReply } from '../../calls/failures.ts';
import type { Round } from '../../calls/round.ts';
import { demand } from '../../problem.ts';
import { withoutReasoning } from '../reasoning.ts';
import { MEDIA_TYPES, mediaType, readReply } from '../reply.ts';
import { isFilterError, jsonOrText } from '../server-error.ts';
import { type ExpectedVersion, headerOf, versionOf } from '../version.ts';
import { anthropicMessages } from './anthropic.ts';
import type { ChatFormat, ChatMessage } from './format.ts';
import { gemini } from './gemini.ts';
import { openAiChat } from './openai.ts';
import { openAiResponses } from './responses.ts';

export type ChatSettings = Pick<GoldenSettings, 'format' | 'version' | 'stream' | 'sampling' | 'timeout'>;

export const CHAT_FORMATS: Record<ChatSettings['format'], ChatFormat> = {
  openai: openAiChat,
  responses: openAiResponses,
  anthropic: anthropicMessages,
  gemini,
};

const MAX_ANSWER_BYTES = 2 ** 20;
/** A token's event takes about 300 bytes. */
const MAX_STREAM_BYTES = 16 * 2 ** 20;

// The second is for Cloudflare's AI Gateway, which does not obey the first.
const NO_CACHE = { 'cache-control': 'no-cache, no-store', 'cf-aig-skip-cache': 'true' };

/** Servers in JSON mode refuse a prompt that does not mention JSON, and models then write white space without end. */
const PROBE = 'Reply with one word, as JSON if you must.';
/** Fields that force a tool call or a schema, which some servers fail a greeting for not meeting. */
const FORCING = ['tool_choice', 'function_call', 'toolConfig', 'response_format', 'text'];

/** Whom to ask. */
export interface ChatModel {
  endpoint: 'candidate' | 'production';
  model: string;
  /** What every reply must name. */
  version: string | undefined;
}

export interface Completion {
  id: string | undefined;
  /** What assertions see. */
  text: string;
  ending: Ending;
  /** Set when a filter answered in the model's place. */
  filtered?: true;
}

const FILTERED: Completion = { id: undefined, text: '', ending: 'refusal', filtered: true };

export function modelFor(settings: GoldenSettings, version: string): string {
  return settings.model.replaceAll('{version}', () => version);
}

/** Everything about a round of chat requests but its name and its calls. */
export function chatRound(
  settings: ChatSettings,
  { endpoint, model, version }: ChatModel,
): Omit<Round<Message[], Completion>, 'name' | 'pages'> {
  const format = CHAT_FORMATS[settings.format];
  const relaxed = Object.fromEntries(Object.entries(settings.sampling).filter(([field]) => !FORCING.includes(field)));
  return {
    endpoint,
    headers: { ...NO_CACHE, ...format.headers },
    mediaTypes: [...MEDIA_TYPES.json, ...MEDIA_TYPES.sse],
    filters: true,
    keepHeader: headerOf(settings.version),
    request: ([messages = []]) => {
      const sampling = messages[0]?.content === PROBE ? relaxed : settings.sampling;
      return JSON.stringify({
        ...format.fields(messages, model),
        ...sampling,
        ...(settings.stream && format.streaming),
      });
    },
    read(reply, _keys, algorithm) {
      const expected = { ...expectedOf(settings, version), firstReader: algorithm === 1 ? 'chat' : undefined } as const;
      return [
        reply.status === 400
          ? readFiltered(reply, format, expected)
          : readCompletion(reply, format, expected, algorithm),
      ];
    },
    ...(version !== undefined && { probe: [{ role: 'user', content: PROBE }], isFromFilter }),
    timeoutsCount: true,
    keepsPartial: true,
    timeoutMs: milliseconds(settings.timeout),
    maxReplyBytes: MAX_ANSWER_BYTES,
    maxStreamBytes: MAX_STREAM_BYTES,
  };
}

/** What the schema cannot say, as it differs by format. */
export function checkSampling({ format, sampling }: Pick<ChatSettings, 'format' | 'sampling'>): void {
  const field = ({ responses: 'input', gemini: 'contents' } as Record<string, string>)[format] ?? 'messages';
  demand(!(field in sampling), `sampling.${field} is not allowed: the prompts supply the messages`);
  const { seed } = Object(sampling.generationConfig);
  demand(seed === undefined, 'sampling.generationConfig.seed would make every sample a copy of the first');
}

export function expectedOf(settings: ChatSettings, version: string | undefined): ExpectedVersion {
  const sources = [settings.version ?? CHAT_FORMATS[settings.format].versionAt].flat();
  return { versionAt: version === undefined ? [] : sources, version };
}

export function framingOf(reply: Reply): 'sse' | 'json' {
  return mediaType(reply) === 'text/event-stream' ? 'sse' : 'json';
}

function isFromFilter({ filtered }: Completion): boolean {
  return filtered === true;
}

/** A filtered prompt is a refusal, not an outage. Algorithm 1 knew only Azure's way of saying so. */
function readFiltered(reply: Reply, format: ChatFormat, expected: ExpectedVersion): Completion {
  const body = jsonOrText(reply.body);
  const isAzure =
    format === openAiChat && mediaType(reply) === 'application/json' && Object(body).error?.code === 'content_filter';
  if (!(expected.firstReader ? isAzure : isFilterError(body))) throw new BadReply('http_400');
  // It need not name the version, but its header must not name another.
  versionOf(reply, [], expected);
  return FILTERED;
}

function readCompletion(reply: Reply, format: ChatFormat, expected: ExpectedVersion, algorithm: number): Completion {
  const framing = framingOf(reply);
  const read = (bodies: unknown[], named: string | undefined): Completion => {
    // Text that was sent before a filter cut in has been seen, so only a reply without any is a plain refusal.
    if (algorithm > 1 && bodies.some(isFilterError) && !hasOutput(bodies)) return FILTERED;
    const message = framing === 'sse' ? format.readStream(bodies, algorithm) : format.readWhole(bodies[0], algorithm);
    if (algorithm === 1) return completionOf(message);
    const completion = completionOf({ ...message, content: withoutReasoning(message.content) });
    if (Buffer.byteLength(completion.text) > MAX_ANSWER_BYTES)
      throw new BadReply('too_large', 'the answer is too long');
    return completion.ending === 'refusal' && !completion.text && named === undefined ? FILTERED : completion;
  };
  return readReply(reply, { ...expected, framing }, read, isFromFilter);
}

/** Whether anything came but errors and the events with which the Responses API opens. */
function hasOutput(bodies: unknown[]): boolean {
  return bodies.some((body) => {
    const { response = body } = Object(body);
    return Object(response).output?.length > 0 || !(isFilterError(body) || response !== body);
  });
}

/** The answer's text, then its tool calls as a line of JSON. Call IDs are random, so they are left out. */
export function completionOf({ id, content, calls, ending }: ChatMessage): Completion {
  const json = calls.length > 0 ? JSON.stringify(calls.map((call) => ({ type: 'function', function: call }))) : '';
  return { id: id ?? undefined, text: [content, json].filter(Boolean).join('\n'), ending };
}
