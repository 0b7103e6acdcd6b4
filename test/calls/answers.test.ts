// Which observations stand, from one attempt to the next.
import { expect, test } from 'vitest';
import { Answers } from '../../src/calls/answers.ts';
import { chatRound } from '../../src/protocols/chat/round.ts';
import { memoryWorkspace } from '../../src/workflow/workspace.ts';
import { completion } from '../golden/support.ts';
import { jsonReply, memoryObjects } from '../support/context.ts';

const ANSWER = jsonReply(completion('Hi'));
const FILTER = { ...jsonReply({ error: { code: 'content_filter' } }), status: 400 };

/** Whether a retry asks for the call `a` again, after these `[key, result]`s came one after another, a chunk each. */
async function asksAgain(results, { algorithm = 2, ...changes } = {}) {
  const objects = memoryObjects();
  const inherited = results.map(([key, result], at) => {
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
  return (await Answers.standing(round, sources)).lacks('a');
}

test.each([
  ['too_large', 'too_large'],
  ['not_utf8', 'not_utf8'],
  ['an unreadable reply', jsonReply({})],
  ['a timeout', 'timeout'],
])('%s stands against the candidate, though not under algorithm 1, nor from another model', async (_, result) => {
  const results = [
    ['b', ANSWER],
    ['a', result],
  ];
  expect(await asksAgain(results)).toBe(false);
  expect(await asksAgain(results, { algorithm: 1 })).toBe(true);
  expect(await asksAgain(results, { auxiliary: true })).toBe(true);
});

test.each([
  ['a dropped connection', 'connection'],
  ['a 500', { ...ANSWER, status: 500 }],
  ['an overload', jsonReply({ error: { type: 'overloaded_error' } })],
  ["another version's reply", jsonReply(completion('Hi', { model: 'v0' }))],
  ['a sign-in page', { ...ANSWER, type: 'text/html' }],
])('%s is asked again', async (_, result) => {
  expect(
    await asksAgain([
      ['b', ANSWER],
      ['a', result],
    ]),
  ).toBe(true);
});

test("a classifier's timeout is asked again", async () => {
  expect(
    await asksAgain(
      [
        ['b', ANSWER],
        ['a', 'timeout'],
      ],
      { timeoutsStand: false },
    ),
  ).toBe(true);
});

test.each([
  ["a filter's reply", FILTER],
  ['a timeout', 'timeout'],
])('%s stands only once the version has been seen', async (_, result) => {
  expect(await asksAgain([['a', result]])).toBe(true);
  expect(
    await asksAgain([
      ['probe', FILTER],
      ['b', FILTER],
      ['a', result],
    ]),
  ).toBe(true);
  expect(
    await asksAgain([
      ['a', result],
      ['b', ANSWER],
    ]),
  ).toBe(true);
  expect(
    await asksAgain([
      ['b', ANSWER],
      ['a', result],
    ]),
  ).toBe(false);
  expect(
    await asksAgain([
      ['probe', ANSWER],
      ['a', result],
    ]),
  ).toBe(false);
});

test("under algorithm 1 a filter's reply always stood", async () => {
  expect(await asksAgain([['a', FILTER]], { algorithm: 1 })).toBe(false);
});
