// `lockgate dev` and its storage: the lock, kill -9, and older storage put back.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { ROUTES } from '../../schemas/api.ts';
import { Home } from '../../src/cli/project/home.ts';
import { firstTrust, newIdentity } from '../../src/cli/project/identity.ts';
import { changeTrust } from '../../src/cli/project/trust-file.ts';
import { sha256 } from '../../src/evidence/digest.ts';
import { lockgate, scratch } from '../support/cli.ts';
import { corpusFiles } from '../support/corpus.ts';
import { serveClassifier } from '../support/servers.ts';

const classifier = await serveClassifier();
const running = new Set();
afterAll(() => Promise.all([...running].map(kill)));

/** Settles once `dev` has given its address, or has ended. */
async function start(cwd, port = 0) {
  const done = lockgate(['dev', '--port', String(port), '--json'], { cwd });
  const dev = { done, url: '' };
  running.add(dev);
  done.then(() => running.delete(dev));
  await expect.poll(() => done.text.stdout.includes('}') || !running.has(dev), { timeout: 60_000 }).toBe(true);
  if (running.has(dev)) dev.url = JSON.parse(done.text.stdout).url;
  return dev;
}
const kill = ({ done }) => process.kill(-done.child.pid, 'SIGKILL') && done;
const portOf = ({ url }) => Number(new URL(url).port);

async function init(name, ...flags) {
  const cwd = scratch();
  const run = (...args) => lockgate(args, { cwd });
  await run('init', name, ...flags);
  const { corpus, policy } = corpusFiles();
  const endpoints = { candidate: { url: classifier.url, path: 'production' } };
  const gate = { name: 'safety', kind: 'multilingual', corpus: 'cases.json', policy: 'policy.json', endpoints };
  const suite = stringify({ project: name, gates: [{ ...gate, untested: { mixed: 'none' } }] });
  const files = { 'cases.json': corpus, 'policy.json': policy, 'lockgate.yaml': suite };
  for (const [file, text] of Object.entries(files)) writeFileSync(join(cwd, file), text);
  const home = new Home(join(cwd, 'lockgate.yaml'), name);
  const headers = { authorization: `Bearer ${await home.token('gate')}` };
  const ask = (url) =>
    fetch(`${url}/v1/projects/${name}/releases/v1/gate`, { headers }).then(
      ({ status }) => status,
      () => 'down',
    );
  return { cwd, run, home, ask, state: home.secret('state') };
}

function snapshot(path) {
  const copy = join(scratch(), 'copy');
  cpSync(path, copy, { recursive: true });
  return () => {
    rmSync(path, { recursive: true });
    cpSync(copy, path, { recursive: true });
  };
}

test('of two that start together one runs, and kill -9 leaves no lock and no workerd behind', async () => {
  const { cwd, ask } = await init('guard');
  const both = await Promise.all([start(cwd), start(cwd)]);
  const [first, second] = both.toSorted((a, b) => b.url.length - a.url.length);
  expect(second.url).toBe('');
  expect(await second.done).toMatchObject({ exit: 4, stderr: expect.stringContaining('in use') });

  first.done.child.kill('SIGKILL');
  await expect.poll(() => ask(first.url), { timeout: 20_000 }).toBe('down');
  const again = await start(cwd, portOf(first));
  expect(await ask(again.url)).toBe(404);

  const taken = await start((await init('other')).cwd, portOf(again));
  expect(await taken.done).toMatchObject({ exit: 4, stderr: expect.stringContaining('Address already in use') });
  await kill(again);
});

test('older storage never answers 200 for a revoked release, in any project that shares it', async () => {
  const first = await init('first');
  const projects = [first, await init('second', '--beside', first.cwd)];
  let dev = await start(first.cwd);
  for (const { run } of projects) {
    await run('publish');
    expect((await run('release', 'v1', '--version', 'v1', '--digest', `sha256:${sha256('v1')}`, '--wait')).exit).toBe(
      0,
    );
  }
  await kill(dev);
  const restore = snapshot(first.state);
  dev = await start(first.cwd);
  for (const { run } of projects) await run('revoke', 'release', 'v1', '--reason', 'It leaks');

  for (const { cwd } of projects) {
    await kill(dev);
    restore();
    const [{ url }, starting, seen] = [dev, start(cwd, portOf(dev)), new Set()];
    while (!seen.has(409) && !seen.has(200)) for (const { ask } of projects) seen.add(await ask(url));
    dev = await starting;
    for (const { ask } of projects) seen.add(await ask(url));
    expect([...seen].sort()).toEqual([409, 'down']);
  }
  await first.run('token', 'issue', 'later', '--scopes', 'gate');
  expect((await first.run('trust', 'show')).stdout).toContain('It leaks');
  await kill(dev);
});

test('when storage and folder have both moved on, the root key merges their revocations', async () => {
  const { cwd, run, home, state } = await init('guard');
  const revoke = (reason) =>
    changeTrust(home, ({ revocations }) => ({
      revocations: [...revocations, { kind: 'object', id: sha256(reason), reason }],
    }));
  const restoreFirstCopy = snapshot(home.secret('trust.dsse.json'));
  let dev = await start(cwd);
  await revoke('in the storage');
  await kill(dev);
  const restoreStorage = snapshot(state);
  rmSync(state, { recursive: true });
  restoreFirstCopy();
  dev = await start(cwd);
  await revoke('in the folder');
  await kill(dev);
  restoreStorage();

  cpSync(home.secret('root.pem'), join(cwd, 'root.pem'));
  rmSync(home.secret('root.pem'));
  expect(await (await start(cwd)).done).toMatchObject({ exit: 3, stderr: expect.stringContaining('the root key') });
  cpSync(join(cwd, 'root.pem'), home.secret('root.pem'));
  dev = await start(cwd);
  const { revision, revocations } = JSON.parse((await run('trust', 'show', '--json')).stdout);
  expect([revision, revocations.map(({ reason }) => reason)]).toEqual([3, ['in the folder', 'in the storage']]);
  await kill(dev);
});

test('no route or page stores anything for an unknown project, or tells it from a known one', async () => {
  const { cwd, home, state } = await init('guard');
  const dev = await start(cwd);
  const form = { body: new URLSearchParams({ token: await home.token('admin') }), headers: { origin: dev.url } };
  await expect
    .poll(async () => (await fetch(`${dev.url}/sign-in`, { ...form, method: 'POST', redirect: 'manual' })).status)
    .toBe(303);
  const signedIn = await fetch(`${dev.url}/sign-in`, { ...form, method: 'POST', redirect: 'manual' });
  const headers = { authorization: 'Bearer wrong', connection: 'close', cookie: signedIn.headers.get('set-cookie') };
  const hook = {
    name: 'a',
    namespace: 'b',
    metadata: { token: 'wrong', release: 'v1', digest: `sha256:${sha256('')}` },
  };

  async function refusalsFor(project) {
    const values = { project, id: 'v1', digest: sha256(''), part: '0', source: 'github' };
    const refusals = [];
    for (const [name, { method, path }] of Object.entries(ROUTES).filter(([, { path }]) => path.includes('{'))) {
      const sent = name === 'putTrust' ? firstTrust(project, newIdentity()).envelope : hook;
      const body = method === 'GET' ? undefined : JSON.stringify(sent);
      const response = await fetch(dev.url + path.replace(/\{(\w+)\}/g, (_, key) => values[key]), {
        method,
        headers,
        body,
      });
      refusals.push([name, response.status, await response.text()]);
    }
    return refusals;
  }
  const databases = () =>
    readdirSync(state, { recursive: true }).filter((name) => /Project.\w{64}\.sqlite$/.test(name));
  expect(await refusalsFor('unknown')).toEqual(await refusalsFor('guard'));
  const before = databases();
  await refusalsFor('another');
  for (const page of ['', '/releases/v1', '/releases/v1/report', '/releases/v1/results']) {
    expect((await fetch(`${dev.url}/projects/third${page}`, { headers })).status).toBe(401);
  }
  expect([databases(), before.length]).toEqual([before, 2]);
  await kill(dev);
});

test('a refused keygen leaves no key behind', async () => {
  const { run, home } = await init('guard');
  const secrets = () => readdirSync(home.secret('')).map((name) => [name, readFileSync(home.secret(name), 'utf8')]);
  const before = secrets();
  for (const role of ['policy', 'root']) expect((await run('keygen', role, '--url', 'not a URL')).exit).toBe(3);
  expect(secrets()).toEqual(before);
});
