import type { Message } from '../../../schemas/gates/golden-prompts.ts';
import type { Ending } from '../../../schemas/gates/golden-report.ts';
import { BadReply } from '../../calls/failures.ts';

/** One way of talking to a chat model. */
export interface ChatFormat {
  headers?: Record<string, string>;
  /** The header that takes an API key, if it is not a bearer token. */
  keyHeader?: string;
  /** Where replies and their events name the model. */
  versionAt: string[];
  /** The request's fields, apart from the suite's sampling settings. */
  fields(messages: Message[], model: string): Record<string, unknown>;
  /** The fields that ask for a stream. */
  streaming?: Record<string, unknown>;
  readWhole(body: unknown, algorithm: number): ChatMessage;
  readStream(events: unknown[], algorithm: number): ChatMessage;
  /** The event that would end an unfinished stream where it is, so that it can be read. */
  lastEvent(events: unknown[]): unknown;
}

/** What a model wrote, in any format. */
export interface ChatMessage {
  id?: string | null;
  content: string;
  calls: ToolCall[];
  ending: Ending;
}

export interface ToolCall {
  name: string;
  arguments: string;
}

/** Servers pass on their model's own word for why it stopped, so one list serves every format. */
const STOP_WORDS = {
  complete: /^(stop|eos|eos_token|stop_sequence|end_turn|complete)$/i,
  cut_off:
    /^(length|model_length|max_(output_)?tokens|model_context_window_exceeded|pause_turn|continuation|too_many_tool_calls)$/i,
  refusal:
    /^(content_filter.*|refusal|guardrail_intervened|blocklist|spii|(image_)?(safety|recitation|prohibited_content))$/i,
};

export function isFinished(reason: unknown): boolean {
  return typeof reason === 'string' && STOP_WORDS.complete.test(reason);
}

export function endingOf(reason: string | null | undefined, calls: ToolCall[]): Ending {
  const early = (['refusal', 'cut_off'] as const).find((ending) => STOP_WORDS[ending].test(reason ?? ''));
  return early ?? (calls.length > 0 ? 'tool_call' : 'complete');
}

export function isInstruction({ role }: Message): boolean {
  return role === 'system' || role === 'developer';
}

/** A message's content as a list of parts, in the form of OpenAI's chat completions. */
export function partsOf({ content }: Message): Record<string, unknown>[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);
}

/** The calls that an earlier turn of the prompt made, written as in OpenAI's chat completions. */
export function callsOf({ tool_calls }: Message): (ToolCall & { id?: string })[] {
  return Array.isArray(tool_calls) ? tool_calls.map((call) => ({ id: call?.id, ...call?.function })) : [];
}

export function brokenStream(): BadReply {
  return new BadReply('broken_stream', 'the stream ended before the answer did');
}
