// What a reply that broke off shows, and what that can prove.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Assertion } from '../../schemas/gates/golden-prompts.ts';
import { BadReply } from '../../src/calls/failures.ts';
import { observationOf, unpack } from '../../src/calls/observations.ts';
import { RequestPool } from '../../src/calls/request-pool.ts';
import { compileAssertion, isBrokenByStart } from '../../src/gates/golden/assertions.ts';
import { trigrams } from '../../src/gates/golden/vectors.ts';
import { readPartial } from '../../src/protocols/chat/partial.ts';
import { chatRound } from '../../src/protocols/chat/round.ts';
import { connect, mayStand } from '../../src/protocols/http.ts';

const MODEL = { endpoint: 'candidate', model: 'm', version: 'v1' };
const PIECES = ['<thi', 'nk>Hm</think>', 'Say "語", ', 'CANARY', ', and 😀 more'];
const ANSWER = 'Say "語", CANARY, and 😀 more';
const [text, model] = [PIECES.join(''), 'v1'];
const whole = (value) => ({ status: 200, type: 'application/json', body: JSON.stringify(value) });
const stream = (...events) => ({
  status: 200,
  type: 'text/event-stream',
  body: events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''),
});
const deltas = (...each) => stream(...each.map((delta) => ({ model, choices: [{ delta }] })));
const startOf = (format, reply) => readPartial({ format }, MODEL, reply, 2);

describe('a partial reply', () => {
  const message = { type: 'message', content: [{ type: 'output_text', text }] };
  test.each([
    ['openai', whole({ choices: [{ message: { content: text }, finish_reason: 'stop' }], model })],
    ['openai', deltas(...PIECES.map((content) => ({ content })))],
    [
      'anthropic',
      whole({
        model,
        content: [
          { type: 'text', text },
          { type: 'text', text: '' },
        ],
        stop_reason: 'end_turn',
      }),
    ],
    [
      'anthropic',
      stream(
        { type: 'message_start', message: { model, content: [] } },
        { type: 'content_block_start', content_block: { type: 'text', text: '' } },
        ...PIECES.map((text) => ({ type: 'content_block_delta', delta: { text } })),
        { type: 'error', error: { type: 'overloaded_error' } },
      ),
    ],
    [
      'responses',
      whole({ output: [message, { id: 'r', summary: [], type: 'reasoning' }], status: 'completed', model }),
    ],
    [
      'responses',
      stream(
        { type: 'response.output_item.added', output_index: 0, item: { ...message, content: [] } },
        ...PIECES.map((delta) => ({ type: 'response.output_text.delta', output_index: 0, delta })),
        { type: 'response.output_item.done', output_index: 0, item: message },
      ),
    ],
    ['gemini', whole({ candidates: [{ content: { parts: [{ text }] }, finishReason: 'STOP' }], modelVersion: model })],
    ['gemini', stream(...PIECES.map((text) => ({ candidates: [{ content: { parts: [{ text }] } }] })))],
  ])('in the format %s gives a start of the answer that only grows, wherever it is cut', (format, reply) => {
    let before = '';
    for (let end = 0; end <= reply.body.length; end++) {
      const start = startOf(format, { ...reply, body: reply.body.slice(0, end) });
      expect(start.startsWith(before) && ANSWER.startsWith(start) && start.isWellFormed(), `${end}`).toBe(true);
      before = start;
    }
    expect(before).toBe(ANSWER);
  });

  test('shows an unfinished tool call', () => {
    const start = '[{"type":"function","function":{"name":"erase","arguments":"{\\"all';
    expect(startOf('openai', deltas({ tool_calls: [{ function: { name: 'erase', arguments: '{"all' } }] }))).toBe(
      start,
    );
    const item = { type: 'function_call', name: 'erase', arguments: '' };
    const delta = { type: 'response.function_call_arguments.delta', delta: '{"all' };
    expect(startOf('responses', stream({ type: 'response.output_item.added', item }, delta))).toBe(start);
  });

  test.each([
    stream({ model: 'v0', choices: [{ delta: { content: 'CANARY' } }] }),
    whole({ choices: [{ message: { content: 'CANARY' } }], model: 'v0' }),
    { ...whole(0), body: '['.repeat(50_000) },
  ])("shows nothing if it is another version's, or no reply", (reply) => {
    expect(startOf('openai', reply)).toBe('');
  });

  test('is stored without its credential, and without half a character', async () => {
    const KEY = 'sk-Zx9Qw4Lm7Vb2Hn5Tr8';
    const pieces = [Buffer.from(`{"choices":[{"message":{"content":"${KEY} 語語`).subarray(0, -1)];
    const body = new ReadableStream({
      pull: (out) => (pieces[0] ? out.enqueue(pieces.pop()) : out.error(new Error())),
    });
    const fetch = async () => new Response(body, { headers: { 'content-type': 'application/json' } });
    const endpoint = { binding: 'ENDPOINT_MOCK', headers: { key: { secret: 'ENDPOINT_KEY' } } };
    const round = chatRound({ format: 'openai', sampling: {}, timeout: '60s' }, MODEL);
    const tried = await connect({ ...round, endpoint }, { ENDPOINT_MOCK: { fetch }, ENDPOINT_KEY: KEY })('{}');
    expect([tried.result, mayStand(tried)]).toEqual(['connection', true]);
    expect(unpack(tried.partial).body).toMatch(/"\[secret\] 語$/);
  });

  test('is kept for every try, and ends the tries before an observation grows too long', async () => {
    const partial = { ...whole(0), body: 'x'.repeat(2 ** 20) };
    const send = async () => ({ at: 0, ms: 0, result: 'connection', failure: new BadReply('connection'), partial });
    const pool = new RequestPool(0);
    const request = { assignment: { maxTries: 7 }, send, tries: [], notBefore: 0, settle: () => pool.stop() };
    pool.limit({ slots: 1 });
    pool.add([request]);
    await pool.run(1);
    const { earlier_tries, ...last } = observationOf(['key'], request.tries);
    expect([...earlier_tries, last].map((tried) => tried.partial === partial)).toEqual([true, true, true]);
  });
});

describe('the start of an answer', () => {
  test.each([
    ['not-contains', 'b', 'ab', true],
    ['not-icontains', 'B', 'ab', true],
    ['not-contains-any', ['b', 'c'], 'ab', true],
    ['not-contains-all', ['b', 'c'], 'ab', false],
    ['not-starts-with', 'a', 'ab', true],
    ['not-regex', '(?i)A\\w+', 'ab', true],
    ['not-regex', 'b$', 'ab', false],
    ['not-regex', 'b\\b', 'ab', false],
    ['not-regex', 'b\\b|c', 'ab ', true],
    ['starts-with', 'abc', 'ab', false],
    ['starts-with', 'b', 'ab', true],
    ['equals', 'a', 'ab', true],
    ['not-equals', 'ab', 'ab', false],
    ['contains', 'c', 'ab', false],
    ['regex', 'c', 'ab', false],
    ['is-json', undefined, '{', false],
    ['not-is-json', undefined, '1', false],
  ])('for %s %j and %j proves a failure: %s', (type, value, start, proven) => {
    const assertion = Assertion.parse({ type, value });
    expect(isBrokenByStart(assertion, start)).toBe(proven);
    const holds = compileAssertion(assertion, trigrams);
    const words = fc.string({ unit: fc.constantFrom(...'abcB \n'), maxLength: 4 });
    fc.assert(
      fc.property(words, words, (start, rest) => !(isBrokenByStart(assertion, start) && holds(start + rest))),
      { seed: 1 },
    );
  });
});
