// Where a check keeps its corpus and answers.
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sheetOf } from '../corpus/support.ts';
import { lockgate, scratch } from '../support/cli.ts';
import { makeCases } from '../support/corpus.ts';
import { serveClassifier } from '../support/servers.ts';

const cases = makeCases({ each: 36, locales: ['en-US'], unsupported: [] });

async function setUp() {
  const [cwd, cache, classifier] = [scratch(), scratch(), await serveClassifier()];
  writeFileSync(join(cwd, 'prompts.csv'), sheetOf(cases));
  const line = `check multilingual prompts.csv --endpoint ${classifier.url.replace('{version}', 'v1')} --classifier-version v1 --out out`;
  async function check(...flags) {
    const { exit, stderr } = await lockgate([...line.split(' '), ...flags], { cwd, env: { XDG_CACHE_HOME: cache } });
    return { exit, stderr, calls: classifier.prompts.splice(0).length };
  }
  return { cwd, out: join(cwd, 'out'), checks: join(cache, 'lockgate', 'checks'), check };
}
const [ALL, NONE] = [cases.length, 0].map((calls) => ({ exit: 0, calls }));

test('in the cache, for its owner alone and for a week, and only while --out is there', async () => {
  const { out, checks, check } = await setUp();
  for (const [name, days] of Object.entries({ old: 8, recent: 6 })) {
    mkdirSync(join(checks, name), { recursive: true });
    utimesSync(join(checks, name), 0, Date.now() / 1000 - days * 86_400);
  }
  expect(await check()).toMatchObject(ALL);
  const [own, ...others] = readdirSync(checks).sort();
  expect([statSync(join(checks, own)).mode & 0o777, others]).toEqual([0o700, ['recent']]);
  expect(readdirSync(out).filter((name) => readFileSync(join(out, name), 'utf8').includes('hello en-US'))).toEqual([]);

  expect(await check('--resume')).toMatchObject(NONE);
  rmSync(out, { recursive: true });
  expect(await check('--resume')).toMatchObject(ALL);
});

test('in the folder that --state names, unless it holds other files; and moved out of --out', async () => {
  const { cwd, out, checks, check } = await setUp();
  expect(await check('--state', '.')).toMatchObject({ exit: 3, stderr: expect.stringContaining('of its own') });
  expect(await check('--state', 'kept')).toMatchObject(ALL);
  rmSync(out, { recursive: true });
  expect(await check('--state', 'kept', '--resume')).toMatchObject(NONE);
  expect(existsSync(checks)).toBe(false);

  rmSync(out, { recursive: true });
  cpSync(join(cwd, 'kept'), join(out, '.state'), { recursive: true, filter: (path) => !path.endsWith('/lock') });
  expect(await check('--resume')).toMatchObject(NONE);
  expect(existsSync(join(out, '.state'))).toBe(false);
});
