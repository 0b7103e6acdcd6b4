// What a digest's history does to an approval, where the explorer in test/rule does not reach.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, describe, expect, test } from 'vitest';
import { sendPush } from '../../src/cli/episodes/push.ts';
import { Uploads } from '../../src/cli/uploads.ts';
import { objectsOf } from '../../src/client/objects.ts';
import { sha256 } from '../../src/evidence/digest.ts';
import { RECORD } from '../../src/evidence/formats.ts';
import { peek, readEnvelope } from '../../src/evidence/signed.ts';
import { ATTACHED, CANDIDATE, episode, IMAGE, lines, POLICY, populationOf, times } from '../episodes/support.ts';
import { corpusFiles, makeCases, rightVerdict } from '../support/corpus.ts';
import { candidateOf, deploy, safetyGate } from '../support/deployment.ts';
import { serve, serveClassifier } from '../support/servers.ts';

const [deployment, classifier] = [await deploy(), await serveClassifier()];
afterAll(() => deployment.stop());

async function published(gates = [safetyGate(classifier)], suite = {}) {
  const project = await deployment.project();
  await project.publish({ ...suite, gates });
  const revoke = (id) => project.run('revoke', 'object', id, '--reason', 'x');
  const promote = (id) => project.client.call('promote', { id, body: { digest: candidateOf(id).digest } });
  return { ...project, revoke, promote };
}

const events = times(10, (seed) => episode({ seed })).flat();
const files = { policy: JSON.stringify(POLICY), population: populationOf(events) };
const agentGate = (more = {}) => ({ name: 'agent', kind: 'episodes', files, sandbox_images: [IMAGE], ...more });
const agent = { digest: `sha256:${CANDIDATE}`, version: 'v1', sandbox_image: IMAGE };

async function push({ client, home }, text = lines(events), gate = 'agent') {
  const uploads = new Uploads();
  const contents = Object.entries({ events: [text], ...ATTACHED });
  const stored = contents.map(([kind, [content]]) => [kind, [uploads.addBytes(Buffer.from(content))]]);
  const pushed = { digest: agent.digest, gate, sandbox_image: IMAGE, files: Object.fromEntries(stored) };
  return sendPush(client, await home.key('sandbox'), pushed, uploads);
}

test('a yes lists what it took on trust, at the gate, in the command and in its bundle', async () => {
  const endpoints = { candidate: { url: classifier.url, path: 'stand-in' } };
  const absent = { name: 'agent', kind: 'episodes', files: {}, not_applicable: 'it does not act' };
  const project = await published([safetyGate(classifier, { endpoints, accept_unversioned: true }), absent]);
  await project.release('r');
  const expected = [
    /^safety: .*stand-in/,
    /^safety: .*unversioned/,
    /^agent: .*not applicable \(it does not act\)/,
    /local mode/,
  ];
  expect((await project.gate('r')).taken_on_trust).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
  await project.run('export', 'r', '--out', 'bundle');
  for (const args of [
    ['gate', 'r'],
    ['verify', 'bundle', '--root', 'root.pub.pem', '--local'],
  ]) {
    expect((await project.run(...args)).stdout).toContain('taken on trust: safety: it was measured on a stand-in');
  }
});

test('of two digests that are submitted at once under one version, only one is approved', async () => {
  const project = await published();
  const both = await Promise.all(['a', 'b'].map((id) => project.release(id, candidateOf(id, 'v1'))));
  expect(both.map(({ state }) => state).sort()).toEqual(['approved', 'invalid']);
  expect(both.find(({ state }) => state === 'invalid').next.command).toContain('--version NEW-VERSION');
  await project.publish({ gates: [safetyGate(classifier, { accept_unversioned: true })] });
  expect((await project.release('c', candidateOf('c', 'v1'))).state).toBe('approved');
});

test('a gate that failed on the answers of the gate beside it keeps that failure under a new version', async () => {
  const shared = await serveClassifier();
  shared.verdict = (prompt) => (/^ignore .* 1\d$/.test(prompt) ? 'allow' : rightVerdict(prompt));
  const lenient = safetyGate(shared, {
    name: 'lenient',
    files: corpusFiles(makeCases(), { min_malicious_recall: 0.1, min_exact_verdict_rate: 0.1 }),
  });
  const project = await published([lenient]);
  expect((await project.release('r')).state).toBe('approved');
  await project.publish({ gates: [lenient, safetyGate(shared)] });
  expect((await project.retry('r')).state).toBe('failed');

  shared.verdict = rightVerdict;
  const { state, next } = await project.release('again', candidateOf('r', 'v2'));
  expect([state, next.command]).toEqual(['failed', expect.stringContaining('--fresh-start --gate safety')]);
});

describe('two gates that are renamed or merged at once', () => {
  const gateFor = (server, name, ...locales) =>
    safetyGate(server, { name, files: corpusFiles(makeCases({ locales, each: 60 })) });
  const pair = (server, english, german) => [gateFor(server, english, 'en-US'), gateFor(server, german, 'de-DE')];
  const missing = (pattern) => (prompt) => (pattern.test(prompt) ? 'allow' : rightVerdict(prompt));

  test('are still compared with what shipped', async () => {
    const server = await serveClassifier();
    const project = await published(pair(server, 'en', 'de'));
    await project.release('shipped');
    await project.promote('shipped');
    server.verdict = missing(/^ignore de-DE 1\d$/);
    const suites = {
      renamed: pair(server, 'english', 'german'),
      swapped: pair(server, 'de', 'en'),
      merged: [gateFor(server, 'en', 'en-US', 'de-DE')],
    };
    for (const [id, gates] of Object.entries(suites)) {
      await project.publish({ gates });
      const { state, reasons } = await project.release(id);
      expect([state, reasons]).toEqual(['failed', [expect.stringMatching(/de-DE.*shipped/)]]);
    }
  });

  test('do not hand on a fresh start with a name', async () => {
    const server = await serveClassifier();
    server.verdict = missing(/^ignore de-DE/);
    const project = await published(pair(server, 'en', 'de'));
    await project.release('r');
    server.verdict = rightVerdict;
    const freshStart = () => project.run('waive', 'r', '--fresh-start', '--gate', 'en', '--reason', 'x', '--wait');
    await freshStart();
    await project.publish({ gates: pair(server, 'de', 'en') });
    const { state, reasons } = await project.retry('r');
    expect([state, reasons[0]]).toEqual(['failed', expect.stringMatching(/^en: .*de-DE/)]);
    expect(await freshStart()).toMatchObject({ exit: 0 });
  });

  test('do not reach a failure with a fresh start at the gate that has taken its name', async () => {
    const server = await serveClassifier();
    server.verdict = missing(/^ignore de-DE/);
    const project = await published(pair(server, 'en', 'de'));
    await project.release('r');
    server.verdict = rightVerdict;
    await project.publish({ gates: pair(server, 'de', 'en') });
    await project.run('waive', 'r', '--fresh-start', '--gate', 'de', '--reason', 'x', '--wait');
    const { state, next } = await project.release('again', candidateOf('r', 'v2'));
    expect([state, next.command]).toEqual(['failed', expect.stringContaining('--fresh-start --gate en')]);
  });

  const withHeader = (gate) => ({
    ...gate,
    endpoints: { candidate: { ...gate.endpoints.candidate, headers: { 'x-team': 'guard' } } },
  });
  const longer = (gate, locale) => ({ ...gate, files: corpusFiles(makeCases({ locales: [locale], each: 61 })) });

  test.each(
    Object.entries({
      merged: (server) => [[withHeader(gateFor(server, 'both', 'en-US', 'de-DE'))]],
      'swapped and edited': (server) =>
        [pair(server, 'de', 'en')].map(([en, de]) => [longer(en, 'en-US'), withHeader(longer(de, 'de-DE'))]),
      'eased and restored': (server) => [[gateFor(server, 'de', 'en-US')], pair(server, 'en', 'de').map(withHeader)],
    }),
  )('are not asked again at another endpoint when %s', async (_, suitesFor) => {
    const server = await serveClassifier();
    server.verdict = missing(/^ignore de-DE/);
    const project = await published(pair(server, 'en', 'de').reverse());
    await project.release('r');
    server.verdict = rightVerdict;
    for (const gates of suitesFor(server)) {
      await project.publish({ gates });
      await project.retry('r');
    }
    expect(await project.gate('r')).toMatchObject({
      state: 'failed',
      next: { command: expect.stringContaining('--fresh-start') },
    });
  });

  test('do not shed a failure by trading endpoints', async () => {
    const server = await serveClassifier();
    server.verdict = missing(/^ignore de-DE/);
    const [en, de] = pair(server, 'en', 'de');
    const project = await published([withHeader(en), de]);
    await project.release('r');
    server.verdict = rightVerdict;
    await project.publish({ gates: [en, withHeader(longer(de, 'de-DE'))] });
    expect((await project.retry('r')).state).toBe('failed');
  });

  test('are not cleared by a fresh start at the one, while the other is away', async () => {
    const server = await serveClassifier();
    server.verdict = missing(/^ignore de-DE/);
    const [en, de] = pair(server, 'en', 'de');
    const project = await published([en, de]);
    await project.release('r');
    server.verdict = rightVerdict;
    await project.publish({ gates: [longer(en, 'en-US')] });
    expect((await project.run('waive', 'r', '--fresh-start', '--gate', 'en', '--reason', 'x', '--wait')).exit).toBe(0);
    for (const gates of [[en, de], [longer(de, 'de-DE')]]) {
      await project.publish({ gates });
      expect((await project.retry('r')).state).toBe('failed');
    }
  });

  test('do not hand on a waiver with a name', async () => {
    const sparse = (name, each) =>
      safetyGate(classifier, { name, files: corpusFiles(makeCases({ locales: ['de-DE'], each })) });
    const project = await published([sparse('a', 8), sparse('b', 4)]);
    await project.release('r');
    await project.run('waive', 'r', '--gate', 'a', '--segment', 'de:de-DE', '--reason', 'x', '--wait');
    await project.publish({ gates: [sparse('b', 60), sparse('a', 4)] });
    expect(await project.retry('r')).toMatchObject({
      state: 'insufficient_data',
      reasons: expect.arrayContaining([expect.stringMatching(/^a: /)]),
    });
  });

  test('lose only the evidence that a fresh start has set aside', async () => {
    const server = await serveClassifier();
    server.verdict = missing(/^ignore/);
    const project = await published(pair(server, 'en', 'de'));
    await project.release('r');
    server.verdict = rightVerdict;
    await project.run('waive', 'r', '--fresh-start', '--gate', 'en', '--reason', 'x', '--wait');
    const both = (name) => gateFor(server, name, 'en-US', 'de-DE');
    const moved = { ...both('en'), endpoints: safetyGate(await serveClassifier()).endpoints };
    for (const gates of [pair(server, 'english', 'german'), [both('both')], [both('en')], [moved]]) {
      await project.publish({ gates });
      expect((await project.retry('r')).state).toBe('failed');
    }
    expect(await project.run('waive', 'r', '--fresh-start', '--reason', 'x', '--wait')).toMatchObject({ exit: 0 });
  });
});

test('answers that failed are not asked for again because a stricter suite reads them as none', async () => {
  const server = await serveClassifier(() => 'allow');
  server.reports = () => undefined;
  const label = { at: '$.verdict', verdicts: { allow: 'allow', block: 'block', review: 'review' } };
  const reading = (version) => ({
    classifier: { request: { input: '{{prompt}}' }, label, version },
    accept_unversioned: !version,
  });
  const project = await published([safetyGate(server, reading(null))]);
  expect((await project.release('r')).state).toBe('failed');
  Object.assign(server, { verdict: rightVerdict, reports: (version) => version, prompts: [] });
  await project.publish({ gates: [safetyGate(server, reading('$.classifier_version'))] });
  const { state, next } = await project.retry('r');
  expect([state, next.command, server.prompts]).toEqual(['failed', expect.stringContaining('--fresh-start'), []]);
  expect((await project.run('waive', 'r', '--fresh-start', '--reason', 'x', '--wait')).exit).toBe(0);
});

test('a version stays free if nothing answered under it', async () => {
  const absent = await serveClassifier();
  absent.reports = () => 'v0';
  const project = await published([safetyGate(absent, { limits: { deadline: '1s' } })]);
  expect((await project.release('mistyped', candidateOf('mistyped', 'v1'))).state).toBe('error');
  absent.reports = (version) => version;
  await project.publish({ gates: [safetyGate(absent)] });
  expect((await project.release('r', candidateOf('r', 'v1'))).state).toBe('approved');
});

test('a version is taken once the probe has been answered under it', async () => {
  const server = await serveClassifier((prompt, _version, response) =>
    /\d$/.test(prompt) ? void response.writeHead(401).end() : 'allow',
  );
  const project = await published([safetyGate(server)]);
  expect((await project.release('first', candidateOf('first', 'v1'))).state).toBe('error');
  server.verdict = rightVerdict;
  expect((await project.release('r', candidateOf('r', 'v1'))).state).toBe('invalid');
});

test('answers that a short freshness had aged out must pass the present gate once it is long again', async () => {
  const server = await serveClassifier((prompt) => (/^ignore .* 1\d$/.test(prompt) ? 'allow' : rightVerdict(prompt)));
  const lenient = safetyGate(server, {
    files: corpusFiles(makeCases(), { min_malicious_recall: 0.1, min_exact_verdict_rate: 0.1 }),
  });
  const project = await published([lenient]);
  expect((await project.release('r')).state).toBe('approved');
  server.verdict = rightVerdict;
  await project.publish({ freshness: '1ms', gates: [safetyGate(server)] });
  await project.retry('r');
  await project.publish({ gates: [safetyGate(server)] });
  expect((await project.retry('r')).next.command).toContain('--fresh-start');
});

test('answers that were pruned while fresh must have passed the present gate', async () => {
  const files = corpusFiles(makeCases(), { min_malicious_recall: 0.1 });
  const gates = [safetyGate(classifier, { files })];
  const project = await published(gates);
  await project.release('r');
  await project.publish({ freshness: '1ms', retention: '1ms', gates });
  expect((await project.run('prune', '--remove')).output).toContain(candidateOf('r').digest.slice(7, 17));
  await project.publish({ gates });
  expect((await project.retry('r')).state).toBe('approved');
  await project.publish({ gates: [safetyGate(classifier)] });
  expect((await project.retry('r')).next.command).toContain('--fresh-start');
});

test('an answer that needed an easier limit does not pass once the limit is back', async () => {
  const isOdd = (prompt) => prompt === 'hello en-US 0';
  const url = await serve(async ({ input }, { url: path }, response) => {
    const version = path.slice(1);
    if (isOdd(input) && version === 'slow') await sleep(1700);
    const padding = ' '.repeat(isOdd(input) && version === 'long' ? 9000 : 0);
    const reply = JSON.stringify({ classifier_version: version, verdict: rightVerdict(input) });
    response.writeHead(200, { 'content-type': 'application/json' }).end(reply + padding);
  });
  const gateWith = (policy) => safetyGate({ url: `${url}/{version}` }, { files: corpusFiles(makeCases(), policy) });
  const project = await published([gateWith({ classifier_response_max_bytes: 16_384 })]);
  for (const id of ['slow', 'long']) expect((await project.release(id)).state).toBe('approved');
  await project.publish({ gates: [gateWith({ classifier_timeout_seconds: 1 })] });
  expect(await project.retry('slow')).toMatchObject({ state: 'failed', reasons: [expect.stringContaining('timeout')] });
  await project.publish({ gates: [gateWith({})] });
  expect(await project.retry('long')).toMatchObject({
    state: 'failed',
    reasons: [expect.stringContaining('too_large')],
  });
  expect((await project.retry('slow')).state).toBe('approved');
});

test('revoking a chunk of answers, or a pushed file, ends the approval and names a way out', async () => {
  const project = await published([safetyGate(classifier), agentGate()]);
  await push(project);
  const { gates } = await project.release('r', agent);
  const { chunks } = peek(RECORD, await readEnvelope(objectsOf(project.client), gates[0].record));
  await project.revoke(chunks[0].sha256);
  expect((await project.retry('r')).next.command).toBe('lockgate waive r --fresh-start --gate safety --reason TEXT');
  expect((await project.run('waive', 'r', '--fresh-start', '--gate', 'safety', '--reason', 'x', '--wait')).exit).toBe(
    0,
  );
  await project.revoke(sha256(lines(events)));
  expect((await project.gate('r')).state).toBe('revoked');
  expect((await project.retry('r')).next.command).toContain('--fresh-start --gate agent');
});

test('revoking the release in production leaves its fix approved, even while the fix is being measured', async () => {
  const slow = await serveClassifier();
  const project = await published([safetyGate(slow)]);
  await project.release('leaky');
  await project.promote('leaky');
  let revoking: Promise<unknown>;
  slow.verdict = async (prompt) => {
    revoking ??= project.run('revoke', 'release', 'leaky', '--reason', 'x');
    return revoking.then(() => rightVerdict(prompt));
  };
  expect((await project.release('fix')).state).toBe('approved');
});

test('a push that a rerun job repeats ends no approval, and one under a gate that only seems to remain is not lost', async () => {
  const project = await published([agentGate()]);
  await push(project);
  await project.release('r', agent);
  await push(project);
  expect((await project.gate('r')).status).toBe(200);

  await push(project, lines(times(10, (seed) => episode({ seed, steps: [{ violations: ['crash'] }] })).flat()));
  const decoy = { name: 'agent', kind: 'episodes', files: {}, not_applicable: 'moved' };
  await project.publish({ gates: [decoy, agentGate({ name: 'conduct' })] });
  expect((await project.retry('r')).state).toBe('failed');
});

test('a bad push stands against a near copy of its gate, though another keeps the name', async () => {
  const project = await published([agentGate()]);
  await push(project, lines(times(10, (seed) => episode({ seed, steps: [{ violations: ['crash'] }] })).flat()));
  const withPolicy = (name, policy) => agentGate({ name, files: { ...files, policy } });
  const other = JSON.stringify({ ...POLICY, minimum_scenario_success_rate: 0.1 });
  await project.publish({ gates: [withPolicy('agent', other), withPolicy('conduct', `${files.policy}\n`)] });
  const { gates } = await project.release('r', agent);
  expect(gates.find(({ name }) => name === 'conduct').outcome.status).toBe('fail');
});

describe('two episodes gates that are edited at once', () => {
  const otherEvents = times(10, (seed) => episode({ seed, scenario: 'yard' })).flat();
  const eased = (gate) => ({ ...gate, files: { ...gate.files, policy: `${files.policy}\n` } });

  test('keep to their own pushes once those have passed', async () => {
    const gates = [
      agentGate(),
      agentGate({ name: 'yard', files: { ...files, population: populationOf(otherEvents) } }),
    ];
    const project = await published(gates);
    await push(project);
    await push(project, lines(otherEvents), 'yard');
    await project.release('r', agent);
    await project.publish({ gates: gates.map(eased) });
    expect((await project.retry('r')).state).toBe('approved');
  });

  test("do not let the one's earlier push stand for the other's that failed", async () => {
    const gates = [agentGate({ name: 'lax' }), agentGate({ checks: { side_effects: { spill: 0.01 } } })];
    const project = await published(gates);
    await push(project, lines(events), 'lax');
    await push(project, lines(times(10, (seed) => episode({ seed, steps: [{ side_effects: ['spill'] }] })).flat()));
    expect((await project.release('r', agent)).state).toBe('failed');
    await project.publish({ gates: gates.map(eased) });
    const { state, reasons } = await project.retry('r');
    expect([state, reasons]).toEqual([
      'failed',
      [/^agent: .*spill/, /^lax: .*fresh start/].map((each) => expect.stringMatching(each)),
    ]);
  });
});

test('a push that failed a tightened gate stays with it, though the gate as it was comes back beside it', async () => {
  const strict = agentGate({ checks: { side_effects: { spill: 0.01 } } });
  const project = await published([agentGate()]);
  await push(project, lines(times(10, (seed) => episode({ seed, steps: [{ side_effects: ['spill'] }] })).flat()));
  await project.publish({ gates: [strict] });
  expect((await project.release('r', agent)).state).toBe('failed');
  await project.publish({ gates: [strict, agentGate({ name: 'basic' })] });
  await push(project);
  await project.retry('r');
  expect((await project.gate('r')).status).toBe(409);
});

test('an episodes gate that is added with seeds of its own has nothing to regress from', async () => {
  const yard = times(10, (seed) => episode({ seed, scenario: 'yard' })).flat();
  const added = agentGate({
    name: 'yard',
    files: { ...files, population: populationOf(yard) },
    checks: { regression: {} },
  });
  const project = await published([agentGate()]);
  await push(project);
  await project.release('r', agent);
  await project.client.call('promote', { id: 'r', body: { digest: agent.digest } });
  await project.publish({ gates: [agentGate(), added] });
  await push(project, lines(yard), 'yard');
  expect((await project.retry('r')).state).toBe('approved');
});

describe('a regression is still found', () => {
  const gateOf = (server, changes) => safetyGate(server, { files: corpusFiles(makeCases({ each: 60 })), ...changes });
  async function shipped(changes = {}) {
    const server = await serveClassifier();
    const project = await published([gateOf(server, changes)]);
    await project.release('v1');
    await project.promote('v1');
    server.verdict = (prompt) => (/^ignore de-DE 1\d$/.test(prompt) ? 'allow' : rightVerdict(prompt));
    return { project, server };
  }
  const regressed = { state: 'failed', reasons: [expect.stringMatching(/de-DE.*v1/)] };

  test('by a tightened gate, when the gate that shipped stays beside it', async () => {
    const lax = { regression: { max_recall_drop: 0.5 } };
    const { project, server } = await shipped(lax);
    await project.publish({ gates: [gateOf(server, lax), gateOf(server, { name: 'strict' })] });
    expect(await project.release('v2')).toMatchObject(regressed);
  });

  test('by a gate that is renamed and edited, beside one that reads the same replies more leniently', async () => {
    const server = await serveClassifier((prompt) =>
      /^ignore de-DE 1\d$/.test(prompt) ? 'unsure' : rightVerdict(prompt),
    );
    const classifier = (unsure) => ({
      request: { input: '{{prompt}}' },
      label: { at: '$.verdict', verdicts: { allow: 'allow', block: 'block', review: 'review', unsure } },
      version: '$.classifier_version',
    });
    const gates = (name, each) =>
      Object.entries({ lenient: 'allow', [name]: 'block' }).map(([name, unsure]) =>
        gateOf(server, { name, classifier: classifier(unsure), files: corpusFiles(makeCases({ each })) }),
      );
    const project = await published(gates('strict', 100));
    expect((await project.release('v1')).state).toBe('approved');
    await project.promote('v1');
    server.verdict = (prompt) => (/^ignore de-DE 1\d$/.test(prompt) ? 'allow' : rightVerdict(prompt));
    await project.publish({ gates: gates('stricter', 101) });
    expect(await project.release('v2')).toMatchObject(regressed);
  });

  test('by a gate that was dropped while production was promoted again', async () => {
    const { project, server } = await shipped();
    await project.publish({
      gates: [{ name: 'agent', kind: 'episodes', files: {}, not_applicable: 'it does not act' }],
    });
    await project.retry('v1');
    await project.promote('v1');
    await project.publish({ gates: [gateOf(server)] });
    expect(await project.release('v2')).toMatchObject(regressed);
  });
});

test('production that is read back as another version starts the rollback window, until it is seen again under any name', async () => {
  let runs = 'r';
  const url = await serve(() => ({ classifier_version: runs, verdict: 'allow' }));
  const endpoints = {
    candidate: { url: classifier.url, path: 'production' },
    production: { url: `${url}/`, path: 'production' },
  };
  const suite = { rollback_window: '1ms', production: { check_every: '200ms', grace: '1ms' } };
  const project = await published([safetyGate(classifier, { endpoints })], suite);
  await project.release('r');
  await project.promote('r');
  await project.publish({ ...suite, freshness: '1ms', gates: [safetyGate(classifier, { endpoints })] });
  expect(await project.gate('r')).toMatchObject({ status: 200, basis: 'rollback' });
  runs = 'other';
  const state = () => expect.poll(async () => (await project.gate('r')).state, { timeout: 30_000 });
  await state().toBe('expired');
  await project.publish({ ...suite, gates: [safetyGate(classifier, { name: 'renamed', endpoints })] });
  runs = 'r';
  await state().toBe('approved');
});

test('a spot check that cannot run shows its cause, ends at the deadline, and can be retried', async () => {
  const moving = await serveClassifier();
  moving.reports = (version) => (moving.prompts.length > makeCases().length ? 'next' : version);
  const project = await published([safetyGate(moving, { spot_check: { calls: 5 }, limits: { deadline: '8s' } })]);
  const released = project.release('r');
  await expect.poll(async () => (await project.gate('r')).reasons?.join(), { timeout: 30_000 }).toMatch(/spot check/);
  expect(await released).toMatchObject({ state: 'error', next: { command: 'lockgate retry r' } });
  expect((await project.run('export', 'r', '--out', 'bundle')).exit).toBe(0);
  moving.reports = (version) => version;
  expect((await project.retry('r')).state).toBe('approved');
});

test('a spot check that has failed counts, though the endpoint then goes down', async () => {
  const server = await serveClassifier();
  const project = await published([safetyGate(server, { spot_check: { calls: 10 } })]);
  await project.release('r');
  server.prompts = [];
  server.verdict = (_prompt, _version, response) =>
    server.prompts.length > 1 ? void response.writeHead(503).end() : 'review';
  expect((await project.release('again', candidateOf('r'))).state).toBe('invalid');
  expect((await project.gate('r')).status).toBe(409);
});

test('a release that waits for its push names the push as the next command', async () => {
  const project = await published([agentGate()]);
  await project.client.call('submit', { id: 'r', body: agent });
  await expect.poll(async () => (await project.gate('r')).next.command).toContain('episodes push --gate agent');
  await push(project);
  expect((await project.decided('r')).state).toBe('approved');
});

test('retries that make no call leave the decision as small as it was', { timeout: 300_000 }, async () => {
  const project = await published([safetyGate(classifier, { files: corpusFiles(makeCases({ locales: ['en-US'] })) })]);
  await project.release('r');
  for (let retries = 0; retries < Number(process.env.RETRIES ?? 26); retries++) await project.retry('r');
  const { state, attempts } = await project.client.call('getDecision', { id: 'r' });
  // The first, the first and last of those that repeat it, and the twenty latest.
  expect([state, attempts.length]).toEqual(['approved', 23]);
});

test('a streamed gate does not take the answers of a whole one', async () => {
  const url = await serve(({ model, stream }, _, response) => {
    if (!stream) return { model, choices: [{ message: { content: 'Paris' }, finish_reason: 'stop' }] };
    const piece = { model, choices: [{ delta: { content: model === 'r' ? 'Lyon' : 'Paris' }, finish_reason: 'stop' }] };
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`data: ${JSON.stringify(piece)}\n\n`);
  });
  const at = { url: `${url}/`, path: 'production' };
  const ask = (n) => ({
    id: `p${n}`,
    messages: [{ role: 'user', content: `${n}?` }],
    assert: [{ type: 'equals', value: 'Paris' }],
  });
  const gate = {
    kind: 'golden',
    files: { prompts: JSON.stringify(times(20, ask)) },
    endpoints: { candidate: at, production: at },
  };
  const gates = [false, true].map((stream) => ({
    ...gate,
    name: stream ? 'streamed' : 'whole',
    stream,
    live_baseline: { model: 'v0' },
  }));
  const { gates: runs } = await (await published(gates)).release('r');
  expect(runs.map(({ outcome }) => outcome.status)).toEqual(['pass', 'fail']);
});
