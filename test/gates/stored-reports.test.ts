import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { loadReport } from '../../src/gates/reports.ts';
import { reportFiles } from '../../src/report/files.ts';
import { describeFinding, describeNote, wordReport } from '../../src/report/findings.ts';
import * as episodes from '../episodes/support.ts';
import { chatModel, project, promptsOf } from '../golden/support.ts';
import * as multilingual from '../multilingual/support.ts';
import { unevenCorpus, unevenVerdict } from '../report/support.ts';
import { memoryObjects } from '../support/context.ts';
import { corpusFiles, rightVerdict } from '../support/corpus.ts';

const stored = (value) => JSON.parse(JSON.stringify(value));

/** As Lockgate 0.1 stored a report: sentences, and none of the fields that came later. */
function inFirstFormat({ findings, derived: _, ...worded }) {
  return { ...worded, findings: findings.map(({ figures: _a, remedy: _b, against: _c, ...finding }) => finding) };
}

const plays = (failures) =>
  episodes.times(30, (seed) => episodes.episode({ seed, reward: seed, met: seed < 30 - failures })).flat();

const BLOCKED = {
  async multilingual() {
    const objects = memoryObjects();
    return { objects, facts: (await multilingual.evaluate(unevenCorpus(), unevenVerdict, { objects })).facts };
  },
  episodes: () => episodes.evaluate({ events: plays(20), pushes: [{ events: [episodes.lines(plays(20))] }] }),
  async golden() {
    const { objects, run, capture } = project(promptsOf(10), { accept_unversioned: true });
    const worse = chatModel(2, () => ({ drop: 0.6 }));
    return { objects, facts: (await run(worse, { baseline: await capture(chatModel(1)) })).facts };
  },
};

describe.each(Object.keys(BLOCKED))('a report of the %s gate', async (kind) => {
  const { facts, objects } = await BLOCKED[kind]();
  const worded = wordReport(kind, facts);
  const load = (report) => loadReport(objects, objects.put(JSON.stringify(report)));

  test('holds no sentence, and each finding and note can be worded by itself', () => {
    expect(JSON.stringify(facts)).not.toMatch(/\w+ \w+ \w+/);
    expect([facts.findings.length, facts.notes.length]).not.toContain(0);
    expect(stored(facts).findings.map((finding) => describeFinding(kind, finding))).toEqual(
      worded.findings.map(({ message }) => message),
    );
    expect(stored(facts).notes.map((note) => describeNote(kind, note))).toEqual(worded.notes);
    expect(JSON.stringify(worded.findings.map(({ message }) => message))).not.toMatch(/undefined|NaN|\[object/);
    for (const part of [...facts.findings, ...facts.notes]) expect(JSON.stringify(part).length).toBeLessThan(1000);
  });

  test('in the first format shows as it does in the present one, and names the same derived objects', async () => {
    const old = await load(inFirstFormat(worded));
    const files = (report) => reportFiles({ title: 'A check', gates: [{ name: 'gate', kind, report }], objects });
    expect(await files(wordReport(kind, old))).toEqual(await files(worded));
    expect(stored(wordReport(kind, old).summary)).toEqual(stored(worded.summary));
    expect(old.derived).toEqual(facts.derived);
  });

  test('still loads with fields and codes that a later version adds', async () => {
    const findings = facts.findings.map((finding) => ({ ...finding, added: 1 }));
    const later = await load({ ...facts, added: 1, findings, notes: [{ code: 'new_code', figures: {} }] });
    expect(wordReport(kind, later)).toMatchObject({ findings: stored(worded.findings), notes: ['new code'] });
  });
});

test('an audit lists every object that it made', async () => {
  const objects = memoryObjects();
  const made = [];
  const keep = async (bytes) => made[made.push(objects.put(bytes)) - 1];
  const { facts } = await episodes.evaluate({ events: plays(2), objects, keep });
  expect([...facts.results, ...facts.derived].sort()).toEqual(made.sort());
});

describe('a report in the first format serves', () => {
  const promoted = (report, objects) => [
    { role: 'promoted', release: 'r1', report: objects.put(JSON.stringify(inFirstFormat(report))) },
  ];

  test('as the comparison of a classifier', async () => {
    const objects = memoryObjects();
    const comparisons = promoted(await multilingual.evaluate(corpusFiles(), rightVerdict, { objects }), objects);
    const { findings } = await multilingual.evaluate(corpusFiles(), multilingual.blindTo('de-DE'), {
      objects,
      comparisons,
    });
    expect(findings).toContainEqual(expect.objectContaining({ check: 'recall_regression', against: 'promoted' }));
  });

  test('as the comparison of an agent', async () => {
    const { report, objects } = await episodes.evaluate({ events: plays(0) });
    const [comparisons, settings] = [promoted(report, objects), { checks: { regression: {} } }];
    const { findings } = await episodes.evaluate({ events: plays(12), objects, comparisons, settings });
    expect(findings).toContainEqual(expect.objectContaining({ check: 'regression', against: 'promoted' }));
  });

  test('as a baseline, as does one with added figures', async () => {
    const { run, capture } = project(promptsOf(10), { margin: 0.2 });
    const captured = await capture(chatModel(1));
    const later = { ...captured.facts, summary: { ...captured.summary, added: 1 } };
    for (const baseline of [inFirstFormat(captured), later]) {
      expect((await run(chatModel(2), { baseline })).status).toBe('pass');
    }
  });
});

test('no gate imports the words', () => {
  const sources = readdirSync('src/gates', { recursive: true }).filter((name) => /\.tsx?$/.test(name));
  const imports = (name) => /from '(\.\.\/)+report\//.test(readFileSync(`src/gates/${name}`, 'utf8'));
  expect(sources.filter(imports)).toEqual([]);
});
