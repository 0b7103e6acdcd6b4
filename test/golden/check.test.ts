import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lockgate, scratch } from '../support/cli.ts';
import { serve } from '../support/servers.ts';
import { chatModel, completion, promptsOf } from './support.ts';

async function check(baseline, candidate, flags = [], { env = {}, cwd = scratch() } = {}) {
  writeFileSync(join(cwd, 'prompts.json'), JSON.stringify(promptsOf(4)));
  const sides = ['--baseline-endpoint', `${baseline}/chat`, '--endpoint', `${candidate}/chat`, '--model', 'v1'];
  const common = ['--prompts', 'prompts.json', '--margin', '10%', '--out', 'out'];
  const result = await lockgate(['check', 'golden', ...sides, ...common, ...flags], { cwd, env });
  return { ...result, read: (name) => readFileSync(join(cwd, 'out', name), 'utf8') };
}

function serveChat(change?, requests = []) {
  const model = chatModel(1, change);
  return serve((body, { headers }) => requests.push({ body, headers }) && completion(model(body)));
}

test('a broken prompt fails and is named; each origin sees only its own key', async () => {
  const [before, after] = [[], []];
  const candidate = await serveChat((item) => ({ drop: item === 2 ? 1 : 0 }), after);
  const flags = ['--sampling', 'temperature=0.7', '--sampling', 'reasoning_effort=low'];
  const env = { LOCKGATE_API_KEY: 'sk-candidate' };
  const { exit, output, read } = await check(await serveChat(undefined, before), candidate, flags, { env });
  expect([exit, before.length, after.length]).toEqual([1, 80, 40]);
  expect(output).toContain('p2: 0 of 10 samples passed, down from 20 of 20');
  expect(JSON.parse(read('summary.json'))).toMatchObject({ gate_status: 'fail', pass_rate: 0.75 });
  expect([before[0].headers.authorization, after[0].headers.authorization]).toEqual([undefined, 'Bearer sk-candidate']);
  for (const { body } of [...before, ...after])
    expect(body).toMatchObject({ temperature: 0.7, reasoning_effort: 'low' });
});

test('streamed Anthropic messages are judged, and --resume asks only for what was lost', async () => {
  const model = chatModel(1);
  const keys = [];
  const origin = await serve((body, { headers }, response) => {
    const events = [
      { type: 'message_start', message: { model: 'v1', content: [] } },
      { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
      { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: model(body) } },
      { type: 'message_delta', delta: { stop_reason: 'end_turn' } },
      { type: 'message_stop' },
    ];
    if (keys.push(headers['x-api-key']) === 100) return void response.writeHead(404).end();
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
  });
  const flags = ['--format', 'anthropic', '--stream', '--resume'];
  const where = { cwd: scratch(), env: { LOCKGATE_API_KEY: 'sk-both' } };
  expect((await check(origin, origin, flags, where)).exit).toBe(1);
  expect((await check(origin, origin, flags, where)).exit).toBe(0);
  expect(keys).toEqual(Array(121).fill('sk-both'));
});

test.each([
  [['--sampling', 'seed=1'], 'a fixed seed'],
  [['--sampling', 'stop=["a"'], 'not JSON'],
  [['--embeddings-model', 'e1'], '--embeddings-endpoint'],
  [['--samples', '1'], 'samples.candidate'],
])('%j is refused before any call', async (flags, cause) => {
  const requests = [];
  const origin = await serveChat(undefined, requests);
  expect(await check(origin, origin, flags)).toMatchObject({ exit: 3, stderr: expect.stringContaining(cause) });
  expect(requests).toEqual([]);
});
