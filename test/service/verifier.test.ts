// The second identity: what happens when it is down, cannot read, or is told an older story.
import { Response } from 'miniflare';
import { afterEach, expect, test } from 'vitest';
import { newIdentity } from '../../src/cli/project/identity.ts';
import { scratch } from '../support/cli.ts';
import { candidateOf, deploy, safetyGate } from '../support/deployment.ts';
import { rigged } from '../support/rig.ts';
import { serveClassifier } from '../support/servers.ts';

const running = [];
afterEach(() => Promise.all(running.splice(0).map((deployment) => deployment.stop())));

async function start(setup, identity = undefined) {
  const logs = [];
  const deployment = await deploy({ onLog: (line) => logs.push(line), ...setup }, identity);
  running.push(deployment);
  const logged = (pattern) => expect.poll(() => logs.join('\n'), { timeout: 60_000 }).toMatch(pattern);
  return { ...deployment, logged };
}

async function published(deployment) {
  const project = await deployment.project();
  await project.publish({ gates: [safetyGate(await serveClassifier())] });
  return project;
}

const untilVerifying = ({ client }, id) =>
  expect.poll(async () => (await client.call('getRelease', { id })).stage, { timeout: 60_000 }).toBe('verifying');

async function submitAndMeasure(project, id) {
  await project.client.call('submit', { id, body: candidateOf(id) });
  await untilVerifying(project, id);
}

const changingVerifier = (change) => (options) => {
  const [api, verifier] = options.workers;
  return { ...options, workers: [api, { ...verifier, ...change(verifier) }] };
};

test('a pass is pending while the verifier is down, and approved once it is back', async () => {
  const [identity, state] = [newIdentity(), scratch()];
  const project = await published(await start({ state, verifier: undefined }, identity));
  await submitAndMeasure(project, 'r');
  expect((await project.client.call('getRelease', { id: 'r' })).gates[0].outcome.status).toBe('pass');
  expect(await project.gate('r')).toMatchObject({ status: 409, state: 'pending' });

  await running.pop().stop();
  await start({ state, port: Number(new URL(project.url).port) }, identity);
  expect((await project.decided('r')).state).toBe('approved');
});

test('a retry of a cancelled release that awaits the verifier begins once that is back', async () => {
  const [identity, state] = [newIdentity(), scratch()];
  const project = await (await start({ state, verifier: undefined }, identity)).project();
  const classifier = Object.assign(await serveClassifier(), { reports: () => 'older' });
  await project.publish({ gates: [safetyGate(classifier)] });
  await project.client.call('submit', { id: 'r', body: candidateOf('r') });
  await project.client.call('cancel', { id: 'r' });
  await untilVerifying(project, 'r');
  classifier.reports = (version) => version;
  await project.client.call('retry', { id: 'r' });

  await running.pop().stop();
  await start({ state, port: Number(new URL(project.url).port) }, identity);
  expect((await project.decided('r')).state).toBe('approved');
});

test.each([
  ['put', 'running'],
  ['get', 'verifying'],
])('while R2 fails every %s there is no approval, and afterwards there is', async (failing, stage) => {
  let broken = false;
  let failures = 0;
  const storing = ({ operation }) => {
    const fails = broken && operation === failing;
    failures += Number(fails);
    return !fails;
  };
  const finishing = (handed) => {
    broken ||= failing === 'get';
    return handed;
  };
  const project = await published(await start({ adapt: rigged({ storing, finishing }) }));
  broken = failing === 'put';
  await project.client.call('submit', { id: 'r', body: candidateOf('r') });
  await expect.poll(() => failures, { timeout: 60_000 }).toBeGreaterThan(4);
  expect(await project.client.call('getRelease', { id: 'r' })).toMatchObject({ state: 'pending', stage });
  broken = false;
  expect((await project.decided('r')).state).toBe('approved');
});

test('a deployed verifier refuses what was measured in local mode', async () => {
  const deployed = changingVerifier(({ bindings: { LOCAL_MODE: _, ...bindings } }) => ({ bindings }));
  const status = await (await published(await start({ adapt: deployed }))).release('r');
  expect(status).toMatchObject({ state: 'invalid', reasons: [expect.stringContaining('local mode')] });
});

/** Passes the verifier's requests on to the API, unless `lie.to` answers one itself. */
function lyingApi() {
  const lie = { url: '', to: () => undefined };
  async function API(request) {
    const { pathname, search } = new URL(request.url);
    const body = request.method === 'GET' ? undefined : await request.text();
    const headers = { authorization: request.headers.get('authorization') };
    if (!lie.url) return new Response('', { status: 503 });
    const truth = await fetch(lie.url + pathname + search, { method: request.method, headers, body });
    const bytes = Buffer.from(await truth.arrayBuffer());
    return new Response(lie.to(pathname, bytes) ?? bytes, { status: truth.status });
  }
  return { lie, adapt: changingVerifier(({ serviceBindings }) => ({ serviceBindings: { ...serviceBindings, API } })) };
}

test('the verifier refuses an older trust file than it has seen', async () => {
  const { lie, adapt } = lyingApi();
  const deployment = await start({ adapt, tick: false });
  lie.url = deployment.url;
  await deployment.tick();
  const project = await published(deployment);
  const older = JSON.stringify(await project.client.call('getTrust', {}));
  await project.trust(() => ({}));
  expect((await project.release('first')).state).toBe('approved');

  lie.to = (path) => (path.endsWith('/trust') ? older : undefined);
  await submitAndMeasure(project, 'second');
  await deployment.logged(/revision 2 is in force/);
  expect((await project.gate('second')).state).toBe('pending');
});

test('the verifier refuses a log that does not continue its own copy, and an object with other bytes', async () => {
  const { lie, adapt } = lyingApi();
  const deployment = await start({ adapt, tick: false });
  lie.url = deployment.url;
  await deployment.tick();
  const project = await published(deployment);

  lie.to = (path, bytes) => (path.endsWith('/log') ? String(bytes).replace(/"20(\d\d-)/, '"19$1') : undefined);
  await submitAndMeasure(project, 'r');
  await deployment.logged(/does not follow the one before it|was rewritten/);
  expect((await project.gate('r')).state).toBe('pending');

  const isChunk = (bytes) => bytes.includes('"calls"');
  lie.to = (path, bytes) => (path.includes('/objects/') && isChunk(bytes) ? `${bytes}\n` : undefined);
  expect(await project.decided('r')).toMatchObject({ state: 'invalid', reasons: [expect.stringContaining('digest')] });
});
