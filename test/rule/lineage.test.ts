// Suites of up to four gates are changed at random, by someone who knows which gate became which.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isLikelyHeir, isSameGate, mayBeHeir } from '../../src/releases/lineage.ts';

const RUNS = { seed: 7, numRuns: 2000 };

const gateOf = (name, cases, urls, policy) => ({
  name,
  cases,
  urls,
  settings: `${cases} ${urls} ${policy}`,
});
const names = fc.shuffledSubarray([...'abcdef'], { minLength: 4, maxLength: 4 });
const contents = fc.uniqueArray(fc.tuple(fc.nat(4), fc.nat(2), fc.nat(1)), {
  minLength: 1,
  maxLength: 4,
  selector: String,
});
const suite = fc.tuple(names, contents).map(([named, all]) => all.map((each, at) => gateOf(named[at], ...each)));

const heirsOf = ({ name }, then, now, relation = mayBeHeir) =>
  now.filter((gate) => relation({ gate: gate.name, gates: now }, { gate: name, gates: then }));
const renamed = (gates, named) => gates.map((gate, at) => ({ ...gate, name: named[at] }));

test('names make no difference to which gates may be heirs', () => {
  const property = fc.property(suite, suite, names, (then, now, named) => {
    const settingsOf = (gates) => then.map((gate) => heirsOf(gate, then, gates).map(({ settings }) => settings));
    expect(settingsOf(renamed(now, named))).toEqual(settingsOf(now));
  });
  fc.assert(property, RUNS);
});

test('gates whose policies are edited all at once are still themselves', () => {
  const property = fc.property(suite, (then) => {
    const now = then.map((gate, at) => ({ ...gate, settings: `new ${at}` }));
    for (const relation of [isLikelyHeir, isSameGate]) {
      expect(then.map((gate) => heirsOf(gate, then, now, relation))).toEqual(now.map((gate) => [gate]));
    }
  });
  fc.assert(property, RUNS);
});

test('a gate is left without an heir only when all that remains is unchanged', () => {
  const property = fc.property(suite, suite, (then, now) => {
    const changed = now.filter(({ settings }) => !then.some((gate) => gate.settings === settings));
    const orphans = then.filter((gate) => heirsOf(gate, then, now).length === 0);
    expect(Math.min(changed.length, orphans.length)).toBe(0);
  });
  fc.assert(property, RUNS);
});

test('what excuses a gate reaches no further than what counts against it, and no two gates that differ', () => {
  const property = fc.property(suite, suite, (then, now) => {
    for (const gate of then) {
      const [possible, likely, same] = [mayBeHeir, isLikelyHeir, isSameGate].map((is) => heirsOf(gate, then, now, is));
      expect(possible).toEqual(expect.arrayContaining(likely));
      expect(likely).toEqual(expect.arrayContaining(same));
      expect(same.length).toBeLessThanOrEqual(1);
    }
  });
  fc.assert(property, RUNS);
});
