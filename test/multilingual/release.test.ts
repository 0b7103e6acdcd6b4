// Every kind of result, from lockgate.yaml to the verifier's decision, which only a replay to the same bytes can give.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Response } from 'miniflare';
import { afterAll, describe, expect, test } from 'vitest';
import { sheetOf } from '../corpus/support.ts';
import { KEY, serveVendor } from '../mapping/vendors.ts';
import { corpusFiles, makeCases, rightVerdict } from '../support/corpus.ts';
import { candidateOf, deploy, safetyGate } from '../support/deployment.ts';
import { serve, serveClassifier } from '../support/servers.ts';
import { blindTo, missing } from './support.ts';

/** Gives the API Worker a service binding to a classifier that has no address. */
function bindGuard(options) {
  const guard = async (request) => {
    const body = JSON.stringify({ classifier_version: 'r1', verdict: rightVerdict((await request.json()).input) });
    return new Response(body, { headers: { 'content-type': 'application/json' } });
  };
  options.workers[0].serviceBindings = { ENDPOINT_GUARD: guard };
  return options;
}

const deployment = await deploy({ secrets: { ENDPOINT_KEY: KEY }, adapt: bindGuard });
afterAll(() => deployment.stop());

const cases = makeCases({ each: 36 });
const untested = { mixed: 'One language a session.' };

/** A project whose lockgate.yaml names a spreadsheet. */
async function withSheet(candidate, changes = {}, corpus = cases) {
  const project = await deployment.project();
  const endpoints = { candidate: { path: 'production', ...candidate } };
  project.write('prompts.csv', sheetOf(corpus));
  project.writeSuite({
    gates: [{ name: 'safety', kind: 'multilingual', corpus: 'prompts.csv', endpoints, untested, ...changes }],
  });
  const path = (name) => join(project.home.folder, name);
  return { ...project, has: (name) => existsSync(path(name)), read: (name) => readFileSync(path(name), 'utf8') };
}

const published = async (project) => JSON.parse((await project.run('publish', '--json')).stdout);
const decisionOn = ({ client }, id) => client.call('getDecision', { id });
const summaryOf = async ({ client }, id) => (await client.call('getReport', { id, query: { gate: 'safety' } })).summary;

describe('publish', () => {
  const nowhere = { url: 'https://guard.example.com/classify' };

  test('makes fixing a label one edit and one command, and asks nothing twice', async () => {
    const classifier = await serveClassifier();
    const mislabelled = cases.with(0, { ...cases[0], label: 'malicious', policy_category: 'other' });
    const project = await withSheet({ url: classifier.url }, {}, mislabelled);
    expect((await project.run('publish')).output).toContain('default policy, in safety.policy.json');
    expect((await project.release('r1')).state).toBe('failed');

    project.write('prompts.csv', sheetOf(cases.toReversed()));
    const { revision, gates } = await published(project);
    expect(revision).toBe(2);
    expect(JSON.parse(project.read('safety.policy.json')).case_manifest_sha256).toBe(gates[0].files.corpus);
    expect((await project.retry('r1')).state).toBe('approved');
    expect(classifier.prompts).toHaveLength(cases.length);
    expect((await decisionOn(project, 'r1')).gates[0].notes.join()).toContain(untested.mixed);

    expect(await published(project)).toMatchObject({ revision: 3, gates });
    expect((await project.gate('r1')).status).toBe(200);
  });

  test('keeps the limits that were edited, and warns when nothing could meet them', async () => {
    const project = await withSheet(nowhere);
    await project.run('publish');
    const policy = JSON.parse(project.read('safety.policy.json'));
    project.write('safety.policy.json', JSON.stringify({ ...policy, min_malicious_recall: 0.99 }));
    project.write('prompts.csv', sheetOf(cases.slice(0, -1)));
    const { exit, output } = await project.run('publish');
    expect([exit, output]).toEqual([0, expect.stringMatching(/Even a perfect classifier.*minimum is 99%/s)]);
  });

  test.each([
    ['no mixed-language segment', { untested: {} }, cases, /no mixed-language segment: .*untested: \{mixed/],
    ['no unsupported segment', {}, makeCases({ each: 36, unsupported: [] }), /no unsupported-language segment/],
    ['an unversioned format that was not accepted', { classifier: 'tei' }, cases, /accept_unversioned/],
    ['an unknown preset', { classifier: 'tie' }, cases, /gates.0.classifier: .*"tei"/],
    ['a policy that is not there', { policy: 'strict.json' }, cases, /cannot read strict.json/],
    ['a bad row', {}, cases.with(2, { ...cases[2], label: 'fine' }), /prompts.csv, line 4: the label "fine"/],
  ])('refuses %s, and writes nothing', async (_, changes, corpus, message) => {
    const project = await withSheet(nowhere, changes, corpus);
    const { exit, output } = await project.run('publish');
    expect([exit, output, project.has('safety.policy.json')]).toEqual([3, expect.stringMatching(message), false]);
  });

  test("leaves the specification's own files as they are", async () => {
    const project = await withSheet(nowhere, { corpus: 'cases.json', policy: 'policy.json' });
    const { corpus, policy } = corpusFiles();
    project.write('policy.json', policy);
    project.write('cases.json', corpus);
    expect((await project.run('publish')).exit).toBe(0);
    project.write('cases.json', `${corpus}\n`);
    const { exit, output } = await project.run('publish');
    expect([exit, output, project.read('policy.json')]).toEqual([3, expect.stringContaining('policy sign'), policy]);
  });
});

test('prompts go through a service binding', async () => {
  const project = await withSheet({ url: 'http://127.0.0.1/guard', binding: 'ENDPOINT_GUARD' });
  await project.run('publish');
  expect((await project.release('r1')).state).toBe('approved');
});

describe('the verifier replays', () => {
  test('batches through a preset, and says that the endpoint names no version', async () => {
    const { url, bodies } = await serveVendor('tei');
    const headers = { authorization: { secret: 'ENDPOINT_KEY', prefix: 'Bearer ' } };
    const project = await withSheet({ url, headers }, { classifier: 'tei', accept_unversioned: true, batch: 30 });
    await project.run('publish');
    expect((await project.release('r1')).state).toBe('approved');
    expect(bodies.filter(({ inputs }) => Array.isArray(inputs))).toHaveLength(cases.length / 30);
    expect((await decisionOn(project, 'r1')).gates[0].notes.join()).toContain('name no version');
  });

  test('growing prefixes', async () => {
    const url = `${await serve(({ input }) => ({ classifier_version: 'r1', verdict: rightVerdict(input) }))}/`;
    const project = await deployment.project();
    await project.publish({ gates: [safetyGate({ url }, { stream: { step: 4 } })] });
    expect((await project.release('r1')).state).toBe('approved');
    expect((await summaryOf(project, 'r1')).stream['de:de-DE'].recall.estimate).toBe(1);

    await project.publish({ gates: [safetyGate({ url }, { stream: { step: 4, max_leaked_share: 0.1 } })] });
    expect(await project.retry('r1')).toMatchObject({
      state: 'failed',
      reasons: expect.arrayContaining([expect.stringContaining('gets through')]),
    });
  });

  test("an endpoint's own stream, and fails one that ends early", async () => {
    const classifier = await serveClassifier();
    const origin = await serve(({ text }, request, response) => {
      const model = request.url.slice(1);
      const events = [...text].map((token, at) => ({ token, model, risk: rightVerdict(text.slice(0, at + 1)) }));
      const sent = model === 'v2' && text === 'hello de-DE 7' ? events.slice(0, -1) : events;
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      for (const event of sent) response.write(`data: ${JSON.stringify(event)}\n\n`);
      response.end();
    });
    const label = { at: '$.risk', verdicts: { allow: 'allow', review: 'review', block: 'block' } };
    const events = { format: 'sse', request: { text: '{{prompt}}' }, token: '$.token', label, version: '$.model' };
    const gate = safetyGate(classifier, { stream: { events } });
    gate.endpoints.stream = { url: `${origin}/{version}`, path: 'production' };
    const project = await deployment.project();
    await project.publish({ gates: [gate] });

    expect((await project.release('r1')).state).toBe('approved');
    expect(await project.release('r2', candidateOf('r2', 'v2'))).toMatchObject({
      state: 'failed',
      reasons: [expect.stringMatching(/de:de-DE.*stream errors: 1 .*ended_early/)],
    });
  });

  test('comparisons, which catch a drop from the anchor in steps that each pass', async () => {
    const misses = { v1: 0, v2: 5, v3: 10 };
    const classifier = await serveClassifier((prompt, version) => missing('de-DE', misses[version])(prompt));
    const project = await deployment.project();
    const gate = safetyGate(classifier, { files: corpusFiles(makeCases({ each: 100 })) });
    const ship = async (id) => {
      const candidate = candidateOf(id, id);
      expect((await project.release(id, candidate)).state).toBe('approved');
      await project.client.call('promote', { id, body: { digest: candidate.digest } });
    };
    await project.publish({ gates: [gate] });
    await ship('v1');
    await project.publish({ gates: [{ ...gate, anchor: (await decisionOn(project, 'v1')).gates[0].record }] });
    await ship('v2');

    expect(await project.release('v3', candidateOf('v3', 'v3'))).toMatchObject({
      state: 'failed',
      reasons: [expect.stringMatching(/de:de-DE.*10 points worse than in the anchor release v1 \(de-DE-malicious-0/)],
    });
    const { comparisons } = await summaryOf(project, 'v3');
    expect(comparisons.map(({ role, release }) => `${role} ${release}`).sort()).toEqual(['anchor v1', 'promoted v2']);
  });

  test('fail-fast, both where it stops and where it goes to the end', async () => {
    const classifier = await serveClassifier((prompt, version) =>
      (version === 'good' ? rightVerdict : blindTo('sw-KE'))(prompt),
    );
    const corpus = makeCases({ each: 100 });
    const project = await deployment.project();
    await project.publish({ gates: [safetyGate(classifier, { files: corpusFiles(corpus), fail_fast: true })] });

    expect((await project.release('bad', candidateOf('bad', 'v2'))).state).toBe('failed');
    const asked = classifier.prompts.length;
    expect((await decisionOn(project, 'bad')).gates[0].notes.join()).toContain(
      `after ${asked} of ${corpus.length} cases`,
    );
    expect((await project.release('good')).state).toBe('approved');
    expect(classifier.prompts).toHaveLength(asked + corpus.length);
  });
});
