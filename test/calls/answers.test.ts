// Which observations stand, from one attempt to the next.
import { expect, test } from 'vitest';
import { Answers } from '../../src/calls/answers.ts';
import { chatRound } from '../../src/protocols/chat/round.ts';
import { memoryWorkspace } from '../../src/workflow/workspace.ts';
import { completion } from '../golden/support.ts';
import { jsonReply, memoryObjects } from '../support/context.ts';

const ANSWER = jsonReply(completion('Hi'));
const FILTER = { ...jsonReply({ error: { code: 'content_filter' } }), status: 400 };

/** What stands after these results came one after another, a chunk each, for the calls `a` and `b` or the probe. */
async function after(results, { algorithm = 2, ...changes } = {}) {
  const objects = memoryObjects();
  const inherited = Object.entries(results).map(([key, result], at) => {
    const sha256 = objects.put(JSON.stringify({ calls: [key], at: 10 * at, ms: 1, result }));
    return { sha256, bytes: 2 ** 22, endpoint: 'candidate', round: 'r' };
  });
  const chat = chatRound(
    { format: 'openai', sampling: {}, timeout: '1s' },
    { endpoint: 'candidate', model: 'm', version: 'v1' },
  );
  const round = { ...chat, name: 'r', pages: [async () => [{ key: 'a' }, { key: 'b' }]], ...changes };
  // The order of a record's chunks says nothing of the order in which their replies came.
  const sources = { algorithm, objects, workspace: memoryWorkspace(), inherited: inherited.toReversed() };
  const answers = await Answers.inherited(round, sources);
  const lacking = ['a', 'b'].filter((key) => answers.lacks(key));
  const retry = lacking.map((key) => JSON.stringify({ calls: [key], at: 99, ms: 1, result: ANSWER })).join('\n');
  const readings = await answers.reconcile([
    { sha256: objects.put(retry), bytes: 0, endpoint: 'candidate', round: 'r' },
  ]);
  if (!lacking.includes('a')) return 'stands';
  return readings.get('a').timedOut ? 'asked again, and counted' : 'asked again';
}

test.each([
  ['too_large', 'too_large'],
  ['not_utf8', 'not_utf8'],
  ['an unreadable reply', jsonReply({})],
])('%s stands against the candidate, though not under algorithm 1, nor from another model', async (_, a) => {
  expect(await after({ a })).toBe('stands');
  expect(await after({ a }, { algorithm: 1 })).toBe('asked again');
  expect(await after({ a }, { auxiliary: true })).toBe('asked again');
});

test.each([
  ['a dropped connection', 'connection'],
  ['a 500', { ...ANSWER, status: 500 }],
  ['an overload', jsonReply({ error: { type: 'overloaded_error' } })],
  ["another version's reply", jsonReply(completion('Hi', { model: 'v0' }))],
  ['a sign-in page', { ...ANSWER, type: 'text/html' }],
])('%s is asked again', async (_, a) => {
  expect(await after({ b: ANSWER, a })).toBe('asked again');
});

test("a classifier's timeout is only asked again", async () => {
  expect(await after({ b: ANSWER, a: 'timeout' }, { timeoutsCount: false })).toBe('asked again');
});

test.each([
  ["a filter's reply", FILTER, 'stands', 'stands'],
  ['a timeout', 'timeout', 'asked again, and counted', 'asked again'],
])('%s counts only once the version has been seen', async (_, a, counted, underAlgorithm1) => {
  expect(await after({ a })).toBe('asked again');
  expect(await after({ probe: FILTER, b: FILTER, a })).toBe('asked again');
  expect(await after({ a, b: ANSWER })).toBe('asked again');
  expect(await after({ b: ANSWER, a })).toBe(counted);
  expect(await after({ probe: ANSWER, a })).toBe(counted);
  expect(await after({ a, b: ANSWER }, { algorithm: 1 })).toBe(underAlgorithm1);
  expect(await after({ b: ANSWER, a }, { algorithm: 1 })).toBe(underAlgorithm1);
});
