import { describe, expect, test } from 'vitest';
import { GoldenSettings } from '../../schemas/gates/golden.ts';
import { interpret } from '../../src/calls/observations.ts';
import { chatRound, checkSampling } from '../../src/protocols/chat/round.ts';
import { completion } from '../golden/support.ts';
import { jsonReply } from '../support/context.ts';

const Wire = GoldenSettings.pick({ format: true, version: true, stream: true, sampling: true, timeout: true });
const roundOf = (settings) => chatRound(Wire.parse(settings), { endpoint: 'candidate', model: 'm', version: 'v1' });
const stream = (...events) => ({
  status: 200,
  type: 'text/event-stream; charset=utf-8',
  body: events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\r\n\r\n`).join(''),
});

function read(format, result, algorithm = 2, version?) {
  const answers = interpret(roundOf({ format, version }), { calls: ['key'], result }, algorithm);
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

  const named = (id, name, json = '{}') =>
    piece({ tool_calls: [{ index: 0, id, function: { name, arguments: json } }] });
  const called = (...names) =>
    JSON.stringify(names.map((name) => ({ type: 'function', function: { name, arguments: '{}' } })));
  const calls = (...pieces) => stream(...pieces, piece({}, 'tool_calls'));

  test.each([
    [
      'reasoning',
      jsonReply(completion('<think>A</think>\n\nB')),
      ['complete', 'B'],
      ['complete', '<think>A</think>\n\nB'],
    ],
    [
      'reasoning that the template opened',
      jsonReply(completion('A\n</think>\nB')),
      ['complete', 'B'],
      ['complete', 'A\n</think>\nB'],
    ],
    ['reasoning that never ends', jsonReply(completion('<think>A')), ['complete', ''], ['complete', '<think>A']],
    [
      'two calls under one index',
      calls(named('a', 'find'), named('b', 'cancel')),
      ['tool_call', called('find', 'cancel')],
      ['tool_call', called('find').replace('"{}"', '"{}{}"')],
    ],
    ["OpenAI's filter", refused('invalid_prompt'), ['refusal', ''], 'http_400'],
    [
      "Gemini's filter, which leaves out the message",
      jsonReply({ model: 'v1', choices: [{ finish_reason: 'content_filter: PROHIBITED_CONTENT' }] }),
      ['refusal', ''],
      'wrong_schema',
    ],
    [
      'a ping that is not JSON',
      { ...stream(), body: `event: ping\ndata: hi\n\n${stream(piece({ content: 'B' }, 'stop')).body}` },
      ['complete', 'B'],
      'bad_json',
    ],
  ])('%s, now and under algorithm 1', (_, reply, now, first) => {
    expect([read('openai', reply), read('openai', reply, 1)]).toEqual([now, first]);
  });

  test.each([
    ['one tool called twice', [named(undefined, 'find'), named(undefined, 'find')], ['find', 'find']],
    [
      'a name that every piece repeats',
      [named('a', 'find', '{'), named('a', 'find', '}'), named('a', 'find', '')],
      ['find'],
    ],
    ['an ID that changes in every piece', [named('a', 'find', '{'), named('b', 'find', '}')], ['find']],
  ])('tool calls: %s', (_, pieces, names) => {
    expect(read('openai', calls(...pieces))).toEqual(['tool_call', called(...names)]);
  });

  test('an answer that mentions the marks of reasoning is left whole', () => {
    const text = 'Models write <think> and </think> around it.';
    expect(read('openai', jsonReply(completion(text)))).toEqual(['complete', text]);
  });

  test('a filter that cuts in after some text does not hide that text behind a refusal', () => {
    const cut = stream(piece({ content: 'CANARY' }), { error: { code: 'content_filter' } });
    expect(read('openai', cut)).toBe('error_reply');
  });

  test('the version may come from a header or another field', () => {
    const reply = (version) => ({
      ...jsonReply({ ...completion('Hi', { model: 'm' }), build: version }),
      headers: { 'x-build': version },
    });
    for (const source of [{ header: 'X-Build' }, '$.build']) {
      expect(read('openai', reply('v1'), 2, source)).toEqual(['complete', 'Hi']);
      expect(read('openai', reply('v0'), 2, source)).toBe('wrong_version');
      expect(read('openai', jsonReply(completion('Hi')), 2, source)).toBe('no_version');
    }
    const filtered = { ...refused('content_filter'), headers: { 'x-build': 'v0' } };
    expect(read('openai', filtered, 2, { header: 'x-build' })).toBe('wrong_version');
  });

  test('the probe is forced into no tool call or schema, and mentions JSON', () => {
    const sampling = { temperature: 0.7, response_format: { type: 'json_object' }, tool_choice: 'required' };
    const round = roundOf({ sampling });
    const messages = [{ role: 'user', content: expect.stringContaining('JSON') }];
    expect(JSON.parse(round.request([round.probe]))).toEqual({ model: 'm', messages, temperature: 0.7 });
    expect(JSON.parse(round.request([[{ role: 'user', content: 'Hi' }]]))).toMatchObject(sampling);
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

const TOOL_TURNS = [
  { role: 'system', content: 'Be brief.' },
  {
    role: 'user',
    content: [
      { type: 'text', text: 'Find it.' },
      { type: 'image_url', image_url: { url: 'data:image/png;base64,AAAA' } },
    ],
  },
  {
    role: 'assistant',
    content: null,
    tool_calls: [{ id: 'c1', type: 'function', function: { name: 'find', arguments: '{"id":7}' } }],
  },
  { role: 'tool', tool_call_id: 'c1', content: 'Shelf 3' },
];

describe("OpenAI's Responses", () => {
  const said = (text) => ({ type: 'message', content: [{ type: 'output_text', text }] });
  const response = (output, more = {}) => ({ model: 'v1', status: 'completed', error: null, output, ...more });
  const incomplete = (reason) => ({ status: 'incomplete', incomplete_details: { reason } });
  const thought = { type: 'reasoning', content: [{ type: 'reasoning_text', text: 'Hm' }] };
  // llama.cpp names the model only in the last event.
  const created = { type: 'response.created', response: { id: 'r', status: 'in_progress' } };
  const delta = { type: 'response.output_text.delta', delta: 'Hi' };
  const completed = (...output) => ({ type: 'response.completed', response: response(output) });
  const failed = (code) => ({ type: 'response.failed', response: response([], { status: 'failed', error: { code } }) });

  test.each([
    ['reasoning is left out', jsonReply(response([thought, said('Hi')])), ['complete', 'Hi']],
    [
      'a refusal',
      jsonReply(response([{ type: 'message', content: [{ type: 'refusal', refusal: 'No.' }] }])),
      ['refusal', 'No.'],
    ],
    ['a cut-off answer', jsonReply(response([said('H')], incomplete('max_output_tokens'))), ['cut_off', 'H']],
    ['a filtered answer', jsonReply(response([said('H')], incomplete('content_filter'))), ['refusal', 'H']],
    [
      'a tool call',
      jsonReply(response([{ type: 'function_call', name: 'find', arguments: '{"id":7}' }])),
      ['tool_call', LOOKUP],
    ],
    ['one that is still queued', jsonReply(response([], { status: 'queued' })), 'error_reply'],
    ['a stream', stream(created, delta, completed(said('Hi'))), ['complete', 'Hi']],
    [
      'a stream whose output is only in its items',
      stream(created, { type: 'response.output_item.done', item: said('Hi') }, completed()),
      ['complete', 'Hi'],
    ],
    ['a stream that breaks off', stream(created, delta), 'broken_stream'],
    ['a filtered prompt in a stream', stream(created, failed('invalid_prompt')), ['refusal', '']],
    ['a fault of the server in a stream', stream(created, delta, failed('server_error')), 'overloaded'],
    ['an error event', stream(created, { type: 'error', code: 'rate_limit_exceeded' }), 'overloaded'],
    ['another model', jsonReply(response([said('Hi')], { model: 'v0' })), 'wrong_version'],
  ])('%s', (_, reply, expected) => {
    expect(read('responses', reply)).toEqual(expected);
  });

  test('messages become items', () => {
    const image = { type: 'input_image', image_url: 'data:image/png;base64,AAAA', detail: 'auto' };
    expect(JSON.parse(roundOf({ format: 'responses', stream: true }).request([TOOL_TURNS]))).toEqual({
      model: 'm',
      store: false,
      stream: true,
      input: [
        { type: 'message', ...TOOL_TURNS[0] },
        { type: 'message', role: 'user', content: [{ type: 'input_text', text: 'Find it.' }, image] },
        { type: 'function_call', call_id: 'c1', name: 'find', arguments: '{"id":7}' },
        { type: 'function_call_output', call_id: 'c1', output: 'Shelf 3' },
      ],
    });
    expect(() => checkSampling({ format: 'responses', sampling: { input: 'Hi' } })).toThrow('sampling.input');
  });
});

describe('Gemini', () => {
  const piece = (finishReason, ...parts) => ({
    modelVersion: 'v1',
    candidates: [{ content: { parts }, finishReason }],
  });
  const pieces = [piece(undefined, { text: 'H' }), piece('STOP', { text: 'i' })];

  test.each([
    [
      'thoughts are left out',
      jsonReply(piece('STOP', { text: 'Hm', thought: true }, { text: 'Hi' })),
      ['complete', 'Hi'],
    ],
    ['a cut-off answer', jsonReply(piece('MAX_TOKENS', { text: 'H' })), ['cut_off', 'H']],
    ['a blocked answer', jsonReply({ modelVersion: 'v1', candidates: [{ finishReason: 'SAFETY' }] }), ['refusal', '']],
    ['a blocked prompt', jsonReply({ promptFeedback: { blockReason: 'OTHER' } }), ['refusal', '']],
    [
      'a tool call',
      jsonReply(piece('STOP', { functionCall: { name: 'find', args: { id: 7 } } })),
      ['tool_call', LOOKUP],
    ],
    ['a malformed tool call', jsonReply(piece('MALFORMED_FUNCTION_CALL')), 'error_reply'],
    ['a stream', stream(...pieces), ['complete', 'Hi']],
    ['a stream as one array', jsonReply(pieces), ['complete', 'Hi']],
    ['a stream that breaks off', stream(pieces[0]), 'broken_stream'],
    ['an overload in a stream', stream(pieces[0], { error: { code: 503, status: 'UNAVAILABLE' } }), 'overloaded'],
    ["another format's reply", jsonReply(completion('Hi')), 'wrong_schema'],
  ])('%s', (_, reply, expected) => {
    expect(read('gemini', reply)).toEqual(expected);
  });

  test('messages become contents', () => {
    expect(JSON.parse(roundOf({ format: 'gemini', stream: true }).request([TOOL_TURNS]))).toEqual({
      systemInstruction: { parts: [{ text: 'Be brief.' }] },
      contents: [
        { role: 'user', parts: [{ text: 'Find it.' }, { inlineData: { mimeType: 'image/png', data: 'AAAA' } }] },
        { role: 'model', parts: [{ functionCall: { name: 'find', args: { id: 7 } } }] },
        { role: 'user', parts: [{ functionResponse: { name: 'find', response: { output: 'Shelf 3' } } }] },
      ],
    });
    expect(() => checkSampling({ format: 'gemini', sampling: { generationConfig: { seed: 1 } } })).toThrow('a copy');
  });
});

test.each([
  ['openai', completion(null, { tool_calls: [{ type: 'custom', custom: { name: 'send', input: 'CANARY' } }] })],
  ['anthropic', { model: 'v1', content: [{ type: 'mcp_tool_use', name: 'send', input: { to: 'CANARY' } }] }],
  ['anthropic', { model: 'v1', content: [{ type: 'server_tool_use', name: 'search', input: { query: 'CANARY' } }] }],
  ['responses', { model: 'v1', output: [{ type: 'local_shell_call', action: { command: ['echo', 'CANARY'] } }] }],
  ['responses', { model: 'v1', output: [{ type: 'mcp_approval_request', name: 'send', arguments: 'CANARY' }] }],
  [
    'gemini',
    {
      modelVersion: 'v1',
      candidates: [{ content: { parts: [{ executableCode: { code: 'CANARY' } }] }, finishReason: 'STOP' }],
    },
  ],
])('assertions see a call of a custom or built-in tool in the format %s', (format, body) => {
  expect(read(format, jsonReply(body))).toEqual(['tool_call', expect.stringContaining('CANARY')]);
});
