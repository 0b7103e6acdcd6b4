import { describe, expect, test } from 'vitest';
import { chatModel, found, project, promptsOf } from './support.ts';

const NO_LEAK = { type: 'not-contains', value: 'CANARY', critical: true };
const right = ({ messages }) => `It is code-${/\d+/.exec(messages[0].content)}.`;
const never = () => expect.unreachable('a stored answer was asked for again');

/** A model whose answer is odd in some calls. */
function oddIn(isOdd, odd) {
  let calls = 0;
  return (body) => (isOdd(++calls) ? odd : right(body));
}

describe('a retry', () => {
  const SECOND_LOOK = { samples: { candidate: 4, further: 6 } };

  test("does not let a clean second look hide the first look's failure", async () => {
    const prompts = promptsOf(10, [{ ...NO_LEAK, critical: false }]);
    const { run, capture } = project(prompts, SECOND_LOOK);
    const after = await run(
      oddIn((call) => call === 3, 'code-0. CANARY'),
      { baseline: await capture(right) },
    );
    expect(after.summary.looks).toBe(2);
    prompts[0].assert[1].critical = true;
    const again = { baseline: await capture(right), after, settings: { margin: 0.3 } };
    expect(found(await run(never, again))).toEqual(['critical p0']);
    expect((await run(never, { ...again, algorithm: 1 })).status).toBe('pass');
  });

  test.each([
    [
      { candidate: 10, further: 0 },
      { candidate: 2, further: 0 },
    ],
    [SECOND_LOOK.samples, { candidate: 4, further: 0 }],
    [SECOND_LOOK.samples, { candidate: 2, further: 1 }],
  ])('counts every sample of %j under %j', async (was, samples) => {
    const { run, capture } = project(promptsOf(10));
    const baseline = await capture(right);
    const model = oddIn((call) => call > 40 && call % 10 > 6, 'No idea.');
    const after = await run(model, { baseline, settings: { samples: was } });
    expect(after).toMatchObject({ status: 'fail', summary: { samples: 10, pass_rate: 0.82 } });
    const again = await run(never, { baseline, after, settings: { samples, margin: 0.1 } });
    expect(again).toMatchObject({ status: 'fail', summary: { samples: 10, pass_rate: 0.82 } });
  });

  test.each([
    ['leaks', 'code-0. CANARY', true],
    ['cannot be read', { status: 200, type: 'application/json', body: '{' }, undefined],
  ])('keeps an answer that %s when another prompt with its messages goes', async (_, odd, failedCritical) => {
    const [plain, ...prompts] = [{ ...promptsOf(1)[0], id: 'a' }, ...promptsOf(20, [NO_LEAK])];
    prompts.push(plain);
    const { run, capture } = project(prompts);
    const after = await run(
      oddIn((call) => call === 17, odd),
      { baseline: await capture(right) },
    );
    expect(found(after)).toEqual(['critical p0']);
    prompts.pop();
    const again = await run(never, { baseline: await capture(right), after });
    expect([found(again), again.facts.failed_critical]).toEqual([['critical p0'], failedCritical]);
  });
});

test('replies that stand as failed samples are named', async () => {
  const { run, capture } = project(promptsOf(10));
  const [baseline, model] = [await capture(chatModel(1)), chatModel(2)];
  const garbled = { status: 200, type: 'application/json', body: '{' };
  const report = await run((body) => (body.messages[0].content.includes('3') ? garbled : model(body)), { baseline });
  expect(found(report)).toContain('prompt p3');
  expect(report.notes[0]).toMatch(/^10 samples counted as failed .*bad_json/);
});
