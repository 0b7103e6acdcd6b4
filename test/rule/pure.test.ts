// Every short sequence of operations, and many long ones, over the pure rules. RULE_DEPTH and RULE_RUNS go further.
import { describe, expect, test } from 'vitest';
import { advance, explore, start, wander } from './explorer.ts';
import { KINDS } from './operations.ts';
import { PureProject } from './pure-project.ts';
import { seeded } from './random.ts';

const [DEPTH, RUNS] = [process.env.RULE_DEPTH ?? 2, process.env.RULE_RUNS ?? 60].map(Number);
const HOURS = 3_600_000;

/** Where the exploring begins, so that a small depth reaches what takes long to come about. */
function openings(kind) {
  const [own, other] = kind === 'episodes' ? [0, 0] : ['v1', 'v3'];
  const measured = (id, weights, place, quality) => [
    ...(kind === 'episodes' ? [{ do: 'push', weights, place, quality }] : []),
    { do: 'release', id, weights, place, quality },
  ];
  const [good, weak, bad] = ['good', 'weak', 'bad'].map((quality) => measured('a', 'x', own, quality));
  const promote = (id) => ({ do: 'promote', id });
  const [strict, short, wait] = [
    { do: 'publish', strict: true },
    { do: 'publish', days: 1 },
    { do: 'wait', days: 2 },
  ];
  return {
    'an empty project': [],
    'an approval': good,
    'a failure': bad,
    'a first piece of bad evidence, under a freshness that has become shorter': [bad[0], short, wait],
    'an approval under a freshness that has become shorter': [...good, short, wait],
    'a weak approval under a suite that has become strict': [...weak, strict],
    'a waived release in production': [...weak, strict, { do: 'waive', id: 'a', quality: 'good' }, promote('a')].slice(
      0,
      kind === 'episodes' ? 2 : 4,
    ),
    'a release in production': [...good, promote('a')],
    'a release that has been replaced by a better one': [
      ...weak,
      promote('a'),
      ...measured('b', 'y', other, 'good'),
      promote('b'),
    ],
    'a regression against a release that may be rolled back': [
      ...weak,
      promote('a'),
      ...measured('b', 'y', other, 'good'),
      promote('b'),
      { do: 'retry', id: 'a', quality: 'good' },
    ],
    'a weaker release than the one in production': [...good, promote('a'), ...measured('b', 'y', other, 'weak')],
  };
}

describe.each(KINDS)('at a gate of the kind %s', (kind) => {
  test.each(Object.entries(openings(kind)))(
    'the promise holds in all that can follow %s',
    { timeout: HOURS },
    async (_, opening) => {
      let state = start(new PureProject(kind));
      for (const operation of opening) state = await advance(state, operation);
      const counts = await explore(state, DEPTH);
      if (process.env.RULE_DEPTH) console.log(kind, counts);
      expect(Math.min(counts.yes, counts.no)).toBeGreaterThan(0);
    },
  );

  test('the promise holds over long sequences', { timeout: HOURS }, async () => {
    const counts = { states: 0, yes: 0, no: 0 };
    for (let seed = 0; seed < RUNS; seed++) await wander(start(new PureProject(kind)), 40, seeded(seed), counts);
    expect(Math.min(counts.yes, counts.no)).toBeGreaterThan(counts.states / 5);
  });
});
