import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { finishCheck } from '../../src/cli/check/finish.ts';
import { missing } from '../multilingual/support.ts';
import { scratch } from '../support/cli.ts';
import { corpusFiles } from '../support/corpus.ts';
import { episodesSubject, goldenSubject, multilingualSubject, subjectOf } from './support.ts';

afterEach(() => {
  vi.restoreAllMocks();
  process.exitCode = undefined;
});

/** Everything that the end of a check writes and prints, and the objects that it reads. */
async function finish({ gates: [gate], objects }, flags = {}) {
  const out = scratch();
  const [write, read] = [vi.spyOn(process.stdout, 'write').mockReturnValue(true), vi.spyOn(objects, 'read')];
  await finishCheck({ ...gate, objects }, { out, ...flags });
  const files = Object.fromEntries(readdirSync(out).map((name) => [name, readFileSync(join(out, name), 'utf8')]));
  const result = { ...files, printed: write.mock.calls.join(''), exit: process.exitCode, read: read.mock.calls.flat() };
  vi.restoreAllMocks();
  return result;
}

describe.each([
  ['episodes', episodesSubject, /parcel held/],
  ['golden', goldenSubject, /code for item|It is code-|I do not know/],
])('a check of the %s gate', (_, make, secret) => {
  test('holds text only when asked, and fetches each page once', async () => {
    const subject = await make();
    const [plain, json] = [await finish(subject), await finish(subject, { json: true })];
    expect(JSON.stringify([plain, json])).not.toMatch(secret);
    expect(plain.read).toEqual(subject.gates[0].report.results);
    const quoted = await finish(subject, { withText: true });
    expect(quoted['results.json']).toMatch(secret);
    const less = (key, value) => (['prompt', 'text', 'state', 'action'].includes(key) ? undefined : value);
    expect(JSON.parse(plain['results.json'])).toEqual(JSON.parse(quoted['results.json'], less));
  });
});

test('what is proven bad leads every form, though too little data sets the status and the exit code', async () => {
  const result = await finish(await multilingualSubject());
  expect([result.exit, JSON.parse(result['summary.json']).gate_status]).toEqual([2, 'insufficient_data']);
  expect(result.printed).toMatch(/^Proven bad\. .* de:de-DE\..*\n\nProven bad: de:de-DE: recall/);
  expect(result['summary.md']).toMatch(/^## ❌ Proven bad/);
  expect(/<h2>(.*?)</.exec(result['report.html'])[1]).toBe('Proven bad');
  expect(/<testcase .*/.exec(result['junit.xml'])[0]).toMatch(/name="de:de-DE".*type="proven_bad"/);
});

test('where all is undecided, the advice is more cases and not another candidate', async () => {
  const { exit, printed } = await finish(await subjectOf(corpusFiles(), missing('de-DE', 3)));
  expect(exit).toBe(1);
  expect(printed).toMatch(/Nothing is proven bad.*Add the cases/s);
  expect(printed).not.toMatch(/(fix|improve) the classifier/);
});
