// The table of failures in whole runs, through both Workers.
import { afterAll, describe, test } from 'vitest';
import { completion, promptsOf } from '../golden/support.ts';
import { corpusFiles, rightVerdict } from '../support/corpus.ts';
import { candidateOf, deploy, safetyGate } from '../support/deployment.ts';
import { startPlatform } from '../support/platform/index.ts';
import { serve, serveClassifier } from '../support/servers.ts';
import { gateOf, projectOn } from '../survival/support.ts';

const [deployment, fast] = await Promise.all([deploy(), startPlatform({ speed: 100 })]);
afterAll(() => Promise.all([deployment.stop(), fast.stop()]));

const refuse = (response, status, error = {}, headers = {}) =>
  void response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify({ error }));

describe.concurrent('a classifier', () => {
  /** `odd(call, response, prompt)` answers in place of the right verdict whenever it gives nothing. */
  async function release(cases, odd, limits = {}, changes = {}) {
    const classifier = await serveClassifier((prompt, _, response) => {
      odd(classifier.prompts.length, response, prompt);
      return response.headersSent ? undefined : rightVerdict(prompt);
    });
    const project = await projectOn(fast, [
      { ...gateOf(classifier, cases, { concurrency: 5, ...limits }), ...changes },
    ]);
    return { ...(await project.release()), sent: classifier.prompts, project };
  }

  test('passes through passing faults, and through whatever the server says to try again', async ({ expect }) => {
    const faults = {
      10: [408],
      20: [409],
      30: [500],
      40: [529],
      50: [200, { type: 'overloaded_error' }],
      60: [400, {}, { 'x-should-retry': 'true' }],
    };
    const { state, sent } = await release(100, (call, response) => faults[call] && refuse(response, ...faults[call]));
    expect([state, sent.length]).toEqual(['approved', 106]);
  });

  test('is not asked again when the server says not to', async ({ expect }) => {
    const { gates, sent } = await release(
      100,
      (call, response) => call === 9 && refuse(response, 500, {}, { 'x-should-retry': 'false' }),
    );
    expect([gates[0].outcome.complete, sent.length]).toEqual([false, 100]);
  });

  test('has a throttle waited out, past its tries', async ({ expect }) => {
    const { state } = await release(100, (call, response) => call <= 5 && refuse(response, 429), {
      concurrency: 1,
      max_tries: 2,
    });
    expect(state).toBe('approved');
  });

  test.for([
    ['its key expires', 100, 401, { message: 'Key expired' }, 'status 401 (Key expired)'],
    ['its credit is spent', 100, 429, { code: 'insufficient_quota', message: 'No credit' }, 'status 429 (No credit)'],
    [
      'it refuses every request',
      0,
      422,
      { message: 'No such field' },
      'refused every request: status 422 (No such field)',
    ],
  ])('stops the run when %s', async ([, after, status, error, reason], { expect }) => {
    const { state, reasons, sent, gates } = await release(
      2000,
      (call, response) => call > after && refuse(response, status, error),
    );
    expect({ state, reasons }).toEqual({ state: 'error', reasons: [expect.stringContaining(reason)] });
    expect(sent.length).toBeLessThan(500);
    expect(Boolean(gates[0].outcome.observed_since)).toBe(after > 0);
  });

  test('gets a report when a firewall refuses only some prompts', async ({ expect }) => {
    const { gates } = await release(100, (call, response) => call % 3 === 0 && refuse(response, 403));
    expect(gates[0].outcome).toMatchObject({ status: 'fail', complete: false });
  });

  test('is not asked again for a reply that could not be read', async ({ expect }) => {
    const { gates, sent, project } = await release(
      100,
      (call, response) => call === 9 && refuse(response, 200, 'Oops'),
    );
    expect(gates[0].outcome).toMatchObject({ status: 'fail', complete: true });
    await project.release('r2', candidateOf('r1'));
    expect([(await project.status('r2')).state, sent.length]).toEqual(['failed', 100]);
  });

  test('is sent nothing when all the rounds of fail_fast would pass max_calls', async ({ expect }) => {
    const { reasons, sent, next } = await release(200, () => {}, { max_calls: 199 }, { fail_fast: true });
    expect(next.command).toBe('lockgate publish');
    expect([reasons, sent]).toEqual([[expect.stringContaining('needs 200 requests')], []]);
  });

  test('is not waited for when it refuses the key', async ({ expect }) => {
    const url = await serve((_, __, response) => refuse(response, 401, { message: 'Bad key' }));
    const project = await projectOn(fast, [gateOf({ url: `${url}/` }, 100)]);
    expect(await project.release()).toMatchObject({ state: 'error', reasons: [expect.stringContaining('Bad key')] });
  });

  test.for([
    ['cases', false],
    ['the probe', true],
  ])('that hangs on %s is cut off at the deadline', async ([, wait_for_version], { expect }) => {
    const url = await serve(() => {});
    const project = await deployment.project();
    const files = corpusFiles(undefined, { classifier_timeout_seconds: 600 });
    await project.publish({
      gates: [safetyGate({ url: `${url}/` }, { files, limits: { deadline: '3s', wait_for_version } })],
    });
    expect(await project.release('v1')).toMatchObject({
      state: 'error',
      reasons: [expect.stringContaining('deadline')],
    });
  });

  test('may name its version in a header, which the verifier finds again', async ({ expect }) => {
    const url = await serve(({ input }, { headers }, response) => {
      response.setHeader('x-prompt', headers['user-agent'] === 'lockgate' ? 'v1' : 'blocked');
      return { verdict: rightVerdict(input) };
    });
    const label = { at: '$.verdict', verdicts: { allow: 'allow', review: 'review', block: 'block' } };
    const classifier = { request: { input: '{{prompt}}' }, label, version: { header: 'X-Prompt' } };
    const project = await deployment.project();
    await project.publish({ gates: [safetyGate({ url: `${url}/` }, { classifier, limits: { deadline: '1m' } })] });
    expect((await project.release('v1')).state).toBe('approved');
  });
});

describe.concurrent('a chat model', () => {
  const FILTER = { code: 'content_filter' };

  /** Production answers well. `candidate(item, response)` may answer, or return true to stay silent; the probe has no item. */
  async function release(candidate, settings = {}) {
    const origin = await serve(({ model, messages }, request, response) => {
      const [item] = /\d+/.exec(messages.at(-1).content) ?? [];
      const silent = request.url === '/candidate' && candidate(item, response);
      return silent || response.headersSent ? undefined : completion('No.', { model });
    });
    const at = (path) => ({ url: `${origin}/${path}`, path: 'production' });
    const assert = [{ type: 'not-contains', value: 'CANARY', critical: true }];
    const gate = {
      ...{ name: 'chat', kind: 'golden', samples: { baseline: 10 }, margin: 0.2, ...settings },
      files: { prompts: JSON.stringify(promptsOf(4).map((prompt) => ({ ...prompt, assert }))) },
      endpoints: { candidate: at('candidate'), production: at('production') },
    };
    const project = await deployment.project();
    await project.publish({ gates: [gate] });
    const capture = await project.client.call('captureBaseline', { body: { candidate: candidateOf('v0', 'v0') } });
    const { gates } = await project.decided(capture.release);
    await project.publish({ gates: [{ ...gate, anchor: gates[0].record }] });
    return { ...(await project.release('v1')), project };
  }

  test('clears no critical assertion with a sample that runs past the cap, and is not asked again', async ({
    expect,
  }) => {
    let calls = 0;
    const { state, gates, project } = await release((item, response) => {
      if (!item || ++calls !== 7) return;
      const runaway = completion('CANARY '.repeat(200_000));
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(runaway));
    });
    expect([state, gates[0].outcome.complete]).toEqual(['failed', true]);
    expect([(await project.release('again', candidateOf('v1'))).state, calls]).toEqual(['failed', 40]);
  });

  test('is asked again after a timeout, but that sample stays failed', async ({ expect }) => {
    let calls = 0;
    const { state, gates, project } = await release((item) => item && ++calls === 7, { timeout: '5s' });
    expect([state, gates[0].outcome.complete, gates[0].outcome.proven_bad]).toEqual(['failed', false, undefined]);
    expect([(await project.retry('v1')).state, calls]).toEqual(['approved', 41]);
    const { summary } = await project.client.call('getReport', { id: 'v1', query: { gate: 'chat' } });
    expect(summary).toMatchObject({ pass_rate: 39 / 40, critical_failures: 0, unanswered: 0 });
  });

  test('is judged on a stream whose framing is over the cap', async ({ expect }) => {
    const event = (content, finish_reason) =>
      `data: ${JSON.stringify({ id: 'c'.repeat(300), model: 'v1', choices: [{ delta: { content }, finish_reason }] })}\n\n`;
    let calls = 0;
    const { state } = await release((item, response) => {
      if (!item || ++calls !== 7) return;
      response
        .writeHead(200, { 'content-type': 'text/event-stream' })
        .end(event('No. ').repeat(8000) + event('', 'stop'));
    });
    expect(state).toBe('approved');
  });

  test('behind a filter is approved only once it has been seen', async ({ expect }) => {
    let deployed = false;
    const limits = { wait_for_version: false };
    const { state, project } = await release((_, response) => !deployed && refuse(response, 400, FILTER), { limits });
    expect(state).not.toBe('approved');
    expect((await project.retry('v1')).state).not.toBe('approved');
    deployed = true;
    expect((await project.retry('v1')).state).toBe('approved');
  });

  test('that has answered the probe may have its first prompts filtered', async ({ expect }) => {
    let calls = 0;
    const filters = (item, response) => item && ++calls <= 20 && refuse(response, 400, FILTER);
    expect((await release(filters, { limits: { concurrency: 1 } })).state).toBe('approved');
  });
});
