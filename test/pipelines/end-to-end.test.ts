// One project with all three gates, from a signed webhook to production, and later to pruning.
import { afterAll, expect, test } from 'vitest';
import { honest, play } from '../../src/cli/demo/episodes-world.ts';
import { STARTING_POLICY } from '../../src/cli/episodes/init.ts';
import { sendPush } from '../../src/cli/episodes/push.ts';
import { Uploads } from '../../src/cli/uploads.ts';
import { sha256 } from '../../src/evidence/digest.ts';
import { RECORD } from '../../src/evidence/formats.ts';
import { peek } from '../../src/evidence/signed.ts';
import { sleep } from '../../src/time.ts';
import { IMAGE, times } from '../episodes/support.ts';
import { candidateOf, deploy, safetyGate } from '../support/deployment.ts';
import { serveClassifier } from '../support/servers.ts';
import { anchoredChat, deliver, eventually, logOf, serveChat, standardHeaders, WHSEC } from './support.ts';

const deployment = await deploy({ secrets: { WEBHOOK_CI: WHSEC } });
afterAll(deployment.stop);
const [chat, classifier, project] = [await serveChat(), await serveClassifier(), await deployment.project()];
const { client } = project;
await project.trust(() => ({ credentials: ['WEBHOOK_CI'] }));

const episodes = ['dry', 'wet'].flatMap((scenario_id) => times(20, (seed) => ({ scenario_id, seed })));
const agent = {
  ...{ name: 'agent', kind: 'episodes', sandbox_images: [IMAGE] },
  files: { population: JSON.stringify({ episodes }), policy: JSON.stringify(STARTING_POLICY) },
};
const suite = {
  gates: [safetyGate(classifier), agent, await anchoredChat(project, chat)],
  webhooks: [{ name: 'ci', kind: 'standard', secret: 'WEBHOOK_CI' }],
};
await project.publish(suite);

const candidate = (id) => ({ ...candidateOf(id, id), sandbox_image: IMAGE });
const eventsOf = (id) =>
  episodes
    .map((row) =>
      play(honest, { ...row, episode_id: `${row.scenario_id}/${row.seed}` }, { candidate_sha256: sha256(id) }),
    )
    .join('');

async function push(id, snapshot = 'a corridor') {
  const uploads = new Uploads();
  const add = (text) => [uploads.addBytes(Buffer.from(text))];
  const files = { events: add(eventsOf(id)), dependency_lock: add('numpy==2.0'), environment_snapshot: add(snapshot) };
  const body = { digest: candidate(id).digest, gate: 'agent', sandbox_image: IMAGE, files };
  await sendPush(client, await project.home.key('sandbox'), body, uploads);
}

const isStored = async (digest) => (await client.call('getUpload', { digest })).stored;

async function chunksOf(id) {
  const { gates } = await client.call('getRelease', { id });
  const records = await Promise.all(
    gates.map(async ({ record }) => (await client.call('getObject', { digest: record })).json()),
  );
  return records.flatMap((record) => peek(RECORD, record).chunks.map((chunk) => chunk.sha256));
}

test('one webhook goes through all three gates and the verifier to a 200, and production is read back', async () => {
  const announce = (data) => {
    const body = JSON.stringify({ type: 'release.submitted', data: { release: 'v2', ...data } });
    return deliver(project, 'ci', body, standardHeaders(body));
  };
  const { digest } = candidate('v2');
  expect((await announce(candidateOf('v2', 'v2'))).detail).toContain('gives no sandbox_image');
  expect(await announce(candidate('v2'))).toMatchObject({ status: 200, fate: 'started' });
  expect(await project.gate('v2')).toMatchObject({ status: 409, state: 'pending' });
  await push('v2');
  await project.decided('v2');

  expect(await project.gate('v2', `?digest=${digest}`)).toMatchObject({ status: 200, state: 'approved' });
  const { gates, key } = await client.call('getDecision', { id: 'v2' });
  expect(gates.map(({ kind, state }) => `${kind} ${state}`)).toEqual([
    'multilingual approved',
    'episodes approved',
    'golden approved',
  ]);

  chat.production = 'v2';
  await client.call('promote', { id: 'v2', body: { digest } });
  await eventually(async () =>
    expect(await logOf(project, 'sighting')).toMatchObject([{ gate: 'chat', result: 'confirmed', key }]),
  );
  await eventually(async () => expect(await logOf(project, 'baseline')).toHaveLength(2));
});

test('prune removes the bulk of old, unpromoted releases, and nothing that anything else needs', async () => {
  const prune = async (...flags) => JSON.parse((await project.run('prune', '--json', ...flags)).stdout).candidates;
  const promotedChunks = await chunksOf('v2');
  const [baselineChunk] = await chunksOf((await logOf(project, 'baseline'))[0].release);
  const textOf = async (digest) => (await client.call('getObject', { digest })).text();
  // v3 and v4 share one file, and v5 names a chunk of the promoted release as its own.
  for (const [id, snapshot] of [
    ['v3', 'shared'],
    ['v4', 'shared'],
    ['v5', await textOf(promotedChunks[0])],
  ]) {
    await push(id, snapshot);
    expect((await project.release(id, candidate(id))).state).toBe('approved');
  }
  await client.call('submit', { id: 'waiting', body: candidate('waiting') });
  await eventually(async () =>
    expect((await client.call('getRelease', { id: 'waiting' })).gates.filter((gate) => gate.record)).toHaveLength(2),
  );
  expect(await project.run('prune')).toMatchObject({ exit: 3, stderr: expect.stringContaining('give it a retention') });

  // Answers that still stand outlast any retention.
  await project.publish({ ...suite, retention: '1ms' });
  expect(await prune()).toEqual([]);

  await project.publish({ ...suite, retention: '1ms', freshness: '1ms' });
  await sleep(5);
  const listed = await prune();
  expect(listed.flatMap(({ releases }) => releases).sort()).toEqual(['v3', 'v4', 'v5']);
  const bulk = [sha256('shared'), ...['v3', 'v4', 'v5'].map((id) => sha256(eventsOf(id)))];
  for (const id of ['v3', 'v4', 'v5']) bulk.push(...(await chunksOf(id)));
  expect(listed.reduce((sum, { objects }) => sum + objects, 0)).toBe(bulk.length);
  const sizes = await Promise.all(bulk.map(async (digest) => Buffer.byteLength(await textOf(digest))));
  expect(listed.reduce((sum, { bytes }) => sum + bytes, 0)).toBe(sizes.reduce((a, b) => a + b));

  expect(await prune('--remove')).toEqual(listed);
  expect(await Promise.all(bulk.map(isStored))).not.toContain(true);
  const needed = [...promotedChunks, baselineChunk, sha256('numpy==2.0'), sha256(eventsOf('v2'))];
  expect(await Promise.all(needed.map(isStored))).not.toContain(false);
  expect(await prune()).toEqual([]);
  expect((await logOf(project, 'pruned')).flatMap(({ releases }) => releases).sort()).toEqual(['v3', 'v4', 'v5']);
  expect(await project.run('export', 'v2', '--out', 'bundle')).toMatchObject({ exit: 0 });
  expect(await project.run('verify', 'bundle', '--local', '--root', 'root.pub.pem')).toMatchObject({ exit: 0 });

  // A pruned release can still be read, and held against.
  expect((await client.call('getResults', { id: 'v3', query: { gate: 'safety' } })).results).toHaveLength(100);
  const { gates } = await client.call('getRelease', { id: 'v3' });
  const [safety, pushed, golden] = suite.gates;
  await project.publish({
    ...suite,
    gates: [{ ...safety, anchor: gates[0].record }, { ...pushed, anchor: gates[1].record }, golden],
  });
  await push('v6');
  expect((await project.release('v6', candidate('v6'))).state).toBe('approved');
});

test('prune pages through more candidates and log entries than one request takes', async () => {
  const own = await deployment.project();
  await own.publish({ gates: [agent], retention: '1ms', freshness: '1ms' });
  const key = await own.home.key('sandbox');
  const digests = times(310, (at) => candidateOf(`abandoned-${at}`).digest);
  for (const digest of digests) {
    const uploads = new Uploads();
    const files = { events: [uploads.addBytes(Buffer.from(digest))] };
    await sendPush(own.client, key, { digest, gate: 'agent', sandbox_image: IMAGE, files }, uploads);
  }
  const { candidates } = JSON.parse((await own.run('prune', '--json', '--remove')).stdout);
  expect(candidates.map(({ digest }) => digest)).toEqual(digests.sort());
  expect((await own.run('prune')).stdout).toContain('Nothing is past');
});
