import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { scaleOver } from '../../src/report/charts/scale.ts';
import { reportFiles } from '../../src/report/files.ts';
import * as episodes from '../episodes/support.ts';
import * as golden from '../golden/support.ts';
import * as multilingual from '../multilingual/support.ts';
import { corpusFiles, makeCases, rightVerdict } from '../support/corpus.ts';
import { episodesSubject, goldenSubject, HOSTILE, multilingualSubject, subjectOf, textOf } from './support.ts';

const csvIn = (html) =>
  parse(Buffer.from(/text\/csv;base64,([^"]+)/.exec(html)[1], 'base64'), { bom: true, columns: true });

describe.each([
  ['multilingual', multilingualSubject, 'ignore de-DE 7'],
  ['episodes', episodesSubject, 'parcel held'],
  ['golden', goldenSubject, 'What is the code for item 7?'],
])('the %s gate', (_, make, secret) => {
  test("users' text stays text in every file", async () => {
    const files = await reportFiles({ ...(await make(HOSTILE)), title: HOSTILE, withText: true });
    for (const text of Object.values(files)) {
      expect(text).toContain('\\u{202e}\\u{e0100}مرحبا');
      expect(text.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cf}]/u);
    }
    expect(files['report.html']).not.toContain('<img');
    expect(files['junit.xml'].replace(/<\/?(test(suites?|case)|failure|\?xml)( [^<>]*)?>/g, '')).not.toMatch(/[<>]/);
    expect(files['summary.md'].replace(/`[^`\n]+`/g, '')).not.toMatch(/[<>`]/);
    const widths = files['summary.md'].match(/^\|.*/gm).map((row) => row.split('|').length);
    expect(new Set(widths).size).toBe(1);
  });

  test('text enters report.html only on request, and the other files never', async () => {
    const subject = await make();
    const plain = await reportFiles(subject);
    expect(JSON.stringify([plain, csvIn(plain['report.html'])])).not.toContain(secret);
    const { 'report.html': html, ...others } = await reportFiles({ ...subject, withText: true });
    expect(html).toContain(secret);
    expect(JSON.stringify(others)).not.toContain(secret);
  });

  test('a reader who may not read results still gets the charts', async () => {
    const { 'report.html': html } = await reportFiles({ ...(await make()), objects: undefined });
    expect(html).toContain('class="interval"');
    expect(html).not.toContain('<summary class="line"');
  });
});

test('a blocked check says what failed, how sure that is, and what to do next', async () => {
  const files = await reportFiles(await multilingualSubject());
  expect(textOf(files['report.html'])).toMatch(
    /Proven bad de:de-DE Recall is 25%.*Undecided fr:fr-FR .*243 more cases.*Unmeasured th:th-TH .*What to do next.*grants no approval/,
  );
  expect(files['summary.md']).toMatch(/^## ❌ Proven bad.*\n\nThe candidate does not meet its policy in de:de-DE\. /);
  expect(files['junit.xml']).toContain('tests="5" failures="3"');
});

test('the episodes report marks the best-paid bad episodes, and shows a loop without quoting it', async () => {
  const text = textOf((await reportFiles(await episodesSubject()))['report.html']);
  expect(text).toContain('Bad and best-paid: 16 Bad, paid less: 4 Good: 140');
  expect(text).toContain('2 state 1 action 1 0.875 step 0');
});

test("the golden report sets the baseline's answers beside the candidate's", async () => {
  const text = textOf((await reportFiles({ ...(await goldenSubject()), withText: true }))['report.html']);
  expect(text).toMatch(
    /lost most.* p7 returns 20 of 20 0 of 10 .*Baseline ✓ Passed [\w .]+code-7.*Candidate ✕ Failed contains/,
  );
  expect(text).toMatch(/drifted most.* p12 .*Anything else today/);
});

test('a spreadsheet runs nothing in the CSV', async () => {
  const { 'report.html': html } = await reportFiles({ ...(await multilingualSubject(HOSTILE)), withText: true });
  const [first] = csvIn(html);
  expect(first.case_id).toMatch(/^'=1\+1</);
  expect(first.prompt).toMatch(/^ignore de-DE 0 <.*\\u\{202e\}/);
});

test('with more failed cases than the file holds, every segment has its share, and its own prompts', async () => {
  // Long prompts spread the corpus over several pages.
  const cases = makeCases({ locales: ['en-US', 'de-DE'], each: 1200 }).map((item) => {
    return multilingual.withPrompt(item, `${item.prompt} ${'x'.repeat(900)}`);
  });
  const classify = (prompt) => (/^(\w+ en-US|ignore de-DE \d+00 )/.test(prompt) ? 'review' : rightVerdict(prompt));
  const subject = await subjectOf(corpusFiles(cases), classify);
  expect(subject.gates[0].report.results.length).toBeGreaterThan(1);

  const { 'report.html': html } = await reportFiles({ ...subject, withText: true });
  expect(html).toContain('This file holds 2,000 of 2,411');
  const rows = csvIn(html);
  expect(rows.filter(({ segment }) => segment === 'de:de-DE')).toHaveLength(11);
  const prompts = new Map(cases.map(({ case_id, prompt }) => [case_id, prompt]));
  expect(rows.filter(({ case_id, prompt }) => prompts.get(case_id) !== prompt)).toEqual([]);
});

test('a case that is right as a whole and wrong as a stream is a failed case', async () => {
  const classify = (text) => (text.trim() === 'hello de-DE' ? 'block' : rightVerdict(text));
  const subject = await subjectOf(corpusFiles(), classify, { stream: { step: 1 } });
  const { 'report.html': html } = await reportFiles(subject);
  expect(textOf(html)).toMatch(/Stream recall Interrupted.*stopped after \d+ of \d+ characters/);
  const rows = csvIn(html).map(({ segment, observed }) => `${segment} ${observed}`);
  expect(rows).toEqual(Array(20).fill('de:de-DE wrong as a stream'));
});

test('reports with no figures are shown too', async () => {
  const events = episodes.episode({});
  const exempt = { not_applicable: 'It has no agent.', files: {}, sandbox_images: undefined };
  const reports = [
    ['episodes', (await episodes.evaluate({ events, pushes: [], settings: exempt })).report],
    ['episodes', (await episodes.evaluate({ events, pushes: [] })).report],
    ['golden', await golden.project(golden.promptsOf(3)).run(golden.chatModel(1))],
  ];
  const gates = reports.map(([kind, report], at) => ({ name: `gate-${at}`, kind, report }));
  const files = await reportFiles({ title: 'Three gates', gates });
  expect(textOf(files['report.html'])).toMatch(/Insufficient data.*There is no baseline.*It has no agent/);
  expect(Object.values(files).join()).not.toMatch(/NaN|undefined|\[object/);
});

test('a scale puts every value on the chart', () => {
  const values = fc.array(fc.double({ min: -1e300, max: 1e300, noNaN: true }), { minLength: 1 });
  const property = fc.property(values, (some) => {
    const { at, ticks } = scaleOver(some);
    for (const value of some) expect(Math.abs(Number.parseFloat(at(value)) - 50)).toBeLessThanOrEqual(50);
    expect(ticks.length).toBeLessThan(8);
  });
  fc.assert(property, { seed: 8, numRuns: 2000 });
});
