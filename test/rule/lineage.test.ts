// Suites of up to four gates are changed at random, by someone who knows which gate became which.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isSameGate, takesOver } from '../../src/releases/lineage.ts';

const RUNS = { seed: 7, numRuns: 2000 };

const gateOf = (name, cases, endpoints, policy) => ({
  name,
  cases,
  endpoints,
  settings: `${cases} ${endpoints} ${policy}`,
});
const names = fc.shuffledSubarray([...'abcdef'], { minLength: 4, maxLength: 4 });
const contents = fc.uniqueArray(fc.tuple(fc.nat(4), fc.nat(2), fc.nat(1)), {
  minLength: 1,
  maxLength: 4,
  selector: String,
});
const suite = fc.tuple(names, contents).map(([named, all]) => all.map((each, at) => gateOf(named[at], ...each)));

const heirsOf = ({ name }, then, now, relation = takesOver) =>
  now.filter((gate) => relation({ gate: gate.name, gates: now }, { gate: name, gates: then }));
const renamed = (gates, named) => gates.map((gate, at) => ({ ...gate, name: named[at] }));

test('names make no difference to what takes over from what', () => {
  const property = fc.property(suite, suite, names, (then, now, named) => {
    const settingsOf = (gates) => then.map((gate) => heirsOf(gate, then, gates).map(({ settings }) => settings));
    expect(settingsOf(renamed(now, named))).toEqual(settingsOf(now));
  });
  fc.assert(property, RUNS);
});

test('gates that are edited all at once keep to their own evidence, while cases or endpoints tell them apart', () => {
  const edits = fc.constantFrom(['cases', 'endpoints'], ['endpoints', 'cases']);
  const property = fc.property(suite, edits, (then, [kept, edited]) => {
    fc.pre(new Set(then.map((gate) => gate[kept])).size === then.length);
    const now = then.map((gate, at) => ({ ...gate, [edited]: `new ${at}`, settings: `new ${at}` }));
    for (const relation of [takesOver, isSameGate]) {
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

test('a gate that is like no other takes over from all that changed as it came, and is none of them', () => {
  const then = [gateOf('a', 1, 1, 1), gateOf('b', 2, 1, 1), gateOf('c', 3, 1, 1)];
  const now = [gateOf('a', 4, 2, 1), gateOf('b', 2, 1, 2), gateOf('c', 3, 1, 1)];
  const namesBy = (relation) => then.map((gate) => heirsOf(gate, then, now, relation).map(({ name }) => name));
  expect(namesBy(takesOver)).toEqual([['a', 'b'], ['a', 'b'], ['c']]);
  expect(namesBy(isSameGate)).toEqual([[], [], ['c']]);
});
