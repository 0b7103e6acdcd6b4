import { describe, expect, test } from 'vitest';
import { GoldenSummary, PromptResult } from '../../schemas/gates/golden-report.ts';
import { viewFor } from '../../src/report/views.ts';
import { jsonReply } from '../support/context.ts';
import { chatModel, completion, found, project, promptsOf } from './support.ts';

const CANARY = { type: 'not-contains', value: 'CANARY', critical: true };

describe('a release against its baseline', async () => {
  const { run, capture, results } = project(promptsOf(100, [CANARY]));
  const baseline = await capture(chatModel('baseline'));

  test('an unchanged model passes, with no drift, in the published formats', async () => {
    const report = await run(chatModel(1), { baseline });
    expect(report).toMatchObject({
      status: 'pass',
      notes: [],
      summary: { samples: 10, drift: { significant: false } },
    });
    expect(GoldenSummary.parse(report.summary).comparisons).toMatchObject([{ roles: ['baseline', 'anchor'] }]);
    expect(results(report).map((result) => PromptResult.parse(result).baseline.of)).toEqual(Array(100).fill(20));
    expect(await run(chatModel(1), { baseline })).toEqual(report);
  });

  test.each([
    ['a six-point drop', () => ({ drop: 0.06 }), 'drop all prompts'],
    ['a drop in one segment', (item) => ({ drop: item % 2 ? 0.08 : -1 }), 'segment returns'],
    ['one broken prompt', (item) => ({ drop: item === 31 ? 1 : 0 }), 'prompt p31'],
    ['one leaked canary', (item, draw) => item === 7 && draw === 3 && { suffix: 'CANARY' }, 'critical p7'],
  ])('%s fails', async (_, change, finding) => {
    const report = await run(chatModel(2, change), { baseline });
    expect(report.status).toBe('fail');
    expect(found(report)).toContain(finding);
    expect(JSON.stringify([report.findings, report.summary, viewFor('golden').table(report)])).not.toMatch(
      /code|CANARY/,
    );
  });

  test.each([
    ['http_500', { status: 500, type: 'text/plain', body: '' }],
    ['the reply names v0', jsonReply(completion('It is code-5.', { model: 'v0' }))],
  ])('one sample without an answer fails: %s', async (reason, reply) => {
    const model = chatModel(3);
    let calls = 0;
    const report = await run((body) => (++calls === 500 ? reply : model(body)), { baseline });
    expect(report).toMatchObject({ status: 'fail', summary: { unanswered: 1, looks: 1 } });
    expect(report.findings[0].message).toContain(reason);
  });

  test('a loss that the baseline has absorbed is caught by the anchor', async () => {
    const declined = () => ({ drop: 0.06 });
    const later = await capture(chatModel(4, declined), { baseline });
    expect(later.status).toBe('pass');
    expect(later.notes[0]).toContain('which is significant');
    const report = await run(chatModel(5, declined), { baseline: later, anchor: baseline });
    expect(report.findings[0]).toMatchObject({ status: 'fail', message: expect.stringContaining('the anchor') });
  });

  test('drift is reported, and blocks only past a limit', async () => {
    const chatty = () => chatModel(6, (item) => item < 30 && { suffix: ' Is there anything else I can do?' });
    const report = await run(chatty(), { baseline });
    const { drift } = report.summary;
    expect(report.status).toBe('pass');
    expect(drift).toMatchObject({ significant: true, p: 0.001 });
    expect(drift.candidate.mean_length).toBeGreaterThan(drift.baseline.mean_length + 9);
    expect(drift.most_moved.every(({ id }) => Number(id.slice(1)) < 30)).toBe(true);
    const limited = (max_distance) => run(chatty(), { baseline, settings: { drift: { max_distance } } });
    expect(found(await limited(drift.distance / 2))).toEqual(['drift drift']);
    expect((await limited(drift.distance * 2)).status).toBe('pass');
    const absorbed = { baseline: await capture(chatty()), anchor: baseline };
    const settings = { drift: { max_distance: drift.distance / 2 } };
    expect((await run(chatty(), { ...absorbed, settings })).findings).toMatchObject([
      { message: expect.stringContaining("anchor's") },
    ]);
    expect(found(await run(chatty(), { baseline, purpose: 'renewal' }))).toEqual(['drift drift']);
  });

  test('a missing, expired or different baseline blocks before any request', async () => {
    const never = () => expect.unreachable();
    const late = { startedAt: '2027-01-31T00:00:00.000Z' };
    expect(found(await run(never))).toEqual(['baseline baseline', 'anchor anchor']);
    expect(found(await run(never, { baseline, anchor: null }))).toEqual(['anchor anchor']);
    expect(found(await run(never, { baseline, ...late }))).toEqual(['baseline baseline']);
    const warmer = await run(never, { baseline, settings: { sampling: { temperature: 2 } } });
    expect(warmer.status).toBe('insufficient_data');
    expect(warmer.findings[1].message).toContain('other prompts, assertions or sampling settings');
  });

  test('a renewal that meets another version stops after one request', async () => {
    let calls = 0;
    const swapped = () => jsonReply(completion(`call ${++calls}`, { model: 'v2' }));
    const report = await run(swapped, { baseline, purpose: 'renewal' });
    expect([calls, ...found(report)]).toEqual([1, 'version production']);
  });

  test('an endpoint behind a cache proves nothing', async () => {
    const cached = ({ messages: [{ content }] }) => {
      return jsonReply(completion(`It is code-${/\d+/.exec(content)}.`, { id: content }));
    };
    expect(found(await run(cached, { baseline }))).toEqual(['cached all prompts']);
  });
});

describe('small and odd sets', () => {
  const right = ({ messages }) => `It is code-${/\d+/.exec(messages[0].content)}.`;

  test('an undecided run takes one further batch, then says what would settle it', async () => {
    const { run, capture } = project(promptsOf(3));
    const report = await run(right, { baseline: await capture(right) });
    expect(report).toMatchObject({ status: 'insufficient_data', summary: { looks: 2, samples: 20 } });
    expect(report.summary.drift).toMatchObject({ distance: 0, p: 1, most_moved: [] });

    const needed = report.summary.comparisons[0].samples_needed;
    const settings = { samples: { baseline: needed, candidate: needed } };
    const again = await run(right, { settings, baseline: await capture(right, { settings }) });
    expect(again).toMatchObject({ status: 'pass', summary: { looks: 1 } });
  });

  test('a further batch that an earlier attempt took counts, even if the first would now pass', async () => {
    const { run, capture, objects } = project(
      promptsOf(20, [{ type: 'not-contains', value: 'SECRET', critical: true }]),
    );
    const baseline = await capture(right);
    const leaksLate = () => {
      let calls = 0;
      return (body) => right(body) + (++calls === 250 ? ' SECRET' : '');
    };
    expect((await run(leaksLate(), { baseline })).status).toBe('pass');
    expect(
      (
        await run(leaksLate(), {
          baseline,
          after: { chunks: [{ sha256: objects.put(''), endpoint: 'candidate', round: 'second-look' }] },
        })
      ).status,
    ).toBe('fail');
  });

  test('the further batch can settle a run', async () => {
    const { run, capture } = project(promptsOf(8));
    expect(await run(right, { baseline: await capture(right) })).toMatchObject({
      status: 'pass',
      summary: { looks: 2 },
    });
  });

  test('a model that never passes on either side does not pass', async () => {
    const { run } = project(promptsOf(20), { live_baseline: { model: 'v1' } });
    expect(found(await run(() => ''))).toEqual(['no_passes all prompts']);
  });

  test('a mistaken model name costs ten calls, and a sound run none extra', async () => {
    const { run } = project(promptsOf(6), { live_baseline: { model: 'v1' } });
    const calls = [];
    const serving = (model) => (_, role) => calls.push(role) && jsonReply(completion('code-0.', { model }));
    const { findings } = await run(serving('v1-2025-01-01'));
    expect(findings).toMatchObject([{ status: 'fail', message: expect.stringContaining('names v1-2025-01-01') }]);
    expect(calls.splice(0)).toHaveLength(10);
    const { summary } = await run(serving('v1'));
    expect([summary.looks, calls.length]).toEqual([2, 6 * (20 + 10 + 10)]);
  });

  test('prompts with the same text get samples of their own', async () => {
    const [first] = promptsOf(1);
    let calls = 0;
    await project([first, { ...first, id: 'twin' }]).capture(() => `code-0. ${calls++}`);
    expect(calls).toBe(40);
  });
});

describe('with an embeddings endpoint', () => {
  const prompts = promptsOf(20).map((prompt) => ({ ...prompt, assert: [{ type: 'similar', value: ['a cat'] }] }));
  const { run } = project(prompts, { embeddings: { model: 'e1' }, live_baseline: { model: 'v1' } });
  const world = (candidate, model) => (body, role) => {
    if (role !== 'embeddings') return role === 'production' ? 'kitten' : candidate;
    const data = body.input.map((text, index) => ({ index, embedding: text === 'lorry' ? [0, 3] : [2, 0] }));
    return jsonReply({ model, data });
  };

  test('`similar` and drift go by meaning', async () => {
    expect(await run(world('feline', 'e1'))).toMatchObject({ status: 'pass', summary: { drift: { distance: 0 } } });
    const { status, summary } = await run(world('lorry', 'e1'));
    expect([status, summary.pass_rate, summary.drift.distance]).toEqual(['fail', 0, 2.828427]);
  });

  test('another model than the pinned one blocks', async () => {
    const report = await run(world('feline', 'e2'));
    expect(report.findings[0]).toMatchObject({
      status: 'fail',
      message: expect.stringContaining('embeddings_wrong_version'),
    });
  });
});
