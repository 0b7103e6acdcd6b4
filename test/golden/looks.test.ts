import { expect, test } from 'vitest';
import { chatModel, found, project, promptsOf } from './support.ts';

test("a clean second look that an earlier attempt took does not hide the first look's critical failure", async () => {
  const { run, capture } = project(promptsOf(100, [{ type: 'not-contains', value: 'CANARY', critical: true }]));
  const baseline = await capture(chatModel(1));
  const leaksEarly = () => chatModel(2, (item, draw) => item === 7 && draw === 3 && { suffix: 'CANARY' });
  const again = { baseline, askedBefore: ['first-look', 'second-look'] };
  expect(found(await run(leaksEarly(), again))).toEqual(['critical p7']);
  expect((await run(leaksEarly(), { ...again, algorithm: 1 })).status).toBe('pass');
});

test('replies that stand as failed samples are named', async () => {
  const { run, capture } = project(promptsOf(10));
  const [baseline, model] = [await capture(chatModel(1)), chatModel(2)];
  const garbled = { status: 200, type: 'application/json', body: '{' };
  const report = await run((body) => (body.messages[0].content.includes('3') ? garbled : model(body)), { baseline });
  expect(found(report)).toContain('prompt p3');
  expect(report.notes[0]).toMatch(/^10 samples counted as failed .*bad_json/);
});
