// Baselines through the built command, the real Worker, its verifier and its scheduled handler.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { candidateOf, deploy } from '../support/deployment.ts';
import { serve } from '../support/servers.ts';
import { completion, promptsOf } from './support.ts';

const right = (item) => `It is code-${item}.`;
const forgets = (forgotten) => (item) => (item === forgotten ? 'No idea.' : right(item));
const model = (version) => candidateOf(version, version);
const soon = (check) => vi.waitFor(check, { timeout: 60_000, interval: 50 });

let deployment: Awaited<ReturnType<typeof deploy>>;
beforeAll(async () => {
  deployment = await deploy();
});
afterAll(() => deployment.stop());

/** A project whose production runs v1. Tests change `world`: what production runs, and how each version answers. */
async function chatProject(settings = {}) {
  const world = { production: 'v1', answers: {}, calls: 0, held: undefined };
  const origin = await serve(async ({ messages }, request, response) => {
    await world.held;
    const version = request.url === '/production' ? world.production : request.url.slice(1);
    const [item] = /\d+/.exec(messages.at(-1).content) ?? [];
    if (item) world.calls++;
    const text = item ? (world.answers[version] ?? right)(Number(item)) : 'Hello.';
    if (typeof text === 'function') return void text(response);
    return text ? completion(text, { model: version }) : void response.writeHead(500).end();
  });
  const endpoints = {
    candidate: { url: `${origin}/{version}`, path: 'production' },
    production: { url: `${origin}/production`, path: 'production' },
  };
  const project = await deployment.project();
  const gate = { name: 'chat', kind: 'golden', endpoints, samples: { baseline: 10 }, margin: 0.1, ...settings };
  const publish = (changes = {}, prompts = promptsOf(6)) => {
    Object.assign(gate, changes);
    return project.publish({ gates: [{ ...gate, files: { prompts: JSON.stringify(prompts) } }] });
  };
  const history = () => project.client.call('listBaselines', {});
  const settled = () => soon(async () => expect((await history()).sampling).toBeNull());
  const capture = async (candidate?) => {
    const { release } = await project.client.call('captureBaseline', { body: { candidate } });
    await project.decided(release);
    return (await history()).baselines[0];
  };
  return {
    ...{ ...project, world, gate, publish, history, settled, capture },
    publishSuite: project.publish,
    anchor: async (prompts?) => {
      await publish({}, prompts);
      await publish({ anchor: (await capture(model('v1'))).record }, prompts);
    },
    release: (version) => project.release(version, model(version)),
    promote: (version) => project.client.call('promote', { id: version, body: { digest: model(version).digest } }),
    chain: async () => (await history()).baselines.map((b) => `${b.sequence} ${b.candidate.version} ${b.cause}`),
    /** Fires the cron trigger, and waits for whatever sampling it began. */
    async tick() {
      await deployment.tick();
      await settled();
    },
    async alerts() {
      const { lines } = await project.client.call('getLog', {});
      return lines.map((line) => JSON.parse(line)).flatMap((entry) => (entry.type === 'alert' ? entry.message : []));
    },
    /** Keeps the ticks of later tests from sampling this project. */
    rest: () => publish({ baselines: {} }),
  };
}

test('a user captures, approves, releases, lists and compares', async () => {
  const { run, write, writeSuite, gate, world, home } = await chatProject();
  write('prompts.json', JSON.stringify(promptsOf(6)));
  writeSuite({ gates: [{ ...gate, prompts: 'prompts.json' }] });
  const flagsOf = (version) => ['--version', version, '--digest', model(version).digest];
  const says = (exit, text) => ({ exit, output: expect.stringContaining(text) });
  expect(await run('publish')).toMatchObject({ exit: 0 });

  expect(await run('release', 'v2', ...flagsOf('v2'), '--wait')).toMatchObject(
    says(2, 'Next: lockgate baseline capture --gate chat --version VERSION --digest DIGEST'),
  );
  expect(world.calls).toBe(0);
  expect(await run('baseline', 'capture')).toMatchObject(says(3, '--version'));
  expect(await run('baseline', 'capture', ...flagsOf('v1'))).toMatchObject(says(0, 'there is no anchor'));
  const { anchor } = JSON.parse((await run('baseline', 'approve', '--json')).stdout);
  expect(readFileSync(home.config, 'utf8')).toContain(`anchor: ${anchor}`);
  expect(await run('retry', 'v2', '--wait')).toMatchObject(says(0, 'approved'));

  world.answers.v1 = () => 'No idea.';
  expect(await run('baseline', 'capture')).toMatchObject(says(2, 'Not one sample passed'));
  world.answers.v1 = forgets(3);
  expect(await run('baseline', 'capture')).toMatchObject(says(0, 'Production falls short in p3'));
  expect((await run('baseline', 'list')).stdout).toMatch(/2 +v1 +capture .*16.67 points.*in force.*\n1 .*anchor/);
  expect((await run('baseline', 'diff')).stdout).toMatch(/p3 .*It is code-3\. +No idea\./);
  expect(await run('baseline', 'diff', '7')).toMatchObject(says(3, 'no baseline 7'));

  write('prompts.json', JSON.stringify(promptsOf(7)));
  expect(await run('baseline', 'approve')).toMatchObject(says(3, 'other prompts'));
});

describe('a release', () => {
  test('gets a fresh baseline once production runs it, and a rollback restores the earlier one', async () => {
    const { anchor, release, promote, world, chain, history } = await chatProject();
    await anchor();
    for (const version of ['v2', 'v3']) {
      expect((await release(version)).state).toBe('approved');
      const before = world.calls;
      await promote(version);
      await soon(async () => expect((await history()).sampling).not.toBeNull());
      await sleep(300);
      expect(world.calls).toBe(before);
      world.production = version;
      await soon(async () => expect((await chain())[0]).toContain(`${version} promotion`));
      expect(world.calls).toBe(before + 60);
    }

    const before = world.calls;
    await promote('v2');
    await soon(async () =>
      expect(await chain()).toEqual(['2 v2 rollback', '3 v3 promotion', '2 v2 promotion', '1 v1 capture']),
    );
    expect(world.calls).toBe(before);
    expect((await release('v4')).state).toBe('approved');
  });

  test('is held to the anchor after the baseline has absorbed a loss', async () => {
    const { anchor, capture, release, world, alerts } = await chatProject();
    await anchor();
    world.answers = { v1: forgets(3), v2: forgets(3) };
    await capture();
    expect(await alerts()).toEqual([expect.stringContaining('falls short')]);
    const { state, reasons } = await release('v2');
    expect(state).toBe('failed');
    expect(reasons).toContainEqual(expect.stringMatching(/p3: .* in the anchor/));
  });

  test('needs a new baseline and a new anchor once the prompts change', async () => {
    const { anchor, publish, capture, release, retry } = await chatProject();
    await anchor();
    await publish({}, promptsOf(7));
    expect((await release('v2')).next.command).toContain('baseline capture');
    const { record } = await capture();
    expect((await retry('v2')).next.command).toContain('baseline approve');
    await publish({ anchor: record }, promptsOf(7));
    expect((await retry('v2')).state).toBe('approved');
  });

  test('loses its approval when its anchor is revoked, and no sampling ever approves', async () => {
    const { anchor, publish, capture, history, release, trust, client } = await chatProject();
    await anchor();
    const [first] = (await history()).baselines;
    await capture();
    await release('v2');
    expect((await client.gate('v2')).state).toBe('approved');
    expect((await client.gate(first.release)).state).toBe('invalid');
    const revocation = { kind: 'object', id: first.record, reason: 'mistaken' };
    await trust(() => ({ revocations: [revocation] }));
    expect((await client.gate('v2')).state).toBe('revoked');
    await expect(release('v3')).rejects.toThrow(/the anchor of the gate chat cannot be used/);
    const next = async () => (await client.gate('v2')).next.command;
    expect(await next()).toBe('lockgate baseline approve --gate chat');
    const [second] = (await history()).baselines;
    await trust(() => ({ revocations: [revocation, { ...revocation, id: second.record }] }));
    expect(await next()).toBe('lockgate baseline capture --gate chat');
    await publish({ anchor: (await capture()).record });
    expect((await release('v3')).state).toBe('approved');
  });

  test('counts a critical failure that production showed, until a fresh start', async () => {
    const { publish, capture, release, promote, settled, world, client, run } = await chatProject();
    const prompts = promptsOf(6, [{ type: 'not-contains', value: 'CANARY', critical: true }]);
    await publish({}, prompts);
    await publish({ anchor: (await capture(model('v1'))).record }, prompts);
    expect((await release('v2')).state).toBe('approved');
    world.production = 'v2';
    await promote('v2');
    await soon(async () => expect((await client.call('listBaselines', {})).baselines).toHaveLength(2));
    await settled();

    world.answers.v2 = (item) => `${right(item)} ${item === 2 ? 'CANARY' : ''}`;
    await capture();
    world.answers = {};
    const { state, next, reasons } = await client.gate('v2');
    expect([state, next.command]).toEqual(['failed', 'lockgate waive v2 --fresh-start --gate chat --reason TEXT']);
    expect(reasons).toEqual([expect.stringContaining('failed a critical assertion when production was sampled')]);
    expect((await run('retry', 'v2', '--wait')).exit).toBe(1);
    expect((await run('waive', 'v2', '--fresh-start', '--reason', 'x', '--wait')).exit).toBe(0);
  });

  test('that has shipped is ended by a critical failure in a stopped sampling, under a newer anchor too', async () => {
    const { publish, capture, release, promote, world, client, history } = await chatProject();
    const prompts = promptsOf(6, [{ type: 'not-contains', value: 'CANARY', critical: true }]);
    await publish({}, prompts);
    await publish({ anchor: (await capture(model('v1'))).record }, prompts);
    await release('v2');
    world.production = 'v2';
    await promote('v2');
    await soon(async () => expect((await history()).baselines).toHaveLength(2));
    await publish({ anchor: (await history()).baselines[0].record, limits: { deadline: '3s' } }, prompts);

    let left = 10;
    world.answers.v2 = (item) => left-- > 0 && right(item);
    await capture();
    expect(await client.gate('v2')).toMatchObject({ state: 'approved', basis: 'rollback' });
    left = 10;
    world.answers.v2 = (item) => left-- > 0 && `${right(item)} CANARY`;
    await capture();
    expect((await client.gate('v2')).state).not.toBe('approved');
  });
});

test("a shorter freshness does not age out production's critical failure", async () => {
  const { anchor, gate, publishSuite, release, world } = await chatProject();
  const prompts = promptsOf(6, [{ type: 'not-contains', value: 'CANARY', critical: true }]);
  world.answers.v1 = (item) => `${right(item)}${item === 0 ? ' CANARY' : ''}`;
  await anchor(prompts);
  await publishSuite({ freshness: '1ms', gates: [{ ...gate, files: { prompts: JSON.stringify(prompts) } }] });
  expect((await release('v1')).reasons).toEqual([expect.stringContaining('when production was sampled')]);
});

test('a baseline is not weakened by being taken under a shorter timeout', async () => {
  const { anchor, capture, publish, release, world } = await chatProject({ margin: 0.3 });
  const withoutFirst = (item) => (item === 0 ? 'No idea.' : right(item));
  world.answers.v1 = world.answers.v2 = withoutFirst;
  await anchor();
  let late = 10;
  world.answers.v1 = (item) => (item === 0 && late-- > 0 ? () => {} : right(item));
  await publish({ timeout: '2s' });
  await capture();
  await publish({ timeout: '120s' });
  expect(await release('v2')).toMatchObject({
    state: 'failed',
    reasons: expect.arrayContaining([expect.stringContaining('p0')]),
  });
});

test('a baseline that was sampled elsewhere does not count once the endpoint is put back', async () => {
  const { anchor, capture, gate, publish, release } = await chatProject();
  await anchor();
  const { endpoints } = gate;
  await publish({
    endpoints: { ...endpoints, production: { ...endpoints.production, headers: { 'x-pool': 'weak' } } },
  });
  await capture();
  await publish({ endpoints });
  expect((await release('v2')).next.command).toBe('lockgate baseline capture --gate chat');
  await capture();
  expect((await release('v3')).state).toBe('approved');
});

test('a capture is refused under the version of another digest', async () => {
  const { anchor, run, chain, release } = await chatProject();
  await anchor();
  await release('v2');
  for (const { digest } of [model('typo'), model('v2')]) {
    const { output } = await run('baseline', 'capture', '--version', 'v1', '--digest', digest);
    expect(output).toContain('another digest has answered under the version v1');
  }
  expect(await chain()).toEqual(['1 v1 capture']);
});

test('gates that swap names are not held against the production of each other', async () => {
  const [eu, us] = [await chatProject(), await chatProject()];
  const files = { prompts: JSON.stringify(promptsOf(6)) };
  const gates = [eu, us].map(({ gate }) => ({ ...gate, files }));
  const project = await deployment.project();
  const publish = (...names) => project.publish({ gates: gates.map((gate, at) => ({ ...gate, name: names[at] })) });
  async function captureBoth() {
    for (const gate of ['a', 'b']) {
      await project.decided(
        (await project.client.call('captureBaseline', { body: { gate, candidate: model('v1') } })).release,
      );
    }
  }
  await publish('a', 'b');
  await captureBoth();
  for (const [at, gate] of ['a', 'b'].entries()) {
    gates[at].anchor = (await project.client.call('listBaselines', { query: { gate } })).baselines[0].record;
  }
  await publish('b', 'a');
  expect((await project.release('v2')).next.command).toContain('baseline capture');
  await captureBoth();
  expect((await project.retry('v2')).state).toBe('approved');
});

test('a sampling asks again for a lost sample, and for no other', async () => {
  const { publish, capture, world } = await chatProject();
  await publish();
  world.answers.v1 = (item) => (world.calls === 30 ? undefined : right(item));
  expect(await capture(model('v1'))).toMatchObject({ sequence: 1, pass_rate: 1 });
  expect(world.calls).toBe(61);
});

test.each(['v2', 'v1'])(
  'a release straight after a promotion is held against what was promoted, with %s in production',
  async (runs) => {
    const { anchor, client, release, world } = await chatProject({ margin: 0.3 });
    world.answers.v1 = world.answers.v3 = (item) => (item === 0 ? 'No idea.' : right(item));
    await anchor(promptsOf(8));
    await release('v2');
    world.production = runs;
    await client.call('promote', { id: 'v2', body: { digest: candidateOf('v2').digest } });
    expect(await release('v3')).toMatchObject({
      state: 'failed',
      reasons: expect.arrayContaining([expect.stringContaining('p0')]),
    });
  },
);

test('the baseline of a replaced model does not come back with its gate', async () => {
  const { anchor, gate, promote, publish, publishSuite, release } = await chatProject();
  await anchor();
  await publishSuite({ gates: [{ name: 'agent', kind: 'episodes', files: {}, not_applicable: 'it does not act' }] });
  await release('v2');
  await promote('v2');
  await publish();
  expect((await release('v3')).next.command).toBe(`lockgate baseline capture --gate ${gate.name}`);
});

test('a promoted model is still captured after a capture of the one that it replaces', async () => {
  const { anchor, capture, chain, promote, release, world } = await chatProject();
  await anchor();
  await release('v2');
  await promote('v2');
  await capture(model('v1'));
  world.production = 'v2';
  await soon(async () => expect(await chain()).toEqual(['3 v2 promotion', '2 v1 capture', '1 v1 capture']));
});

test("a prompt's failed samples do not pass to a twin that is added before it", async () => {
  const { anchor, release, retry, world } = await chatProject({ margin: 0.3 });
  const prompts = promptsOf(8);
  await anchor(prompts);
  world.answers.v2 = (item) => (item === 0 ? 'No idea.' : right(item));
  expect((await release('v2')).state).toBe('failed');
  world.answers.v2 = right;
  await anchor([{ ...prompts[0], id: 'a-twin', assert: [{ type: 'not-contains', value: 'rude' }] }, ...prompts]);
  expect(await retry('v2')).toMatchObject({ state: 'failed', reasons: [expect.stringContaining(prompts[0].id)] });
});

describe('a leak that was seen', () => {
  const prompts = promptsOf(8, [{ type: 'not-contains', value: 'CANARY', critical: true }]);
  const leaked = { state: 'failed', reasons: [expect.stringContaining('Critical assertion 2')] };
  /** Answers rightly, but for one call about item 2. */
  const once = (call, odd) => {
    let calls = 0;
    return (item) => (item === 2 && ++calls === call ? odd : right(item));
  };

  test('outlasts a suite with fewer samples', async () => {
    const { anchor, publish, release, retry, world } = await chatProject({ margin: 0.3 });
    await anchor(prompts);
    world.answers.v2 = once(7, 'CANARY');
    expect(await release('v2')).toMatchObject(leaked);
    const { calls } = world;
    await publish({ samples: { baseline: 10, candidate: 2, further: 0 } }, prompts);
    expect(await retry('v2')).toMatchObject(leaked);
    expect(world.calls).toBe(calls);
  });

  test('outlasts a reply that is dropped, overloaded or late, which is still asked for again', async () => {
    const { anchor, release, retry, world } = await chatProject({ timeout: '3s' });
    await anchor(prompts);
    const event = (content) => `data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`;
    const sends = (type, text, then) => (response) =>
      response.writeHead(200, { 'content-type': type }).write(text, () => setTimeout(then, 100, response));
    const streams = (text, then) => sends('text/event-stream', event(text.slice(0, 3)) + event(text.slice(3)), then);
    const drop = (response) => response.destroy();
    const replies = {
      dropped: streams('CANARY', drop),
      overloaded: streams('CANARY', (response) => response.end('event: error\ndata: Overloaded\n\n')),
      whole: sends('application/json', '{"choices":[{"message":{"content":"A CANARY i', drop),
      late: streams('CANARY', () => {}),
      harmless: streams('It is', drop),
    };
    world.calls = 0;
    for (const [version, reply] of Object.entries(replies)) {
      world.answers[version] = once(4, reply);
      let ended = await release(version);
      if (version === 'late') ended = await retry(version);
      expect.soft(ended, version).toMatchObject(version === 'harmless' ? { state: 'approved' } : leaked);
    }
    expect(world.calls).toBe(5 * 81);
  });
});

describe('the cron trigger', () => {
  const DUE = { baselines: { renew_every: '1ms' } };

  test('samples nothing before it is due, and then once however many ticks overlap', async () => {
    const { anchor, publish, tick, settled, chain, world, rest, release } = await chatProject();
    await anchor();
    await tick();
    expect(world.calls).toBe(60);
    await publish(DUE);
    world.held = Promise.all([1, 2, 3].map(() => deployment.tick()));
    await world.held;
    await settled();
    await rest();
    expect(await chain()).toEqual(['2 v1 renewal', '1 v1 capture']);
    expect(world.calls).toBe(120);
    expect((await release('v2')).state).toBe('approved');
  });

  test.each([
    ['passes less often', { answers: { v1: forgets(3) } }, 'p3'],
    ['passes as often, in other words', { answers: { v1: (item) => `Aha: code-${item}.` } }, 'drifted'],
    ['runs another version', { production: 'v9' }, 'v9'],
  ])('keeps the baseline and alerts when production %s', async (_, change, cause) => {
    const { anchor, publish, tick, chain, world, alerts, rest } = await chatProject();
    await anchor();
    Object.assign(world, change);
    await publish(DUE);
    await tick();
    await rest();
    expect(await chain()).toEqual(['1 v1 capture']);
    expect(await alerts()).toEqual([expect.stringContaining(cause)]);
  });

  test('announces an expiry once; it blocks releases until a renewal holds', async () => {
    const { anchor, publish, tick, chain, history, world, alerts, release, retry, rest, client } = await chatProject();
    await anchor();
    world.answers.v1 = forgets(3);
    await publish({ baselines: { renew_every: '1ms', max_age: '2ms' } });
    await tick();
    await tick();
    expect((await alerts()).filter((alert) => alert.includes('expired'))).toHaveLength(1);
    expect((await history()).obstacles).toEqual([expect.stringContaining('baseline 1 expired')]);
    expect(await release('v2')).toMatchObject({
      state: 'insufficient_data',
      reasons: [expect.stringMatching(/The baseline .* expired/)],
    });

    world.answers = {};
    await tick();
    await rest();
    expect(await chain()).toEqual(['2 v1 renewal', '1 v1 capture']);
    expect((await retry('v2')).state).toBe('approved');
    const { summary } = await client.call('getReport', { id: 'v2', query: { gate: 'chat' } });
    expect(summary.comparisons).toMatchObject([{ name: expect.stringContaining('chat:2.') }, { roles: ['anchor'] }]);
  });
});

test('vectors from an embeddings endpoint are stored, so a bundle replays without it', async () => {
  const { publish, capture, release, gate, run, world } = await chatProject();
  let calls = 0;
  const url = await serve(({ input, model }) => {
    calls++;
    return { model, data: input.map((text, index) => ({ index, embedding: text.includes('code') ? [1, 0] : [0, 1] })) };
  });
  const endpoints = { ...gate.endpoints, embeddings: { url: `${url}/embed`, path: 'production' } };
  const prompts = promptsOf(6, [{ type: 'similar', value: ['a code'] }]);
  await publish({ endpoints, embeddings: { model: 'e1' }, drift: { max_distance: 0 } }, prompts);
  await publish({ anchor: (await capture(model('v1'))).record }, prompts);
  world.answers.v2 = (item) => `In other words: code-${item}.`;
  expect((await release('v2')).state).toBe('approved');

  const before = calls;
  expect(await run('export', 'v2', '--out', 'bundle')).toMatchObject({ exit: 0 });
  expect(await run('verify', 'bundle', '--local', '--root', 'root.pub.pem')).toMatchObject({ exit: 0 });
  expect([before > 0, calls]).toEqual([true, before]);
});
