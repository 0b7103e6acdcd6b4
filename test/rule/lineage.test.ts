// Suites of up to four gates are changed at random, by someone who knows which gate became which.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { takesOver } from '../../src/releases/lineage.ts';

const NAMES = ['a', 'b', 'c', 'd', 'e', 'f'];
const RUNS = { seed: 7, numRuns: 2000 };

const gateOf = (name, files, endpoint) => ({ name, files: `f${files}`, settings: `f${files} e${endpoint}` });
const names = fc.shuffledSubarray(NAMES, { minLength: 4, maxLength: 4 });
const contents = fc.uniqueArray(fc.tuple(fc.nat(4), fc.nat(2)), { minLength: 1, maxLength: 4, selector: String });
const suite = fc.tuple(names, contents).map(([named, all]) => all.map((each, at) => gateOf(named[at], ...each)));

const haveOwnFiles = (gates) => new Set(gates.map(({ files }) => files)).size === gates.length;

const heirsOf = ({ name }, then, now) =>
  now.filter((gate) => takesOver({ gate: gate.name, gates: now }, { gate: name, gates: then }));

test('gates that are only renamed or swapped keep their own evidence, and take no other', () => {
  const property = fc.property(suite, names, (then, named) => {
    const now = then.map((gate, at) => ({ ...gate, name: named[at] }));
    expect(then.map((gate) => heirsOf(gate, then, now))).toEqual(now.map((gate) => [gate]));
  });
  fc.assert(property, RUNS);
});

test('gates with files of their own that are edited under their names keep their own evidence, and take no other', () => {
  const edits = fc.array(fc.constantFrom('none', 'settings', 'files'), { minLength: 4, maxLength: 4 });
  const property = fc.property(suite.filter(haveOwnFiles), edits, (then, edited) => {
    const now = then.map(({ name, files, settings }, at) => ({
      name,
      files: edited[at] === 'files' ? `new ${at}` : files,
      settings: edited[at] === 'none' ? settings : `new ${at}`,
    }));
    expect(then.map((gate) => heirsOf(gate, then, now))).toEqual(now.map((gate) => [gate]));
  });
  fc.assert(property, RUNS);
});

test('whatever changes, a gate has no heir only if it was dropped and nothing new has come', () => {
  const property = fc.property(suite, suite, (then, now) => {
    for (const gate of then.filter((each) => heirsOf(each, then, now).length === 0)) {
      const others = then.filter((each) => each !== gate);
      expect(now.filter(({ files }) => !others.some((other) => other.files === files))).toEqual([]);
      expect(now.filter(({ name, settings }) => name === gate.name || settings === gate.settings)).toEqual([]);
    }
  });
  fc.assert(property, RUNS);
});

test('a new gate answers for one whose files changed as it came, and not for one that stayed', () => {
  const then = [gateOf('a', 1, 1), gateOf('b', 2, 1)];
  const now = [gateOf('a', 3, 1), gateOf('b', 2, 1), gateOf('c', 4, 1)];
  expect(then.map((gate) => heirsOf(gate, then, now).map(({ name }) => name))).toEqual([['a', 'c'], ['b']]);
});
