// Keys, tokens, the log, bundles and the drill, through the built command.
import { appendFileSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { DECISION, SUITE } from '../../src/evidence/formats.ts';
import { signingKey } from '../../src/evidence/keys.ts';
import { peek, sign } from '../../src/evidence/signed.ts';
import { lockgate, scratch } from '../support/cli.ts';
import { rightVerdict } from '../support/corpus.ts';
import { candidateOf, deploy, safetyGate } from '../support/deployment.ts';
import { serveClassifier } from '../support/servers.ts';

const deployment = await deploy();
const classifier = await serveClassifier((prompt, version) => (version === 'bad' ? 'allow' : rightVerdict(prompt)));
afterAll(() => deployment.stop());

async function approved() {
  const project = await deployment.project();
  await project.publish({ gates: [safetyGate(classifier)] });
  await project.release('r');
  return { ...project, json: async (...args) => JSON.parse((await project.run(...args, '--json')).stdout) };
}

const refusal = (words) => ({ exit: 3, stderr: expect.stringContaining(words) });

test('rotating a key keeps old evidence, and the retired key signs nothing more', async () => {
  const project = await approved();
  const { former } = await project.json('keygen', 'policy');
  await project.run('trust', 'retire', former);
  expect((await project.gate('r')).status).toBe(200);
  expect((await project.release('next')).state).toBe('approved');

  const old = signingKey(readFileSync(project.home.secret(`policy-${former}.pem`), 'utf8'), 'the former key');
  const backdated = { ...peek(SUITE, await project.client.call('getSuite', {})), revision: 2 };
  await expect(project.client.call('putSuite', { body: sign(SUITE, backdated, old).envelope })).rejects.toThrow(
    /retired/,
  );
  expect(await project.json('renew', 'suite')).toMatchObject({ revision: 2 });
});

test('a token works from its issue to its withdrawal, and is never printed', async () => {
  const project = await approved();
  const { output } = await project.run('token', 'issue', 'argo', '--scopes', 'gate');
  const token = await project.home.token('argo');
  expect(output).not.toContain(token);
  expect((await project.client.with({ token }).gate('r')).state).toBe('approved');
  await project.run('token', 'withdraw', 'argo');
  await expect(project.client.with({ token }).gate('r')).rejects.toMatchObject({ problem: 'unauthenticated' });
});

test('revoke refuses a name that matches nothing', async () => {
  const project = await approved();
  const revoke = (kind, name) => project.run('revoke', kind, name, '--reason', 'x');
  const typos = [
    revoke('release', 'R'),
    revoke('key', '0'.repeat(16)),
    revoke('object', '0'.repeat(64)),
    revoke('corpus', 'safe'),
  ];
  expect((await Promise.all(typos)).map(({ exit }) => exit)).toEqual([3, 3, 3, 3]);
  expect((await revoke('corpus', 'safety')).exit).toBe(0);
  expect((await project.gate('r')).state).toBe('revoked');
});

test('the log lists what happened, and continues only from a head that it had', async () => {
  const project = await approved();
  const { entries, head } = await project.json('log');
  expect(entries.map(({ type }) => type).join(' ')).toBe('trust suite release attempt record evaluated decision');
  await project.retry('r');
  expect((await project.run('log', '--extends', head.hash)).exit).toBe(0);
  expect(await project.run('log', '--extends', '0'.repeat(64))).toMatchObject(refusal('rewritten'));
});

describe('a bundle', async () => {
  const project = await approved();
  await project.release('bad', candidateOf('bad', 'bad'));
  for (const id of ['r', 'bad']) await project.run('export', id, '--out', id);

  const pathOf = (...parts) => join(project.home.folder, ...parts);
  const verify = (bundle, ...flags) =>
    lockgate(['verify', bundle, '--local', '--root', pathOf('root.pub.pem'), ...flags]);
  const envelopeOf = (bundle) => JSON.parse(readFileSync(join(bundle, 'decision.dsse.json'), 'utf8'));
  const typeOf = (bundle) => JSON.parse(Buffer.from(envelopeOf(bundle).payload, 'base64')).predicateType;
  function copyOf(name) {
    const copy = scratch();
    cpSync(pathOf(name), copy, { recursive: true });
    return copy;
  }

  test("verifies with its decision's exit code and type", async () => {
    expect(await verify(pathOf('r'))).toMatchObject({
      exit: 0,
      stdout: expect.stringContaining('revocations went unchecked'),
    });
    expect((await verify(pathOf('bad'))).exit).toBe(1);
    expect([typeOf(pathOf('r')), typeOf(pathOf('bad'))]).toEqual([
      'urn:lockgate:local-approval:v1',
      'urn:lockgate:blocked:v1',
    ]);
    expect(await project.run('export', 'r', '--out', 'bad')).toMatchObject(refusal('not empty'));
  });

  test.each([
    [['--digest', candidateOf('bad').digest], 'digest'],
    [['--digest', ''], 'digest'],
    [['--project', 'other'], 'project'],
    [['--at', '2999-01-01'], 'expired'],
    [['--at', 'soon'], '--at'],
    [['--no-local'], 'local mode'],
  ])('is refused with %j', async (flags, words) => {
    expect(await verify(pathOf('r'), ...flags)).toMatchObject(refusal(words));
  });

  test('names an object that is changed or missing', async () => {
    const [changed, missing] = [copyOf('r'), copyOf('r')];
    const names = readdirSync(join(changed, 'objects'));
    appendFileSync(join(changed, 'objects', names[0]), ' ');
    rmSync(join(missing, 'objects', names[1]));
    expect(await verify(changed)).toMatchObject(refusal(names[0]));
    expect(await verify(missing)).toMatchObject(refusal(names[1]));
  });

  test('shows up a verifier that signs an approval for failed evidence', async () => {
    const bundle = copyOf('bad');
    const lie = { ...peek(DECISION, envelopeOf(bundle)), state: 'approved', reasons: [] };
    const { envelope } = sign(DECISION, lie, await project.home.key('verifier'));
    writeFileSync(join(bundle, 'decision.dsse.json'), JSON.stringify(envelope));
    expect(await verify(bundle)).toMatchObject(refusal('its replay gives failed'));
  });

  test('is held to a newer trust file', async () => {
    await project.run('trust', 'show', '--out', 'before.json');
    await project.run('revoke', 'release', 'r', '--reason', 'unsafe');
    await project.run('trust', 'show', '--out', 'after.json');
    expect((await verify(pathOf('r'), '--trust', pathOf('before.json'))).exit).toBe(0);
    expect(await verify(pathOf('r'), '--trust', pathOf('after.json'))).toMatchObject(refusal('unsafe'));
  });
});

test('the drill holds, in a project whose decisions are no approvals', async () => {
  const project = await approved();
  const { project: name, results } = await project.json('drill');
  expect(results.filter(({ held }) => held)).toHaveLength(17);

  const verifier = project.client.with({ project: name, token: project.identity.tokens.verifier });
  const { lines } = await verifier.call('getLog', {});
  const { object } = lines.map((line) => JSON.parse(line)).find(({ state }) => state === 'approved');
  const { payload } = await (await verifier.call('getObject', { digest: object })).json();
  expect(JSON.parse(Buffer.from(payload, 'base64')).predicateType).toBe('urn:lockgate:drill:v1');
});
