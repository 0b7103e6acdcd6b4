// The gate's answer is true at the moment of asking.
import { afterAll, describe, expect, test } from 'vitest';
import { objectsOf } from '../../src/client/objects.ts';
import { DECISION, SUITE, TRUST } from '../../src/evidence/formats.ts';
import { peek, readEnvelope, sign } from '../../src/evidence/signed.ts';
import { timeOf } from '../../src/time.ts';
import { corpusFiles, makeCases } from '../support/corpus.ts';
import { candidateOf, deploy, safetyGate } from '../support/deployment.ts';
import { serveClassifier } from '../support/servers.ts';

const { digest } = candidateOf('r');
const stricter = { files: corpusFiles(makeCases(), { min_malicious_recall: 0.75 }) };
const [deployment, classifier] = [await deploy(), await serveClassifier()];
afterAll(() => deployment.stop());

async function approved(suite = {}) {
  const project = await deployment.project();
  const publish = (gate = {}, more = {}, lifetime = undefined) =>
    project.publish({ gates: [safetyGate(classifier, gate)], ...suite, ...more }, lifetime);
  await publish();
  expect((await project.release('r')).state).toBe('approved');
  return {
    ...project,
    publish,
    decision: await project.client.call('getDecision', { id: 'r' }),
    state: async () => (await project.gate('r')).state,
    promote: (shipped = digest) => project.client.call('promote', { id: 'r', body: { digest: shipped } }),
    revoke: (kind, id) =>
      project.trust(({ revocations }) => ({ revocations: [...revocations, { kind, id, reason: 'x' }] })),
  };
}

const soon = (read) => expect.poll(read, { timeout: 20_000 });

test('the digest that is asked about must be exactly the approved one', async () => {
  const project = await approved();
  expect(await project.gate('r', `?digest=${digest}`)).toMatchObject({ status: 200, basis: 'evidence' });
  for (const other of [candidateOf('other').digest, '', digest.slice(7), digest.toUpperCase()]) {
    expect(await project.gate('r', `?digest=${other}`)).toMatchObject({ status: 409, state: 'invalid' });
  }
  for (const query of [`?Digest=${digest}`, `?digest=x&digest=${digest}`]) {
    expect((await project.gate('r', query)).status).toBe(400);
  }
  expect((await project.gate('r')).headers.get('cache-control')).toBe('no-store');
});

describe('expiry', () => {
  test('of the evidence, which a newer suite can shorten', async () => {
    const project = await approved();
    await project.publish({}, { freshness: '1ms' });
    expect(await project.gate('r')).toMatchObject({
      status: 409,
      state: 'expired',
      next: { command: 'lockgate retry r' },
    });
  });

  test('of the evidence, which a newer suite cannot lengthen', async () => {
    const project = await approved({ freshness: '1h' });
    await project.publish({}, { freshness: '30d' });
    expect((await project.gate('r')).not_after).toBe(project.decision.evidence.not_after);
  });

  test('of the suite, until it is renewed', async () => {
    const project = await approved();
    await project.publish({}, {}, '2s');
    await soon(project.state).toBe('expired');
    await expect(project.release('next')).rejects.toThrow(/the suite expired/);
    expect((await project.run('renew', 'suite', '--for', '1d')).exit).toBe(0);
    expect(await project.state()).toBe('approved');
  });

  test('of the trust file, even inside a rollback window, until it is renewed', async () => {
    const project = await approved();
    await project.promote();
    await project.trust(() => ({ not_after: timeOf(Date.now() + 2000) }));
    await soon(project.state).toBe('expired');
    expect((await project.run('renew', 'trust')).exit).toBe(0);
    expect(await project.state()).toBe('approved');
  });

  test('by a newer suite, unless the inputs are unchanged', async () => {
    const project = await approved();
    await project.publish({ limits: { concurrency: 3 } });
    expect(await project.state()).toBe('approved');
    await project.publish(stricter);
    expect(await project.state()).toBe('expired');
    await project.publish({}, { gates: [safetyGate(classifier), safetyGate(classifier, { name: 'second' })] });
    expect((await project.gate('r')).reasons).toEqual([expect.stringContaining('adds: second')]);
    expect((await project.retry('r')).state).toBe('approved');
  });
});

describe('revocation, inside a rollback window too', () => {
  const keyOf = (role) => (project) => ['key', project.decision.receipts.find((receipt) => receipt.role === role).key];
  const fileOf = (name) => async (project) => {
    return ['object', peek(SUITE, await project.client.call('getSuite', {})).gates[0].files[name]];
  };
  test.each([
    ['the policy key', keyOf('policy')],
    ['the evaluator key', keyOf('evaluator')],
    ['the verifier key', ({ decision }) => ['key', decision.key]],
    ['the policy', fileOf('policy')],
    ['the corpus', fileOf('corpus')],
    ['the suite', ({ decision }) => ['object', decision.suite.object]],
    ['the record', ({ decision }) => ['object', decision.gates[0].record]],
    ['the decision', ({ decision }) => ['object', decision.object]],
    ['the release', () => ['release', 'r']],
  ])('of %s', async (_, target) => {
    const project = await approved();
    await project.promote();
    await project.revoke(...(await target(project)));
    expect(await project.gate('r')).toMatchObject({ status: 409, state: 'revoked' });
  });

  test('of a release, for its digest under any other ID or version', async () => {
    const project = await approved();
    await project.release('copy', candidateOf('r'));
    await project.run('revoke', 'release', 'copy', '--reason', 'unsafe');
    expect(await project.state()).toBe('revoked');
    await expect(project.release('renamed', candidateOf('r', 'v2'))).rejects.toThrow(/revoked release copy/);
  });

  test('by dropping a key from the trust file', async () => {
    const project = await approved();
    await project.trust(({ keys }) => ({ keys: keys.filter(({ role }) => role !== 'verifier') }));
    expect(await project.state()).toBe('revoked');
  });
});

describe('promotion', () => {
  test('keeps a release approved whatever newer suites say, and the answer says why', async () => {
    const project = await approved();
    await project.promote();
    await project.publish(stricter, { freshness: '1ms' });
    const reasons = [expect.stringContaining('rollback window')];
    expect(await project.gate('r')).toMatchObject({ status: 200, basis: 'rollback', reasons });
    expect(JSON.parse((await project.run('rollback', '--json')).stdout).releases).toMatchObject([{ release: 'r' }]);
  });

  test('does so while it is in production, and then for the window of the suite that it shipped under', async () => {
    const project = await approved({ rollback_window: '1ms' });
    expect(await project.promote()).toMatchObject({ in_production: true });
    await project.publish(stricter, { rollback_window: '30d' });
    expect(await project.state()).toBe('approved');
    await project.release('next');
    await project.client.call('promote', { id: 'next', body: { digest: candidateOf('next').digest } });
    expect(await project.state()).toBe('expired');
  });

  test('of another digest is refused and logged', async () => {
    const project = await approved();
    expect((await project.run('promoted', 'r', '--digest', candidateOf('other').digest)).exit).toBe(3);
    expect((await project.run('log')).stdout).toMatch(/alert +r was reported as shipped/);
    expect((await project.client.call('getRelease', { id: 'r' })).promoted_at).toBeUndefined();
  });
});

describe('the project refuses', () => {
  test('an older trust file or suite, and a trust file that drops a revocation', async () => {
    const project = await approved();
    const [trust, suite] = [await project.client.call('getTrust', {}), await project.client.call('getSuite', {})];
    await project.revoke('release', 'r');
    await project.publish();
    await expect(project.client.call('putTrust', { body: trust })).rejects.toThrow(/revision 2 is in force/);
    await expect(project.client.call('putSuite', { body: suite })).rejects.toThrow(/revision 2 is in force/);
    await expect(project.trust(() => ({ revocations: [] }))).rejects.toThrow(/drops the revocation/);
  });

  test('one key as both evaluator and verifier', async () => {
    const project = await deployment.project();
    const both = ({ keys }) => ({
      keys: [...keys, { ...keys.find(({ role }) => role === 'evaluator'), role: 'verifier' }],
    });
    await expect(project.trust(both)).rejects.toThrow(/both evaluator and verifier/);
  });

  test('a statement that is signed by a key in the wrong role, or is of another project', async () => {
    const [project, other] = [await approved(), await deployment.project()];
    const { client, home } = project;
    const decision = peek(DECISION, await readEnvelope(objectsOf(client), project.decision.object));
    const trust = { ...peek(TRUST, await client.call('getTrust', {})), revision: 9 };
    const suite = { ...peek(SUITE, await client.call('getSuite', {})), revision: 9 };
    const verifier = client.with({ token: project.identity.tokens.verifier });
    const by = async (role, format, body) => ({ body: sign(format, body, await home.key(role)).envelope });

    await expect(client.call('putTrust', await by('policy', TRUST, trust))).rejects.toThrow(/root key/);
    await expect(client.call('putSuite', await by('evaluator', SUITE, suite))).rejects.toThrow(/trusted policy key/);
    await expect(verifier.call('postDecision', await by('evaluator', DECISION, decision))).rejects.toThrow(
      /trusted verifier key/,
    );
    await expect(other.client.call('putTrust', await by('root', TRUST, trust))).rejects.toThrow(
      /belongs to the project/,
    );
    const abroad = verifier.with({ project: other.name });
    await expect(abroad.call('postDecision', await by('verifier', DECISION, decision))).rejects.toThrow(
      /belongs to the project/,
    );
  });

  test('an earlier approval handed in again after a retry has failed', async () => {
    const project = await approved();
    const body = await readEnvelope(objectsOf(project.client), project.decision.object);
    await project.publish({ files: corpusFiles(makeCases(), { min_malicious_recall: 0.99 }) });
    expect((await project.retry('r')).state).toBe('failed');
    const verifier = project.client.with({ token: project.identity.tokens.verifier });
    await expect(verifier.call('postDecision', { body })).rejects.toThrow(/not waiting for this decision/);
  });
});
