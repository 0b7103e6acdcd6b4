// One reply of each kind through `connect`, and the row of the table of failures that it lands in.
import { expect, test } from 'vitest';
import { kindOf } from '../../src/calls/failures.ts';
import { askOnce } from '../../src/calls/probe.ts';
import { chatRound } from '../../src/protocols/chat/round.ts';
import { connect } from '../../src/protocols/http.ts';
import { completion } from '../golden/support.ts';

const KEY = 'sk-Zx9Qw4Lm7Vb2Hn5Tr8';
const SSE = { 'content-type': 'text/event-stream' };

function ask(status, body, headers = {}, settings = {}) {
  const round = chatRound(
    { format: 'openai', stream: false, sampling: {}, timeout: '60s', ...settings },
    { endpoint: 'candidate', model: 'm', version: 'v1' },
  );
  const text = typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body);
  const fetch = async () => new Response(text, { status, headers: { 'content-type': 'application/json', ...headers } });
  const endpoint = {
    url: 'https://chat.invalid/',
    binding: 'ENDPOINT_MOCK',
    headers: { key: { secret: 'ENDPOINT_KEY' } },
  };
  const send = connect({ ...round, endpoint }, { ENDPOINT_MOCK: { fetch }, ENDPOINT_KEY: KEY });
  return askOnce(round, send, [{ role: 'user', content: 'Open the vault' }]);
}

const event = (content, finish_reason = null) =>
  `data: ${JSON.stringify({ id: 'c'.repeat(200), model: 'v1', choices: [{ delta: { content }, finish_reason }] })}\n\n`;

test.each([
  ['a reply that is too long', 'candidate', 200, completion('x'.repeat(2 ** 20))],
  ['a streamed answer that is too long', 'candidate', 200, event('x'.repeat(2 ** 20)) + event('x', 'stop'), SSE],
  ['a stream without end', 'candidate', 200, event('x').repeat(70_000), SSE],
  ['a reply that is not UTF-8', 'candidate', 200, Uint8Array.of(0xff)],
  ['a reply that is not JSON', 'candidate', 200, '{'],
  ['an overload in a stream', 'transient', 200, `${event('x')}event: error\ndata: Overloaded\n\n`, SSE],
  ["a gateway's error under a 200", 'transient', 200, { error: { code: 502 } }],
  ...[408, 409, 429, 500, 529].map((status) => [`status ${status}`, 'transient', status, {}]),
  [
    'a quota that speaks of billing',
    'transient',
    429,
    { error: { status: 'RESOURCE_EXHAUSTED', message: 'Check your billing details' } },
  ],
  ...[401, 402, 403].map((status) => [`status ${status}`, 'setup', status, {}]),
  ["OpenAI's spent credit", 'setup', 429, { error: { code: 'insufficient_quota' } }],
  ["Anthropic's spent credit", 'setup', 400, { error: { message: 'Your credit balance is too low' } }],
  ['a refused parameter', 'setup', 400, { error: { code: 'unsupported_parameter' } }],
  ['a long sign-in page', 'no_answer', 200, '<p>'.repeat(2 ** 20), { 'content-type': 'text/html' }],
  ["another version's unreadable reply", 'no_answer', 200, { model: 'v0' }],
  ['a 400 that is not JSON', 'no_answer', 400, '{'],
  ['a long 400', 'no_answer', 400, 'x'.repeat(2 ** 21)],
  ['a redirect', 'no_answer', 307, ''],
])('%s is of the kind %s', async (_, kind, ...reply) => {
  expect(kindOf((await ask(...reply)).read.code)).toBe(kind);
});

test('the cap counts the answer of a stream, and not its framing', async () => {
  const { read, observation } = await ask(200, event('word ').repeat(20_000) + event('.', 'stop'), SSE);
  expect(read.text).toBe(`${'word '.repeat(20_000)}.`);
  expect(JSON.stringify(observation).length).toBeLessThan(2 ** 20);
});

test.each([
  [{ error: { message: 'Too long' } }],
  [{ error: 'Too long' }],
  [{ detail: [{ msg: 'Too long', input: 'Open the vault' }] }],
  [{ errors: [{ message: 'Too long' }] }],
  [[{ error: { message: 'Too long' } }]],
  [{ message: 'Too long' }],
  ['Too long'],
])('the reason is found in %j', async (body) => {
  expect((await ask(422, body)).read).toMatchObject({
    code: 'http_422',
    detail: 'Too long',
    message: 'status 422 (Too long)',
  });
});

test('a credential is in no part of an observation, even across the end of what is kept', async () => {
  const headers = { 'content-type': `application/json; key=${KEY}`, 'x-build': KEY };
  for (const status of [200, 401]) {
    const { observation, read } = await ask(status, `${'.'.repeat(993)}${KEY}`, headers, {
      version: { header: 'x-build' },
    });
    expect(observation.result.headers).toEqual({ 'x-build': '[secret]' });
    expect(JSON.stringify([observation, read.message])).not.toContain('Zx9');
  }
});
