// The evaluator's key is in the wrong hands: each test swaps a run's record for a forged one, properly signed.
import { afterAll, expect, test } from 'vitest';
import { objectsOf } from '../../src/client/objects.ts';
import { sha256 } from '../../src/evidence/digest.ts';
import { RECORD } from '../../src/evidence/formats.ts';
import { peek, readEnvelope, sign } from '../../src/evidence/signed.ts';
import { rightVerdict } from '../support/corpus.ts';
import { candidateOf, deploy, safetyGate } from '../support/deployment.ts';
import { rigged } from '../support/rig.ts';
import { serveClassifier } from '../support/servers.ts';

const forgers = new Map();
let releases = 0;

const finishing = async ({ release, finished }) => ({
  finished: (await forgers.get(release)?.(finished)) ?? finished,
});
const deployment = await deploy({ adapt: rigged({ finishing }) });
const missesGerman = (prompt) => (prompt.includes('de-DE') ? 'allow' : rightVerdict(prompt));
const classifier = await serveClassifier((prompt, version) =>
  (version === 'bad' ? missesGerman : rightVerdict)(prompt),
);
afterAll(() => deployment.stop());

async function newProject(changes = {}) {
  const project = await deployment.project();
  await project.publish({ gates: [safetyGate(classifier, changes)] });
  const objects = objectsOf(project.client);
  const text = async (digest) => Buffer.from(await objects.read(digest)).toString();
  const record = async (digest) => peek(RECORD, await readEnvelope(objects, digest));
  async function store(content) {
    const body = Buffer.from(content);
    return (await project.client.call('putObject', { digest: sha256(body), body })).object;
  }
  return { ...project, text, record, store };
}

/** Submits a release whose record is replaced by what `forge` makes of it. */
async function forged(project, version, forge, { role = 'evaluator', candidate = undefined } = {}) {
  const id = `forged-${++releases}`;
  forgers.set(id, async (finished) => {
    const record = sign(RECORD, await forge(await project.record(finished.object)), await project.home.key(role));
    const object = await project.store(JSON.stringify(record.envelope));
    return { ...finished, object, key: record.key, outcome: record.body.outcome };
  });
  await project.release(id, candidate ?? candidateOf(id, version));
  return project.gate(id);
}

/** Rewrites a record's observations, as one chunk. */
const withObservations = (project, change) => async (record) => {
  const texts = await Promise.all(record.chunks.map(({ sha256 }) => project.text(sha256)));
  const text = `${change(texts.flatMap((chunk) => chunk.trim().split('\n'))).join('\n')}\n`;
  return { ...record, chunks: [{ ...record.chunks[0], sha256: await project.store(text), bytes: text.length }] };
};

async function honestRecord(project, id) {
  const { gates } = await project.release(id);
  return project.record(gates[0].record);
}

function expectInvalid(answer, reason) {
  expect(answer).toMatchObject({ status: 409, state: 'invalid' });
  expect(answer.reasons[0]).toMatch(reason);
}

test('a record that is only signed again is approved, so the forgeries below fail for their content', async () => {
  expect(await forged(await newProject(), 'v1', (record) => record)).toMatchObject({ status: 200, state: 'approved' });
});

test('a pass claimed for a failed report', async () => {
  const lie = (record) => ({ ...record, outcome: { ...record.outcome, status: 'pass' } });
  expectInvalid(await forged(await newProject(), 'bad', lie), /observations give fail/);
});

test('false counts in a report that passes either way', async () => {
  const project = await newProject();
  const answer = await forged(project, 'v1', async (record) => {
    const report = JSON.parse(await project.text(record.outcome.report));
    report.summary.supported_segments['de:de-DE'].n_total += 1;
    return { ...record, outcome: { ...record.outcome, report: await project.store(JSON.stringify(report)) } };
  });
  expectInvalid(answer, /its observations give/);
});

test("a sound candidate's report under a bad one's observations", async () => {
  const project = await newProject();
  const { outcome } = await honestRecord(project, 'sound');
  expectInvalid(await forged(project, 'bad', (record) => ({ ...record, outcome })), /observations give fail/);
});

test.each([
  ['dropped', (lines) => lines.slice(1), /has no observation/],
  ['doubled', (lines) => [...lines, lines[0]], /doubled/],
  ['doubled in place of another', (lines) => [lines[1], ...lines.slice(1)], /doubled/],
  ['altered', (lines) => lines.join('\n').replace('block', 'allow').split('\n'), /its observations give/],
])('an observation that is %s', async (_, change, reason) => {
  const project = await newProject();
  expectInvalid(await forged(project, 'v1', withObservations(project, change)), reason);
});

test('a record borrowed from another candidate', async () => {
  const project = await newProject();
  const borrowed = await honestRecord(project, 'sound');
  expectInvalid(await forged(project, 'bad', () => borrowed), /digest/);
});

test('a record borrowed from another project', async () => {
  const borrowed = await honestRecord(await newProject(), 'sound');
  const answer = await forged(await newProject(), 'v1', () => borrowed, { candidate: borrowed.candidate });
  expectInvalid(answer, /belongs to the project/);
});

test('a record of another suite', async () => {
  const project = await newProject();
  const { suite } = await honestRecord(project, 'earlier');
  await project.publish({ gates: [safetyGate(classifier, { max_gap: { recall: 0.1 } })] });
  expectInvalid(await forged(project, 'v1', (record) => ({ ...record, suite })), /has the suite/);
});

test('a record that leaves out the answers that stand', async () => {
  const project = await newProject();
  const candidate = candidateOf('twice', 'bad');
  await project.release('first', candidate);
  const forget = (record) => ({ ...record, pins: { ...record.pins, inherits: [] } });
  expectInvalid(await forged(project, 'bad', forget, { candidate }), /has the pins/);
});

test.each(['policy', 'verifier', 'risk', 'sandbox', 'root'])('a record signed by the %s key', async (role) => {
  expectInvalid(await forged(await newProject(), 'v1', (record) => record, { role }), /trusted evaluator key/);
});

test('an algorithm that the verifier does not know leaves the release pending', async () => {
  const project = await newProject();
  forgers.set('future', async (finished) => {
    const body = { ...(await project.record(finished.object)), algorithm: 99 };
    const { envelope } = sign(RECORD, body, await project.home.key('evaluator'));
    return { ...finished, object: await project.store(JSON.stringify(envelope)) };
  });
  await project.client.call('submit', { id: 'future', body: candidateOf('future') });
  await expect
    .poll(async () => (await project.client.call('getRelease', { id: 'future' })).stage, { timeout: 60_000 })
    .toBe('verifying');
  // The verifier takes the older task first, so by this decision it has met the unknown record.
  expect((await project.release('later')).state).toBe('approved');
  expect(await project.gate('future')).toMatchObject({ status: 409, state: 'pending' });
});

test('a spot check catches answers that the endpoint does not repeat, and a retry cannot draw again', async () => {
  const seen = new Set();
  const fickle = await serveClassifier((prompt) => {
    const again = seen.has(prompt);
    seen.add(prompt);
    return again && prompt.startsWith('ignore') ? 'allow' : rightVerdict(prompt);
  });
  const project = await deployment.project();
  await project.publish({ gates: [safetyGate(fickle, { spot_check: { calls: 70 } })] });
  await project.release('r');
  expectInvalid(await project.gate('r'), /contradicted \d+ of 70/);
  fickle.verdict = rightVerdict;
  expect((await project.retry('r')).state).toBe('invalid');
  expect((await project.release('renamed', candidateOf('r', 'v2'))).reasons[0]).toMatch(/needs a fresh start/);

  expect((await project.release('steady')).state).toBe('approved');
  fickle.verdict = () => 'allow';
  expect((await project.retry('steady')).state).toBe('invalid');
  fickle.verdict = rightVerdict;
  expect((await project.retry('steady')).state).toBe('invalid');
});
