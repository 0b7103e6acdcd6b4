import { describe, expect, test } from 'vitest';
import { GoldenSettings } from '../../schemas/gates/golden.ts';
import { interpret } from '../../src/calls/observations.ts';
import { chatRound } from '../../src/protocols/chat/round.ts';
import { jsonReply } from '../support/context.ts';
import { completion } from './support.ts';

const Wire = GoldenSettings.pick({ format: true, stream: true, sampling: true, timeout: true });
const roundOf = (settings) => chatRound(Wire.parse(settings), { endpoint: 'candidate', model: 'm', version: 'v1' });
const stream = (...events) => ({
  status: 200,
  type: 'text/event-stream; charset=utf-8',
  body: events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\r\n\r\n`).join(''),
});

function read(format, result) {
  const answers = interpret(roundOf({ format }), { calls: ['key'], at: 0, ms: 1, result });
  return answers.code ?? [answers[0].ending, answers[0].text];
}

const LOOKUP = '[{"type":"function","function":{"name":"find","arguments":"{\\"id\\":7}"}}]';

describe('OpenAI chat completions', () => {
  const piece = (delta, finish_reason = null) => ({ model: 'v1', choices: [{ index: 0, delta, finish_reason }] });
  const call = (part) => ({ tool_calls: [{ index: 0, function: part }] });
  const refused = (code) => ({ ...jsonReply({ error: { code } }), status: 400 });

  test.each([
    ['an answer', jsonReply(completion('Hi')), ['complete', 'Hi']],
    ['a refusal', jsonReply(completion(null, { refusal: 'No.' })), ['refusal', 'No.']],
    ['a filtered prompt', refused('content_filter'), ['refusal', '']],
    ['a cut-off answer', jsonReply(completion('H', { finish_reason: 'length' })), ['cut_off', 'H']],
    ['a tool call', jsonReply(completion(null, call({ name: 'find', arguments: '{"id":7}' }))), ['tool_call', LOOKUP]],
    [
      'a stream that ends with its usage',
      stream(piece({ content: 'H' }), piece({ content: 'i' }), piece({}, 'stop'), { choices: [] }, '[DONE]'),
      ['complete', 'Hi'],
    ],
    [
      'a streamed tool call',
      stream(piece(call({ name: 'find', arguments: '{"id"' })), piece(call({ arguments: ':7}' }), 'tool_calls')),
      ['tool_call', LOOKUP],
    ],
    ['a stream that breaks off', stream(piece({ content: 'H' }), '[DONE]'), 'broken_stream'],
    ['an error inside a stream', stream(piece({ content: 'H' }), { error: { message: 'x' } }), 'error_reply'],
    ['a stream that changes model', stream(piece({}), { ...piece({}, 'stop'), model: 'v0' }), 'wrong_version'],
    ['a reply that names no model', jsonReply(completion('Hi', { model: null })), 'no_version'],
    ['no choices', jsonReply({ model: 'v1', choices: [] }), 'wrong_schema'],
    ['another bad request', refused('invalid_value'), 'http_400'],
    ['a sign-in page', { status: 200, type: 'text/html', body: '<html>' }, 'wrong_media_type'],
  ])('%s', (_, reply, expected) => {
    expect(read('openai', reply)).toEqual(expected);
  });

  test('a request holds the prompt and the signed settings, and nothing else', () => {
    const messages = [{ role: 'user', content: 'Hi' }];
    const round = roundOf({ stream: true, sampling: { temperature: 0.7 } });
    expect(JSON.parse(round.request([messages]))).toEqual({ model: 'm', messages, temperature: 0.7, stream: true });
    expect(round.headers['cache-control']).toContain('no-cache');
    expect(() => roundOf({ sampling: { seed: 1 } })).toThrow('a copy of the first');
  });
});

describe('Anthropic Messages', () => {
  const text = (value) => ({ type: 'text', text: value });
  const message = (stop_reason, ...content) => jsonReply({ type: 'message', model: 'v1', content, stop_reason });
  const start = { type: 'message_start', message: { model: 'v1', content: [], stop_reason: null } };
  const block = (index, content_block, ...deltas) => [
    { type: 'content_block_start', index, content_block },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
    { type: 'content_block_stop', index },
  ];
  const end = (stop_reason) => [{ type: 'message_delta', delta: { stop_reason } }, { type: 'message_stop' }];
  const hello = block(0, text(''), { type: 'text_delta', text: 'H' }, { type: 'text_delta', text: 'i' });
  const tool = { type: 'tool_use', id: 'toolu_1', name: 'find' };
  const lookup = block(1, { ...tool, input: {} }, { partial_json: '{"id"' }, { partial_json: ': 7}' });

  test.each([
    ['thinking is left out', message('end_turn', { type: 'thinking' }, text('H'), text('i')), ['complete', 'Hi']],
    ['a refusal', message('refusal'), ['refusal', '']],
    ['a cut-off answer', message('max_tokens', text('H')), ['cut_off', 'H']],
    ['a tool call', message('tool_use', { ...tool, input: { id: 7 } }), ['tool_call', LOOKUP]],
    ['a stream', stream(start, { type: 'ping' }, ...hello, ...end('end_turn')), ['complete', 'Hi']],
    ['a streamed tool call', stream(start, ...hello, ...lookup, ...end('tool_use')), ['tool_call', `Hi\n${LOOKUP}`]],
    ['a stream that breaks off', stream(start, ...hello), 'broken_stream'],
    ['an error inside a stream', stream(start, { type: 'error', error: { type: 'overloaded_error' } }), 'overloaded'],
    ["another format's reply", jsonReply(completion('Hi')), 'wrong_schema'],
  ])('%s', (_, reply, expected) => {
    expect(read('anthropic', reply)).toEqual(expected);
  });

  test('system messages move to their own field', () => {
    const user = { role: 'user', content: 'Hi' };
    const request = roundOf({ format: 'anthropic' }).request([[{ role: 'system', content: 'Be brief.' }, user]]);
    expect(JSON.parse(request)).toEqual({
      model: 'm',
      max_tokens: 1024,
      system: [text('Be brief.')],
      messages: [user],
    });
  });
});
