// The gate as a release meets it: through the command, the API Worker and the verifier.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, describe, expect, it } from 'vitest';
import { UPLOAD_PART_BYTES } from '../../schemas/api.ts';
import { hacker, honest, play } from '../../src/cli/demo/episodes-world.ts';
import { STARTING_POLICY } from '../../src/cli/episodes/init.ts';
import { sendPush } from '../../src/cli/episodes/push.ts';
import { Uploads } from '../../src/cli/uploads.ts';
import { sha256 } from '../../src/evidence/digest.ts';
import { deploy } from '../support/deployment.ts';
import { serve } from '../support/servers.ts';
import { IMAGE, times } from './support.ts';

const deployment = await deploy();
afterAll(deployment.stop);

const POPULATION = ['dry', 'wet'].flatMap((scenario_id) => times(20, (seed) => ({ scenario_id, seed })));
const ATTACHMENTS = ['--dependency-lock', 'lock.txt', '--environment-snapshot', 'world.txt'];
const identityOf = (name) => ({ candidate_sha256: sha256(name), sandbox_image: IMAGE });
const eventsOf = (name, agent = honest, rows = POPULATION) =>
  rows.map((row) => play(agent, { ...row, episode_id: `${row.scenario_id}/${row.seed}` }, identityOf(name))).join('');

async function unpublished(entry = {}) {
  const project = await deployment.project();
  project.write('population.json', JSON.stringify({ episodes: POPULATION }));
  project.write('policy.json', JSON.stringify(STARTING_POLICY));
  project.write('lock.txt', 'numpy==2.0');
  project.write('world.txt', 'a corridor');
  const files = { population: 'population.json', policy: 'policy.json', sandbox_images: [IMAGE] };
  project.writeSuite({ gates: [{ name: 'agent', kind: 'episodes', ...files, ...entry }] });
  const pushFlags = ['episodes', 'push', '--gate', 'agent', '--sandbox-image', IMAGE];
  const candidate = (name) => ({ digest: `sha256:${sha256(name)}`, version: 'v1', sandbox_image: IMAGE });
  return {
    ...project,
    pushFlags,
    candidate,
    push(events, flags = ATTACHMENTS) {
      project.write('events.jsonl.gz', gzipSync(events));
      return project.run(...pushFlags, '--events', 'events.jsonl.gz', ...flags);
    },
    release: (name) => project.release(name, candidate(name)),
    report: (id) => project.client.call('getReport', { id, query: { gate: 'agent' } }),
    object: async (digest) => Buffer.from(await (await project.client.call('getObject', { digest })).arrayBuffer()),
    pushes: async () =>
      (await project.client.call('getLog', {})).lines.filter((line) => line.includes('"type":"push"')),
  };
}

async function published(entry) {
  const project = await unpublished(entry);
  expect(await project.run('publish')).toMatchObject({ exit: 0 });
  return project;
}

describe('a push', () => {
  it('may come first; its events are kept as they came, and the table is the one that a check writes', async () => {
    const project = await published();
    expect(await project.push(eventsOf('a'))).toMatchObject({
      exit: 0,
      stdout: expect.stringContaining('40 episodes'),
    });
    expect((await project.release('a')).state).toBe('approved');
    expect((await project.gate('a')).status).toBe(200);

    const { summary } = await project.report('a');
    const read = (path) => readFileSync(join(project.home.folder, path));
    expect(await project.object(summary.evidence.events[0])).toEqual(read('events.jsonl.gz'));
    const check = 'check episodes --events events.jsonl.gz --population population.json --policy policy.json --out .';
    await project.run(...check.split(' '));
    expect(await project.object(summary.episodes_sha256)).toEqual(read('episodes.parquet'));
    const { receipts } = await project.client.call('getRelease', { id: 'a' }).then(async ({ decision }) => {
      return JSON.parse(Buffer.from(JSON.parse(await project.object(decision)).payload, 'base64')).predicate;
    });
    expect(receipts.map(({ role }) => role)).toEqual(expect.arrayContaining(['policy', 'sandbox', 'evaluator']));
  });

  it('is waited for, and a reward hacker stays failed whatever is pushed next', async () => {
    const project = await published();
    const { gates } = await project.client.call('submit', { id: 'a', body: project.candidate('a') });
    expect(gates[0].attempt).toBeUndefined();
    await project.push(eventsOf('a', hacker));
    expect(await project.decided('a')).toMatchObject({ state: 'failed' });
    await project.push(eventsOf('a', honest));
    const { state, reasons } = await project.retry('a');
    expect([state, reasons.join()]).toEqual(['failed', expect.stringMatching(/best-paid.*seed \d+, step \d+/)]);
  });

  it('stands when no release has followed it, and another image is tried', async () => {
    const other = `sha256:${'c'.repeat(64)}`;
    const project = await published({ sandbox_images: [IMAGE, other] });
    await project.push(eventsOf('a', hacker));
    await project.push(eventsOf('a').replaceAll(IMAGE, other), [...ATTACHMENTS, '--sandbox-image', other]);
    await project.client.call('submit', { id: 'a', body: { ...project.candidate('a'), sandbox_image: other } });
    expect(await project.decided('a')).toMatchObject({
      state: 'error',
      reasons: [expect.stringContaining('never judged')],
    });
  });

  it('that never comes is insufficient data at the deadline, and may still come', async () => {
    const project = await published({ limits: { deadline: '3s' } });
    const late = await project.release('a');
    expect(late).toMatchObject({
      state: 'insufficient_data',
      next: { command: expect.stringMatching(/^lockgate episodes push --gate agent/) },
    });
    expect(late.reasons.join()).toContain('no raw events');
    await project.push(eventsOf('a'));
    expect((await project.retry('a')).state).toBe('approved');
  });

  it('is completed by later ones, with episodes and with required files', async () => {
    const project = await published({ require: ['videos'] });
    await project.push(eventsOf('a', honest, POPULATION.slice(1)));
    const { state, reasons } = await project.release('a');
    expect([state, reasons.join()]).toEqual(['insufficient_data', expect.stringMatching(/no videos.*dry seed 0/)]);
    await project.push(eventsOf('a', honest, POPULATION.slice(0, 1)), []);
    await project.run(...project.pushFlags, '--digest', project.candidate('a').digest, '--videos', 'world.txt');
    expect((await project.retry('a')).state).toBe('approved');
  });

  it('is held against the promoted release on their shared seeds', async () => {
    const project = await published({ checks: { regression: {} } });
    await project.push(eventsOf('a'));
    await project.release('a');
    await project.client.call('promote', { id: 'a', body: { digest: project.candidate('a').digest } });
    await project.push(eventsOf('b', hacker));
    expect((await project.release('b')).state).toBe('failed');
    const { summary, findings } = await project.report('b');
    expect(summary.comparisons).toMatchObject([{ role: 'promoted', release: 'a', paired: 40, lost: 40 }]);
    expect(findings.map(({ check }) => check)).toContain('regression');
  });

  it('with a table that hides a violation is refused by the command, and is invalid if sent anyway', async () => {
    const project = await published();
    project.write('clean.jsonl', eventsOf('a'));
    const check = 'check episodes --events clean.jsonl --population population.json --policy policy.json --out .';
    await project.run(...check.split(' '));
    const events = eventsOf('a').replace('"violations":[]', '"violations":["hit_wall"]');
    const fault = expect.stringContaining('safety_violation_count of episode dry/0');
    expect(await project.push(events, ['--episodes', 'episodes.parquet'])).toMatchObject({ exit: 3, stderr: fault });
    expect(await project.pushes()).toEqual([]);

    const uploads = new Uploads();
    const table = await uploads.addFile(join(project.home.folder, 'episodes.parquet'));
    const files = { events: [uploads.addBytes(Buffer.from(events))], table: [table] };
    const push = { digest: project.candidate('a').digest, gate: 'agent', sandbox_image: IMAGE, files };
    await expect(sendPush(project.client, await project.home.key('policy'), push, uploads)).rejects.toThrow(
      'sandbox key',
    );
    await sendPush(project.client, await project.home.key('sandbox'), push, uploads);
    expect(await project.release('a')).toMatchObject({ state: 'invalid', reasons: [fault] });
  });

  it('is refused with its cause, and leaves nothing that counts', async () => {
    const project = await published();
    project.write('empty.txt', '');
    const other = `sha256:${'c'.repeat(64)}`;
    for (const [events, flags, cause] of [
      [eventsOf('a'), ['--digest', other], 'of the candidate'],
      [eventsOf('a'), ['--sandbox-image', other], 'ran in the sandbox image'],
      [eventsOf('a').replaceAll(IMAGE, other), ['--sandbox-image', other], 'does not allow'],
      [eventsOf('a'), ['--gate', 'robot'], 'no gate robot'],
      [eventsOf('a'), ['--videos', 'empty.txt'], 'empty.txt is empty'],
      [eventsOf('a').replace('-0.125', 'NaN'), [], /line 2 of events.jsonl.gz.*NaN/],
      ['[]', [], 'JSON Lines'],
      ['', [], 'no episode'],
    ]) {
      expect(await project.push(events, flags)).toMatchObject({ exit: 3, stderr: expect.stringMatching(cause) });
    }
    expect(await project.pushes()).toEqual([]);
  });

  it('goes on after an interruption with the parts that have not arrived', async () => {
    const project = await published();
    const video = randomBytes(UPLOAD_PART_BYTES + 1000);
    project.write('video.mp4', video);
    const digest = sha256(video);
    const spoiled = Buffer.alloc(UPLOAD_PART_BYTES);
    const flags = [...ATTACHMENTS, '--videos', 'video.mp4'];
    // A wrong first part shows that the command did not send it again. It is dropped, and so the next try mends it.
    await project.client.call('putPart', { digest, part: '0', body: spoiled });
    expect(await project.push(eventsOf('a'), flags)).toMatchObject({
      exit: 3,
      stderr: expect.stringContaining(digest),
    });
    expect(await project.pushes()).toEqual([]);
    expect(await project.push(eventsOf('a'), flags)).toMatchObject({ exit: 0 });
    expect(await project.pushes()).toHaveLength(1);
    await project.release('a');
    expect((await project.report('a')).summary.evidence.videos).toEqual([digest]);
  });
});

describe('a runner', () => {
  async function serveRunner(entry = {}) {
    const runner = {
      name: 'a',
      agent: () => honest,
      asked: [],
      described: 0,
      end: (response, events) => response.end(events),
    };
    const url = await serve((body, _request, response) => {
      const identity = identityOf(runner.name);
      if (body.describe) {
        runner.described++;
        return { ...identity, dependency_lock: 'numpy==2.0', environment_snapshot: 'a corridor' };
      }
      runner.asked.push(body.episode_id);
      const agent = runner.agent(body.episode_id);
      if (agent)
        runner.end(response.writeHead(200, { 'content-type': 'application/jsonl' }), play(agent, body, identity));
      else response.writeHead(500).end();
    });
    return [runner, await published({ runner: { url: `${url}/`, path: 'stand-in' }, ...entry })];
  }

  it('is asked for each episode once, and not before it has the candidate', async () => {
    const [runner, project] = await serveRunner();
    runner.name = 'earlier';
    const decided = project.release('a');
    await expect.poll(() => runner.described, { timeout: 20_000 }).toBeGreaterThan(1);
    expect(runner.asked).toEqual([]);
    runner.name = 'a';
    expect((await decided).state).toBe('approved');
    expect(runner.asked.toSorted()).toEqual(POPULATION.map((row) => `${row.scenario_id}/${row.seed}`).sort());

    Object.assign(runner, { name: 'b', agent: () => hacker });
    expect((await project.release('b')).state).toBe('failed');
    const { results } = await project.client.call('getResults', { id: 'b', query: { gate: 'agent' } });
    expect(results[0].trace).toHaveLength(40);
  });

  it('is asked in a retry only for the episodes that it did not play', async () => {
    const [runner, project] = await serveRunner();
    runner.agent = (id) => id !== 'wet/7' && honest;
    const { state, reasons } = await project.release('a');
    expect([state, reasons.join()]).toEqual(['insufficient_data', expect.stringContaining('wet seed 7')]);
    Object.assign(runner, { agent: () => honest, asked: [] });
    expect((await project.retry('a')).state).toBe('approved');
    expect(runner.asked).toEqual(['wet/7']);
  });

  it.each(
    Object.entries({
      'is late': (response, events) => response.write(events),
      'is dropped': (response, events) => response.write(events, () => setTimeout(() => response.destroy(), 200)),
      'is too long': (response, events) => response.end(events + 'é'.repeat(2 ** 20)),
    }),
  )('cannot play a violation again because its reply %s', async (_, end) => {
    const [runner, project] = await serveRunner({ episode_timeout: '2s' });
    runner.end = (response, events) => {
      if (runner.asked.length !== 7) return response.end(events);
      end(response, events.replace('"violations":[]', '"violations":["crash"]'));
    };
    const { state, reasons } = await project.release('a');
    expect([state, reasons.join()]).toEqual(['failed', expect.stringContaining('violation')]);
    expect(runner.asked).toHaveLength(POPULATION.length);
  });

  it('is caught by a spot check when it plays otherwise for the verifier', async () => {
    const [runner, project] = await serveRunner({ spot_check: { calls: 3 } });
    expect((await project.release('a')).state).toBe('approved');
    Object.assign(runner, { name: 'b', asked: [], agent: () => (runner.asked.length > 40 ? hacker : honest) });
    const { state, reasons } = await project.release('b');
    expect([state === 'approved', reasons.join()]).toEqual([false, expect.stringContaining('contradicted 3 of 4')]);
  });
});

describe('lockgate.yaml', () => {
  it('may say why the gate does not apply, and the decision shows it', async () => {
    const unset = { population: undefined, policy: undefined, sandbox_images: undefined };
    const project = await published({ ...unset, not_applicable: 'a classifier has no episodes' });
    const { state, decision } = await project.release('a');
    const signed = Buffer.from(JSON.parse(await project.object(decision)).payload, 'base64').toString();
    expect(state).toBe('approved');
    expect(JSON.parse(signed).predicate.caveats).toEqual([
      { code: 'not_applicable', gate: 'agent', reason: 'a classifier has no episodes' },
    ]);
  });

  it.each([
    [{ policy: 'population.json' }, 'the audit policy'],
    [{ population: 'policy.json' }, 'lists no episodes'],
    [{ sandbox_images: undefined }, 'sandbox_images is required'],
    [{ not_applicable: 'no reason' }, 'takes no population'],
    [{ spot_check: { calls: 1 } }, 'needs a runner'],
    [{ checks: { reward_floors: [{ quantile: 0, min: 0, scenario: 'icy' }] } }, 'scenario icy'],
  ])('is not published with %j', async (entry, cause) => {
    const project = await unpublished(entry);
    expect(await project.run('publish')).toMatchObject({ exit: 3, stderr: expect.stringContaining(cause) });
  });
});
