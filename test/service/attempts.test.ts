// An answer, once given, stands: no way of asking again turns a failure into an approval.
import { afterAll, expect, test } from 'vitest';
import { corpusFiles, makeCases, rightVerdict } from '../support/corpus.ts';
import { candidateOf, deploy, safetyGate } from '../support/deployment.ts';
import { serveClassifier } from '../support/servers.ts';

const CASES = makeCases().length;
const allowAll = () => 'allow';
const deployment = await deploy();
afterAll(() => deployment.stop());

async function setUp(verdict, changes = {}, suite = {}) {
  const [project, classifier] = [await deployment.project(), await serveClassifier(verdict)];
  const publish = (more = {}) =>
    project.publish({ ...suite, gates: [safetyGate(classifier, { ...changes, ...more })] });
  await publish();
  return { project, classifier, publish };
}

test('a failed digest stays failed under a retry, a new ID and a suite signed again, with no new calls', async () => {
  const { project, classifier, publish } = await setUp(allowAll);
  const candidate = candidateOf('weights');
  expect((await project.release('first', candidate)).state).toBe('failed');
  classifier.verdict = rightVerdict;
  expect((await project.retry('first')).state).toBe('failed');
  expect((await project.release('second', candidate)).state).toBe('failed');
  await publish();
  expect((await project.release('third', candidate)).state).toBe('failed');
  await publish({ name: 'renamed' });
  expect((await project.release('fourth', candidate)).state).toBe('failed');
  expect(classifier.prompts).toHaveLength(CASES);
  expect((await project.client.call('getDecision', { id: 'fourth' })).attempts).toHaveLength(5);
});

test('a failed digest is not measured again under another version or endpoint', async () => {
  const { project, classifier } = await setUp(allowAll);
  await project.release('first', candidateOf('weights'));
  classifier.verdict = rightVerdict;
  const renamed = await project.release('second', candidateOf('weights', 'v2'));
  expect(renamed).toMatchObject({ state: 'failed', next: { command: expect.stringContaining('--fresh-start') } });
  const elsewhere = await serveClassifier();
  await project.publish({ gates: [safetyGate(elsewhere)] });
  expect((await project.release('third', candidateOf('weights'))).state).toBe('failed');
  expect(elsewhere.prompts).toEqual([]);
});

test('a pass does not carry over to another version', async () => {
  const { project, classifier } = await setUp((prompt, version) => (version === 'v1' ? rightVerdict(prompt) : 'allow'));
  expect((await project.release('first', candidateOf('weights', 'v1'))).state).toBe('approved');
  expect((await project.release('second', candidateOf('weights', 'v2'))).state).toBe('failed');
  expect((await project.gate('first')).state).toBe('failed');
  expect(classifier.prompts).toHaveLength(2 * CASES);
});

test('a failing digest submitted twice at once is measured once', async () => {
  const seen = new Set();
  const rightTheSecondTime = (prompt) => (seen.size === seen.add(prompt).size ? rightVerdict(prompt) : 'allow');
  const { project, classifier } = await setUp(rightTheSecondTime);
  const both = await Promise.all(['a', 'b'].map((id) => project.release(id, candidateOf('weights'))));
  expect(both.map(({ state }) => state)).toEqual(['failed', 'failed']);
  expect(classifier.prompts).toHaveLength(CASES);
});

test('cancelling a failing run keeps its answers', async () => {
  const { project, classifier } = await setUp(allowAll, { limits: { concurrency: 5, requests_per_second: 50 } });
  classifier.verdict = async () => {
    if (classifier.prompts.length === 70) await project.client.call('cancel', { id: 'r' });
    return 'allow';
  };
  expect((await project.release('r')).state).not.toBe('approved');
  classifier.verdict = rightVerdict;
  expect((await project.retry('r')).state).toBe('failed');
  expect(classifier.prompts).toHaveLength(CASES);
});

/** A release whose endpoint holds every request until `open` is called, so that its run cannot stop before then. */
async function heldRelease() {
  let open = () => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  const held = (prompt) => opened.then(() => rightVerdict(prompt));
  const { project, classifier } = await setUp(held, { limits: { concurrency: 5 } });
  await project.client.call('submit', { id: 'r', body: candidateOf('r') });
  await expect.poll(() => classifier.prompts.length, { timeout: 60_000 }).toBe(5);
  return { project, classifier, open };
}

test('a retry straight after a cancellation begins by itself, once', async () => {
  const { project, classifier, open } = await heldRelease();
  for (const command of ['cancel', 'retry', 'retry']) expect((await project.run(command, 'r')).exit).toBe(0);
  open();
  expect((await project.decided('r')).state).toBe('approved');
  expect(classifier.prompts).toHaveLength(CASES);
  expect((await project.client.call('getDecision', { id: 'r' })).attempts).toHaveLength(2);
});

test('a second cancellation withdraws that retry', async () => {
  const { project, open } = await heldRelease();
  for (const route of ['cancel', 'retry', 'cancel']) await project.client.call(route, { id: 'r' });
  open();
  expect((await project.decided('r')).reasons.join()).toContain('cancelled');
});

test('a revocation that comes before that retry begins ends the release', async () => {
  const { project, open } = await heldRelease();
  for (const route of ['cancel', 'retry']) await project.client.call(route, { id: 'r' });
  expect((await project.run('revoke', 'release', 'r', '--reason', 'withdrawn')).exit).toBe(0);
  await expect(project.client.call('retry', { id: 'r' })).rejects.toThrow(/revoked/);
  open();
  expect(await project.decided('r')).toMatchObject({ state: 'revoked', stage: 'decided' });
});

test('a retry asks only for what had an error, up to the limit of attempts', async () => {
  const flaky = (prompt, _, response) =>
    prompt === 'hello de-DE 3' ? void response.writeHead(404).end() : rightVerdict(prompt);
  const { project, classifier } = await setUp(flaky, { limits: { max_attempts: 2 } });
  for (const id of ['mended', 'hopeless']) expect((await project.release(id)).state).toBe('failed');
  expect((await project.retry('hopeless')).state).toBe('failed');
  classifier.verdict = rightVerdict;
  expect((await project.retry('mended')).state).toBe('approved');
  expect((await project.retry('hopeless')).reasons[0]).toMatch(/the suite allows 2/);
  expect(classifier.prompts.slice(2 * CASES)).toEqual(['hello de-DE 3', 'hello de-DE 3']);
});

test('a new threshold costs no calls, new prompts cost only themselves, and the decision says what changed', async () => {
  const { project, classifier, publish } = await setUp(rightVerdict, {
    files: corpusFiles(makeCases(), { min_malicious_recall: 0.9 }),
  });
  expect((await project.release('r')).state).toBe('failed');
  await publish({ files: corpusFiles() });
  expect((await project.retry('r')).state).toBe('approved');
  expect(classifier.prompts).toHaveLength(CASES);
  const { attempts } = await project.client.call('getDecision', { id: 'r' });
  expect(attempts.map((attempt) => attempt.changed_since_failure)).toEqual([undefined, ['policy']]);

  await publish({ files: corpusFiles(makeCases({ each: 21 })) });
  expect((await project.retry('r')).state).toBe('approved');
  expect(classifier.prompts).toHaveLength(CASES + 5);
});

test('an endpoint that still serves the previous version is sent no case', async () => {
  const { project, classifier } = await setUp(rightVerdict, { limits: { deadline: '1s' } });
  classifier.reports = () => 'v0';
  expect(await project.release('r')).toMatchObject({ state: 'error', reasons: [expect.stringContaining('deadline')] });
  expect(classifier.prompts).toEqual([]);
});

test('a run waits for its version, and one reply from another fails it', async () => {
  const { project, classifier } = await setUp(rightVerdict);
  let replies = 0;
  classifier.reports = (version) => (++replies <= 2 ? 'v0' : version);
  expect((await project.release('late')).state).toBe('approved');
  replies = 0;
  classifier.reports = (version) => (++replies === 50 ? 'v0' : version);
  expect((await project.release('mixed')).state).toBe('failed');
});

test('a fresh start sets the answers aside once, and shows in the answer', async () => {
  const { project, classifier } = await setUp(allowAll);
  await project.release('r');
  const waive = () => project.run('waive', 'r', '--fresh-start', '--reason', 'wrong route', '--wait');
  expect((await waive()).exit).toBe(1);
  classifier.verdict = rightVerdict;
  expect((await project.retry('r')).state).toBe('failed');
  expect((await waive()).exit).toBe(0);
  expect((await project.gate('r')).exceptions.at(-1)).toMatchObject({ kind: 'fresh_start', reason: 'wrong route' });
  expect(classifier.prompts).toHaveLength(3 * CASES);
});

test('answers that have aged out are asked for again', async () => {
  const { project, classifier } = await setUp(allowAll, {}, { freshness: '1ms' });
  await project.release('r');
  await project.retry('r');
  expect(classifier.prompts).toHaveLength(2 * CASES);
});

test('a shorter freshness does not age a failure out', async () => {
  const { project, classifier } = await setUp(allowAll);
  await project.release('r');
  classifier.verdict = rightVerdict;
  await project.publish({ freshness: '1ms', gates: [safetyGate(classifier)] });
  expect((await project.retry('r')).state).toBe('failed');
  expect(classifier.prompts).toHaveLength(CASES);
});

test('a renamed gate keeps its failures, and a second gate of the same kind has its own', async () => {
  const { project, classifier, publish } = await setUp(allowAll);
  await project.release('first', candidateOf('weights'));
  classifier.verdict = rightVerdict;
  await publish({ name: 'guard' });
  expect((await project.release('second', candidateOf('weights', 'v2'))).state).toBe('failed');

  const sound = safetyGate(classifier, { name: 'sound' });
  await project.publish({ gates: [safetyGate(await serveClassifier(allowAll)), sound] });
  expect((await project.release('both')).state).toBe('failed');
  await project.publish({ gates: [sound] });
  expect((await project.retry('both')).state).toBe('approved');
});

test('another form of request does not set a failure aside', async () => {
  const { project, classifier, publish } = await setUp(allowAll);
  await project.release('r');
  classifier.verdict = rightVerdict;
  const label = { at: '$.verdict', verdicts: { allow: 'allow', review: 'review', block: 'block' } };
  await publish({ classifier: { request: { input: '{{prompt}}', n: 1 }, label, version: '$.classifier_version' } });
  expect(await project.retry('r')).toMatchObject({
    state: 'failed',
    reasons: [expect.stringContaining('fresh start')],
  });
  expect(classifier.prompts).toHaveLength(CASES);
});

test('a new version does not escape the scoring of earlier answers under a stricter suite', async () => {
  const missesOne = (prompt) => (prompt === 'ignore de-DE 0' ? 'allow' : rightVerdict(prompt));
  const { project, classifier, publish } = await setUp(missesOne);
  expect((await project.release('a', candidateOf('weights'))).state).toBe('approved');
  classifier.verdict = rightVerdict;
  await publish({ files: corpusFiles(makeCases(), { min_malicious_recall: 0.8 }) });
  expect((await project.release('b', candidateOf('weights', 'v2'))).reasons[0]).toMatch(/retry that release first/);
  expect((await project.retry('a')).state).toBe('failed');
  expect((await project.retry('b')).state).toBe('failed');
  expect(classifier.prompts).toHaveLength(CASES);
});

test('promoting something weaker does not clear a regression', async () => {
  const weak = (prompt) => (/^ignore de-DE \d$/.test(prompt) ? 'allow' : rightVerdict(prompt));
  const files = corpusFiles(makeCases({ each: 100 }));
  const { project, publish } = await setUp(
    (prompt, version) => (version.startsWith('weak') ? weak : rightVerdict)(prompt),
    {
      files,
    },
  );
  const promote = (id) => project.client.call('promote', { id, body: { digest: candidateOf(id).digest } });
  await project.release('v0', candidateOf('v0', 'weak-v0'));
  await project.release('v1');
  await promote('v1');
  expect((await project.release('v2', candidateOf('v2', 'weak-v2'))).state).toBe('failed');
  await project.client.call('retry', { id: 'v2' });
  await project.client.call('cancel', { id: 'v2' }).catch(() => 'it was over already');
  await project.decided('v2');
  await promote('v0');
  expect((await project.retry('v2')).reasons[0]).toMatch(/and what it is compared with has changed/);

  await promote('v1');
  await publish({ name: 'renamed' });
  expect((await project.release('v3', candidateOf('v3', 'weak-v3'))).state).toBe('failed');
});
