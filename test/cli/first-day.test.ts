// The README's path, through the built command alone.
import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { sha256 } from '../../src/evidence/digest.ts';
import { lockgate, scratch } from '../support/cli.ts';
import { makeCases, rightVerdict } from '../support/corpus.ts';
import { serveClassifier } from '../support/servers.ts';

describe('from init to the gate route', async () => {
  const cwd = scratch();
  const run = (...args) => lockgate(args, { cwd });
  const json = async (...args) => JSON.parse((await run(...args, '--json')).stdout);
  const read = (file) => readFileSync(join(cwd, file), 'utf8');
  const edit = (file, from, to) => writeFileSync(join(cwd, file), read(file).replace(from, to));
  const flags = (version) => ['--version', version, '--digest', `sha256:${sha256(version)}`];
  const classifier = await serveClassifier((prompt, version) => (version === 'bad' ? 'allow' : rightVerdict(prompt)));
  let dev: ReturnType<typeof lockgate>;

  async function startDev() {
    dev = lockgate(['dev', '--port', '0', '--json'], { cwd, env: { ENDPOINT_API_KEY: 'a-secret-of-some-length' } });
    await expect.poll(() => dev.text.stdout, { timeout: 60_000 }).toContain('}');
    return JSON.parse(dev.text.stdout).url;
  }
  const stopDev = () => process.kill(-dev.child.pid, 'SIGKILL') && dev;
  afterAll(stopDev);

  test('init keeps secrets from other users and from git, and never overwrites a project', async () => {
    expect((await run('init', 'guard')).exit).toBe(0);
    const secrets = readdirSync(join(cwd, '.lockgate')).filter((name) => name !== '.gitignore');
    expect(new Set(secrets.map((name) => statSync(join(cwd, '.lockgate', name)).mode & 0o777))).toEqual(
      new Set([0o600]),
    );
    expect(read('.lockgate/.gitignore')).toBe('*\n');
    const root = read('.lockgate/root.pem');
    expect((await run('init', 'guard')).exit).toBe(3);
    expect(read('.lockgate/root.pem')).toBe(root);
  });

  test('a sound release is approved and a bad one is blocked, and both outlast a restart', async () => {
    const rows = makeCases({ each: 40 }).map(({ prompt, locale, label }) => `${prompt},${locale},${label}`);
    writeFileSync(join(cwd, 'prompts.csv'), ['prompt,locale,label', ...rows].join('\n'));
    edit('lockgate.yaml', /url: https:\/\/classifier.*/, `url: ${classifier.url}`);
    edit('lockgate.yaml', /# untested.*/, 'untested: { mixed: none yet }');
    edit('lockgate.yaml', /# (headers:\s+)# /, '$1');
    await startDev();
    expect(await run('dev', '--port', '0')).toMatchObject({ exit: 4, stderr: expect.stringContaining('in use') });

    expect(await json('publish')).toMatchObject({ project: 'guard', revision: 1 });
    expect((await run('release', 'v1', ...flags('v1'), '--wait')).exit).toBe(0);
    expect((await run('release', 'bad', ...flags('bad'), '--wait')).exit).toBe(1);
    expect(dev.text.stderr).not.toMatch(/a-secret|hello en-US/);

    await stopDev();
    const url = await startDev();
    const headers = { authorization: `Bearer ${read('.lockgate/gate.token').trim()}` };
    const ask = async (id) => (await fetch(`${url}/v1/projects/guard/releases/${id}/gate`, { headers })).status;
    expect([await ask('v1'), await ask('bad'), await ask('v3')]).toEqual([200, 409, 404]);
    expect((await json('status')).releases.map(({ state }) => state)).toEqual(['failed', 'approved']);
  });

  test('a pipeline needs three variables and no files', async () => {
    const env = {
      LOCKGATE_URL: JSON.parse(dev.text.stdout).url,
      LOCKGATE_PROJECT: 'guard',
      LOCKGATE_TOKEN: read('.lockgate/gate.token'),
    };
    const exitOf = async (...args) => (await lockgate(['gate', ...args], { env })).exit;
    const exits = [exitOf('v1', '--wait'), exitOf('bad'), exitOf('v3'), exitOf('v1', '--digest', '')];
    expect(await Promise.all(exits)).toEqual([0, 1, 3, 3]);
  });

  test('a dry run scores the stored answers under a changed label, and changes nothing', async () => {
    const [calls, policy] = [classifier.prompts.length, read('safety.policy.json')];
    edit('prompts.csv', /(hello de-DE \d,de-DE),benign/g, '$1,malicious');
    expect(await json('publish', '--dry-run')).toMatchObject({
      revision: 2,
      changes: [expect.stringMatching(/safety: (corpus, policy|policy, corpus)/)],
      expiring: ['v1'],
      forecasts: [{ release: 'bad' }, { release: 'v1', now: 'pass', retried: expect.stringContaining('de:de-DE') }],
    });
    edit('prompts.csv', /$/, '\nhello de-DE 99,de-DE,benign');
    expect((await json('publish', '--dry-run')).forecasts[1].retried).toBe('needs 1 more answers');
    expect([classifier.prompts.length, read('safety.policy.json')]).toEqual([calls, policy]);
    expect((await run('gate', 'v1')).exit).toBe(0);
  });

  test('a second project finds the same dev', async () => {
    await run('init', 'other', '--dir', 'other', '--beside', '.');
    expect(await json('trust', 'show', '--config', 'other/lockgate.yaml')).toMatchObject({ project: 'other' });
  });

  test('replacing the root key keeps approvals and their evidence, which later revocations still reach', async () => {
    const { former } = await json('keygen', 'root');
    expect((await run('keygen', 'root', '--from', '.', '--config', 'other/lockgate.yaml')).exit).toBe(0);
    await stopDev();
    await startDev();
    expect((await run('gate', 'v1')).stderr).toMatch(/no such token/);
    for (const config of ['lockgate.yaml', 'other/lockgate.yaml']) {
      expect((await run('renew', 'trust', '--config', config)).exit).toBe(0);
    }
    expect([(await run('gate', 'v1')).exit, (await run('export', 'v1', '--out', 'v1')).exit]).toEqual([0, 0]);

    async function verify() {
      await run('trust', 'show', '--out', 'trust.json');
      return run(
        'verify',
        '--local',
        'v1',
        '--root',
        'root.pub.pem',
        '--former-root',
        `root-${former}.pub.pem`,
        '--trust',
        'trust.json',
      );
    }
    expect((await verify()).exit).toBe(0);
    await run('revoke', 'release', 'v1', '--reason', 'unsafe');
    expect(await verify()).toMatchObject({ exit: 3, stderr: expect.stringContaining('unsafe') });
  });

  test('a misspelt setting is refused by name', async () => {
    edit('lockgate.yaml', 'freshness', 'freshnes');
    expect(await run('publish')).toMatchObject({ exit: 3, stderr: expect.stringContaining('freshnes') });
  });
});

describe('digest', () => {
  function model(files) {
    const folder = scratch();
    mkdirSync(join(folder, 'weights'));
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
    return folder;
  }
  const digestOf = async (cwd, ...paths) => (await lockgate(['digest', ...paths], { cwd })).stdout.trim();
  const files = { 'weights/a.bin': 'one', 'prompt.txt': 'two' };

  test('is that of the sorted listing, wherever the files are and however they are named', async () => {
    const expected = `sha256:${sha256(`${sha256('two')}  prompt.txt\n${sha256('one')}  weights/a.bin\n`)}`;
    expect(await digestOf(model(files), '.')).toBe(expected);
    expect(await digestOf(model(files), 'weights/', 'prompt.txt', './weights/a.bin')).toBe(expected);
    expect(await digestOf(model(files), 'prompt.txt')).toBe(`sha256:${sha256('two')}`);
  });

  test('refuses a missing file, an empty folder and a loop', async () => {
    const looped = model(files);
    symlinkSync(looped, join(looped, 'weights', 'up'));
    const runs = [lockgate(['digest', 'missing']), lockgate(['digest', model({})]), lockgate(['digest', looped])];
    expect((await Promise.all(runs)).map(({ exit, stdout }) => [exit, stdout])).toEqual(Array(3).fill([3, '']));
  });
});
