// What a released version stored opens whole, and its project carries on.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { startWorkers } from '../../src/cli/local/workers.ts';
import { lockgate, scratch } from '../support/cli.ts';
import { unpack } from './archive.ts';
import { digestOf, eventsOf, pushArgs, releaseArgs, replyTo } from './world.ts';

const FIXTURES = 'test/fixtures/upgrade';
const EXITS = { approved: 0, failed: 1, insufficient_data: 2 };
/** The project, ID and state of each release that has a bundle. */
const RELEASES = [
  ['guard', 'bad', 'failed'],
  ['guard', 'v1', 'approved'],
  ['guard', 'v2', 'approved'],
  ['guard', 'mended', 'approved'],
  ['sparse', 'short', 'insufficient_data'],
  ['sparse', 'waived', 'approved'],
];

describe.each(readdirSync(FIXTURES).filter((name) => name.endsWith('.br')))('%s', async (archive) => {
  const folder = scratch();
  unpack(join(FIXTURES, archive), folder);
  const folders = { guard: folder, sparse: join(folder, 'sparse') };
  const read = (name, project = 'guard') => readFileSync(join(folders[project], name), 'utf8').trim();
  const { made_at, head } = JSON.parse(read('fixture.json'));

  // The signed suite names a port that was free at the time, so every outgoing request is answered here instead.
  const asked = [];
  async function outboundService(request) {
    const body = await request.json();
    if (/ \d+\??$/.test(body.input ?? body.messages.at(-1).content)) asked.push(body);
    return Response.json(replyTo(body, new URL(request.url).pathname));
  }
  const { url, tick, stop } = await startWorkers({
    root: read('root.pub.pem'),
    evaluatorKey: read('.lockgate/evaluator.pem'),
    verifier: { key: read('.lockgate/verifier.pem'), token: read('.lockgate/verifier.token') },
    state: join(folder, '.lockgate/state'),
    bundles: pathToFileURL('dist/'),
    adapt: (options) => ({ ...options, workers: options.workers.map((worker) => ({ ...worker, outboundService })) }),
  });
  afterAll(stop);
  await tick();

  async function run(line, exit = 0, project = 'guard') {
    const result = await lockgate(line.split(' '), { cwd: folders[project], env: { LOCKGATE_URL: url } });
    expect(result.exit, `lockgate ${line}\n${result.output}`).toBe(exit);
    return result.output;
  }
  const verify = (bundle, exit, flags = '') =>
    run(`verify ${bundle} --root root.pub.pem --local ${flags}`.trim(), exit);
  async function get(path, project = 'guard') {
    const headers = { authorization: `Bearer ${read('.lockgate/admin.token', project)}` };
    const response = await fetch(`${url}/v1/projects/${project}${path}`, { headers });
    return { ...(await response.json()), http: response.status };
  }

  test.each(RELEASES)(
    '%s %s is still %s: in its bundle, at the gate and in a new bundle',
    async (project, id, state) => {
      await verify(`bundles/${id}`, EXITS[state], `--at ${made_at}`);
      expect(await get(`/releases/${id}/gate`, project)).toMatchObject({
        state,
        http: state === 'approved' ? 200 : 409,
      });
      await run(`export ${id} --out ${join(folder, 'again', id)}`, 0, project);
      await verify(`again/${id}`, EXITS[state]);
    },
  );

  test('exceptions, revocations, ends, baselines and the log are as they were', async () => {
    expect((await get('/releases/waived/gate', 'sparse')).exceptions).toMatchObject([{ kind: 'waiver' }]);
    expect((await get('/releases/mended/gate')).exceptions).toMatchObject([{ reason: 'misconfigured' }]);
    expect(await get('/releases/revoked/gate')).toMatchObject({ http: 409, state: 'revoked' });
    expect(await get(`/releases/v1/gate?digest=${digestOf('v2')}`)).toMatchObject({ http: 409, state: 'invalid' });
    expect(await verify('bundles/v1', 3, '--at 2999-01-01')).toContain('expired');
    expect((await get('/baselines')).baselines.map(({ candidate }) => candidate.version)).toEqual(['v1', 'v0']);
    await run(`log --extends ${head}`);
  });

  test('old reports show in the web view and at the API', async () => {
    for (const [project, id, gate, words] of [
      ['guard', 'bad', 'safety', 'de:de-DE'],
      ['guard', 'bad', 'behaviour', 'crash'],
      ['guard', 'bad', 'answers', 'item-1'],
      ['guard', 'v2', 'safety', 'v1'],
      ['guard', 'v2', 'behaviour', 'dock'],
      ['guard', 'v2', 'answers', 'anchor'],
      ['sparse', 'waived', 'safety', 'de:de-DE'],
    ]) {
      const form = new URLSearchParams({ token: read('.lockgate/admin.token', project) });
      const request = { method: 'POST', body: form, headers: { origin: url }, redirect: 'manual' };
      const headers = { cookie: (await fetch(`${url}/sign-in`, request)).headers.get('set-cookie') };
      const release = `/releases/${id}`;
      let shown = '';
      for (const path of ['', release, `${release}/report?gate=${gate}`, `${release}/results?gate=${gate}`]) {
        const page = await fetch(`${url}/projects/${project}${path}`, { headers });
        expect(page.status, path).toBe(200);
        if (path.includes('?')) shown += await page.text();
      }
      expect(shown.includes(words), `${id} ${gate} shows ${words}`).toBe(true);
      expect(shown.match(/\bundefined\b|\bNaN\b|\[object /)?.[0], `${id} ${gate}`).toBeUndefined();
      const { findings } = await get(`${release}/report?gate=${gate}`, project);
      expect(findings.length > 0).toBe(id !== 'v2');
      for (const { message } of findings) expect(message).toMatch(/\w+ \w+/);
    }
  });

  test('answers that did not pass cannot be read as none by a suite that wants their version in another form', async () => {
    const [path, suite] = [join(folders.sparse, 'lockgate.yaml'), read('lockgate.yaml', 'sparse')];
    const changed = parse(suite);
    changed.gates[0].accept_unversioned = true;
    writeFileSync(path, stringify(changed));
    await run('publish', 0, 'sparse');
    expect(await run('retry short --wait', 1, 'sparse')).toContain('--fresh-start');
    writeFileSync(path, suite);
    await run('publish', 0, 'sparse');
  });

  test('a retry asks for nothing that was answered, and decides the same', async () => {
    for (const [project, id, state] of RELEASES) await run(`retry ${id} --wait`, EXITS[state], project);
    expect(asked).toEqual([]);
  });

  test('the folder publishes again, and new releases are held against the stored promotion and baselines', async () => {
    writeFileSync(join(folder, 'lockgate.yaml'), `${read('lockgate.yaml')}\nretention: 90d\n`);
    await run('publish');
    for (const [version, exit] of [
      ['v3', 0],
      ['bad3', 1],
    ]) {
      writeFileSync(join(folder, 'events.jsonl'), eventsOf(version));
      await run(pushArgs);
      await run(releaseArgs(version), exit);
    }
    for (const gate of ['safety', 'behaviour']) {
      expect(JSON.stringify((await get(`/releases/v3/report?gate=${gate}`)).summary)).toContain('"release":"v1"');
    }
    await run('export v3 --out again/v3');
    await verify('again/v3', 0);
    await run(`promoted v3 --digest ${digestOf('v3')}`);
    expect(await run('rollback')).toContain('v1');
  });
});
