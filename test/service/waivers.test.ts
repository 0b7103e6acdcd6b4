import { afterAll, expect, test } from 'vitest';
import { EXCEPTION } from '../../src/evidence/formats.ts';
import { sign } from '../../src/evidence/signed.ts';
import { later, timeOf } from '../../src/time.ts';
import { corpusFiles, makeCases, rightVerdict } from '../support/corpus.ts';
import { candidateOf, deploy, safetyGate } from '../support/deployment.ts';
import { serveClassifier } from '../support/servers.ts';

const SHORT = ['de:de-DE', 'sw:sw-KE'];
const sparse = makeCases().filter(({ locale, case_id }) => locale === 'en-US' || /-[0-7]$/.test(case_id));
const deployment = await deploy();
afterAll(() => deployment.stop());

async function sparseRelease(verdict = rightVerdict) {
  const project = await deployment.project();
  await project.publish({ gates: [safetyGate(await serveClassifier(verdict), { files: corpusFiles(sparse) })] });
  return { project, status: await project.release('r') };
}

/** Hands in a waiver directly, past the command's own refusals. */
async function postWaiver(project, changes = {}, role = 'risk') {
  const issued_at = timeOf(Date.now());
  const waiver = {
    ...{ kind: 'waiver', project: project.name, digest: candidateOf('r').digest, gate: 'safety', segments: SHORT },
    ...{ reason: 'accepted', issued_at, not_after: later(issued_at, '1d'), ...changes },
  };
  return project.client.call('postException', { body: sign(EXCEPTION, waiver, await project.home.key(role)).envelope });
}

test('a waiver covers the segments that it names, for one candidate, until it ends or is revoked', async () => {
  const { project, status } = await sparseRelease();
  expect(status.state).toBe('insufficient_data');
  const waive = (segment) =>
    project.run('waive', 'r', '--segment', segment, '--reason', 'few cases', '--for', '1h', '--wait');
  expect((await waive(SHORT[0])).exit).toBe(2);
  expect(await waive('en:en-US')).toMatchObject({ exit: 3, stderr: expect.stringContaining('not short of data') });
  expect((await waive(SHORT[1])).exit).toBe(0);

  const { exceptions, not_after } = await project.gate('r');
  expect(exceptions.flatMap(({ segments }) => segments).sort()).toEqual(SHORT);
  expect(not_after).toBe(exceptions.map((exception) => exception.not_after).sort()[0]);
  expect((await project.release('other')).state).toBe('insufficient_data');

  const { receipts } = await project.client.call('getDecision', { id: 'r' });
  await project.run('revoke', 'key', receipts.find(({ role }) => role === 'risk').key, '--reason', 'lost');
  expect((await project.gate('r')).state).toBe('revoked');
  expect(await project.retry('r')).toMatchObject({
    state: 'insufficient_data',
    next: { command: 'lockgate keygen risk', who: expect.stringContaining('root key') },
  });

  expect((await project.run('keygen', 'risk')).exit).toBe(0);
  const [, ...words] = (await project.gate('r')).next.command.split(' ');
  expect([words[0], (await project.run(...words, '--wait')).exit]).toEqual(['waive', 0]);
});

test.each(['policy', 'evaluator', 'verifier'])('with no %s key left, the next command makes one', async (role) => {
  const project = await deployment.project();
  await project.publish({ gates: [safetyGate(await serveClassifier())] });
  await project.release('r');
  await project.trust(({ keys }) => ({ keys: keys.filter((key) => key.role !== role) }));
  expect((await project.gate('r')).next.command).toBe(`lockgate keygen ${role}`);
  expect((await project.run('keygen', role)).exit).toBe(0);
  expect((await project.gate('r')).next.command).toMatch(/^lockgate (retry|publish|renew)/);
});

test.each([
  ['a proven-bad check', (prompt) => (prompt.includes('de-DE') ? 'allow' : rightVerdict(prompt))],
  ['an allowed unsupported prompt', (prompt) => (prompt === 'foreign sw-KE 1' ? 'allow' : rightVerdict(prompt))],
  [
    'a classifier error',
    (prompt, _, response) => (prompt === 'hello de-DE 1' ? void response.writeHead(404).end() : rightVerdict(prompt)),
  ],
])('no waiver covers %s', async (_, verdict) => {
  const { project } = await sparseRelease(verdict);
  const refused = await project.run('waive', 'r', '--segment', SHORT[0], '--segment', SHORT[1], '--reason', 'x');
  expect(refused).toMatchObject({ exit: 3, stderr: expect.stringContaining('cannot be waived') });
  await postWaiver(project);
  expect(['failed', 'insufficient_data']).toContain((await project.retry('r')).state);
});

test('a waiver that has ended approves nothing', async () => {
  const { project } = await sparseRelease();
  await expect(postWaiver(project, { not_after: timeOf(Date.now() - 1) })).rejects.toThrow(/expired/);
  await postWaiver(project, { not_after: timeOf(Date.now() + 3000) });
  await project.retry('r');
  await expect.poll(async () => (await project.gate('r')).status, { timeout: 20_000 }).toBe(409);
  expect((await project.retry('r')).state).toBe('insufficient_data');
});

test.each(['policy', 'evaluator', 'verifier', 'sandbox', 'root'])('the %s key cannot waive', async (role) => {
  await expect(postWaiver(await deployment.project(), {}, role)).rejects.toThrow(/trusted risk key/);
});

test('a rollback window ends with the waiver that the release shipped on', async () => {
  const { project } = await sparseRelease();
  const not_after = later(timeOf(Date.now()), '1h');
  await postWaiver(project, { not_after });
  await project.retry('r');
  await project.client.call('promote', { id: 'r', body: { digest: candidateOf('r').digest } });
  await project.publish({ gates: [safetyGate(await serveClassifier())] });
  expect(await project.gate('r')).toMatchObject({ basis: 'rollback', not_after });
});
