import { generateKeyPairSync, verify } from 'node:crypto';
import { afterAll, describe, expect, test } from 'vitest';
import { sha256 } from '../../src/evidence/digest.ts';
import { sleep } from '../../src/time.ts';
import { lockgate } from '../support/cli.ts';
import { rightVerdict } from '../support/corpus.ts';
import { candidateOf, deploy } from '../support/deployment.ts';
import { serve, serveClassifier } from '../support/servers.ts';
import { eventually, example, fromGitHub, logOf, PLAIN, projectWith } from './support.ts';
import { anyCi, argoRollouts, flagger, githubActions, kargo } from './systems.ts';

const app = generateKeyPairSync('rsa', { modulusLength: 2048 });
const deployment = await deploy({
  secrets: {
    ...{ WEBHOOK_GITHUB: PLAIN, WEBHOOK_GITHUB_APP: PLAIN },
    WEBHOOK_GITHUB_APP_KEY: app.privateKey.export({ type: 'pkcs1', format: 'pem' }),
  },
});
afterAll(() => deployment.stop());

/** Versions named bad… let everything through. A release stays pending while its version is in `undeployed`. */
const undeployed = new Set();
const classifier = await serveClassifier((prompt, version) =>
  version.startsWith('bad') ? 'allow' : rightVerdict(prompt),
);
classifier.reports = (version) => (undeployed.has(version) ? 'older' : version);

const promoted = async (project) => (await logOf(project, 'promotion')).map(({ release }) => release);

describe('promotion systems', async () => {
  const project = await projectWith(deployment, classifier, example('github-actions/lockgate.yaml')[0]);
  const start = async (tag_name) => {
    const release = { tag_name, body: `Digest: ${candidateOf(tag_name).digest}` };
    const event = { action: 'published', release, repository: { full_name: 'acme/support-guard' } };
    expect((await fromGitHub(project, 'github', 'release', event)).fate).toBe('started');
  };
  const asking = (release, changes = {}) => ({
    ...{ project, release, digest: candidateOf(release).digest, token: project.identity.tokens.ci },
    ...{ poll: () => sleep(10), timeout: '1s', ...changes },
  });
  undeployed.add('pending');
  for (const id of ['pending', 'bad', 'good']) await start(id);
  for (const id of ['bad', 'good']) await project.decided(id);

  describe.each(Object.entries({ argoRollouts, flagger, kargo, githubActions, anyCi }))('%s', (name, system) => {
    test('ships nothing that is pending, blocked, unknown, of another digest or asked for without a token', async () => {
      const before = await promoted(project);
      expect(await system(asking('pending'))).toBe(false);
      expect(await system(asking('bad'))).toBe(false);
      expect(await system(asking('unknown'))).toBe(false);
      expect(await system(asking('good', { digest: candidateOf('other').digest }))).toBe(false);
      expect(await system(asking('good', { digest: '' }))).toBe(false);
      expect(await system(asking('good', { token: 'guessed' }))).toBe(false);
      for (const id of ['good#x', 'good?wait=0#', 'bad/../good']) {
        expect(await system(asking(id, { digest: candidateOf('good').digest })), id).toBe(false);
      }
      expect(await promoted(project)).toEqual(before);
    });

    test('waits for the approval, ships, and reports it', async () => {
      const id = `models/${name}+rc1`;
      undeployed.add(id);
      await start(id);
      const poll = () => sleep(1000).then(() => undeployed.delete(id) && project.decided(id));
      expect(await system(asking(id, { poll, timeout: '100s' }))).toBe(true);
      expect((await promoted(project)).at(-1)).toBe(id);
    });
  });

  test('Flagger: stale metadata approves no new spec, and a rollback is no promotion', async () => {
    expect(await flagger(asking('good', { healthy: false }))).toBe(true);
    expect(await promoted(project)).not.toContain('good');
    expect(await flagger(asking('good', { checksum: 'spec-2' }))).toBe(false);
    expect(await flagger(asking('good', { checksum: 'spec-2', metadata: { checksum: 'spec-2' } }))).toBe(true);
    expect(await flagger(asking('good', { checksum: 'spec-3', metadata: { checksum: 'spec-2' } }))).toBe(false);
    expect(await flagger(asking('good', { checksum: '' }))).toBe(false);
  });

  test('Flagger: a spec that the gate refused is no promotion, and leaves one alert', async () => {
    const { digest } = candidateOf('good');
    const hook = (name, checksum, named?) => {
      const metadata = { token: project.identity.tokens.ci, release: 'good', digest, checksum: named };
      return { body: { name, namespace: 'b', phase: 'Succeeded', checksum, metadata } };
    };
    const [before, alerts] = [await promoted(project), (await logOf(project, 'alert')).length];
    await project.client.call('flaggerGate', hook('first', 'one'));
    await expect(project.client.call('flaggerGate', hook('named', 'two', 'one'))).rejects.toThrow('the spec one');
    for (const refused of [hook('first', 'two'), hook('first', 'two'), hook('named', 'two'), hook('first', '')]) {
      await expect(project.client.call('flaggerPromotion', refused)).rejects.toThrow('metadata.checksum');
    }
    expect([await promoted(project), (await logOf(project, 'alert')).length]).toEqual([before, alerts + 3]);
    expect(await project.client.call('flaggerPromotion', hook('first', 'one'))).toMatchObject({ state: 'approved' });
  });

  test('an ID that cuts the URL short gets no 200, with the gate token or with a digest', async () => {
    const { gate, admin } = project.identity.tokens;
    async function statusOf(id, token, digest?) {
      const url = new URL(`${project.url}/v1/projects/${project.name}/releases/${id}/gate`);
      // As curl does with --get.
      if (digest) url.searchParams.append('digest', digest);
      return (await fetch(url, { headers: { authorization: `Bearer ${token}` } })).status;
    }
    const { digest } = candidateOf('bad');
    for (const id of ['bad#x', 'bad?', 'bad?wait=0#', '#', 'x/../../suite#']) {
      expect(await statusOf(id, gate), id).not.toBe(200);
    }
    for (const id of ['bad#x', 'bad?', 'bad?wait=0#', 'good/gate#', 'x/../../suite#', 'x/../../../../health#']) {
      expect(await statusOf(id, admin, digest), id).not.toBe(200);
    }
    expect(await statusOf('good', gate, candidateOf('good').digest)).toBe(200);
  });

  test('gate --wait needs only the gate scope', async () => {
    undeployed.add('slow');
    await start('slow');
    const env = { LOCKGATE_URL: project.url, LOCKGATE_PROJECT: project.name };
    const waiting = lockgate(['gate', 'slow', '--wait'], {
      env: { ...env, LOCKGATE_TOKEN: project.identity.tokens.gate },
    });
    await eventually(() => expect(waiting.text.stderr).toContain('slow is pending'));
    undeployed.delete('slow');
    expect((await waiting).exit).toBe(0);
  });

  test("Flagger: the gate's token cannot report a promotion", async () => {
    const metadata = { token: project.identity.tokens.gate, release: 'good', digest: candidateOf('good').digest };
    const body = { name: 'a', namespace: 'b', phase: 'Succeeded', metadata };
    await expect(project.client.call('flaggerPromotion', { body })).rejects.toThrow('lacks the scope promote');
  });

  test("the Action's summary says why, and a tag's name stays text", async () => {
    const summaries = [];
    await githubActions(asking('bad', { onSummary: (text) => summaries.push(text) }));
    expect(summaries[0]).toMatch(/^ {4}\| .*bad.* failed/m);
    for (const tag of ['--help', '$(touch shipped)']) expect(await githubActions(asking(tag))).toBe(false);
  });
});

describe("GitHub's deployment protection rules", async () => {
  const rulings = new Map();
  const github = { refusals: 0 };
  const api = await serve((body, { url, headers }, response) => {
    const bearer = headers.authorization.replace('Bearer ', '');
    if (!headers['user-agent'] || github.refusals-- > 0) return void response.writeHead(403).end();
    if (url === '/app/installations/9/access_tokens') {
      const [header, claims, signature] = bearer.split('.');
      const { iss, iat, exp } = JSON.parse(Buffer.from(claims, 'base64url'));
      const now = Date.now() / 1000;
      const signed = verify(
        'sha256',
        Buffer.from(`${header}.${claims}`),
        app.publicKey,
        Buffer.from(signature, 'base64url'),
      );
      const valid = signed && iss === '123456' && iat < now && exp > now && exp <= now + 600;
      return void response.writeHead(valid ? 201 : 401).end(JSON.stringify({ token: 'installation-token' }));
    }
    if (bearer === 'installation-token') rulings.set(url, [...(rulings.get(url) ?? []), body]);
    response.writeHead(bearer === 'installation-token' ? 204 : 401).end();
  });
  const [suite] = example('github-protection-rule/lockgate.yaml');
  Object.assign(suite.webhooks[0].protection, { api, wait_for_release: '1s' });
  const project = await projectWith(deployment, classifier, suite);

  let runs = 0;
  const event = (ref, sha = sha256(ref)) => ({
    repository: { full_name: 'acme/support-guard' },
    deployment: { ref, sha, environment: 'production', payload: {} },
  });
  const start = (ref) => fromGitHub(project, 'github-app', 'deployment', { action: 'created', ...event(ref) });
  async function ask(deploying, changes = {}) {
    const path = `/repos/acme/support-guard/actions/runs/${++runs}/deployment_protection_rule`;
    const request = {
      action: 'requested',
      environment: 'production',
      deployment_callback_url: api + path,
      installation: { id: 9 },
    };
    const send = () =>
      fromGitHub(project, 'github-app', 'deployment_protection_rule', { ...request, ...deploying, ...changes });
    const heard = () => rulings.get(path) ?? [];
    return { ...(await send()), send, heard, ruling: () => eventually(() => heard()[0] ?? expect.unreachable()) };
  }

  test('a job is held while its release is pending, approved once, and reports the promotion', async () => {
    undeployed.add('v1');
    await start('v1');
    const asked = await ask(event('v1'));
    await sleep(1500);
    expect([asked.fate, asked.heard()]).toEqual(['waiting', []]);
    github.refusals = 1;
    undeployed.delete('v1');
    expect(await asked.ruling()).toMatchObject({ environment_name: 'production', state: 'approved' });
    expect((await asked.send()).fate).toBe('duplicate');

    const env = { GITHUB_REPOSITORY: 'acme/support-guard', GITHUB_SHA: sha256('v1') };
    const job = { project, release: 'v1', token: project.identity.tokens.ci, poll() {}, timeout: '1s', env };
    await githubActions({ ...job, workflow: 'github-protection-rule/deploy.yml' });
    expect(await promoted(project)).toEqual(['v1']);
    expect(asked.heard()).toHaveLength(1);
    expect((await project.run('webhooks')).stdout).toMatch(/deployment_protection_rule.requested +v1 +approved/);
  });

  test('blocked, unknown, another commit and no deployment at all are rejected', async () => {
    await start('bad-1');
    const cases = [
      [event('bad-1'), 'bad-1 is failed'],
      [event('v9'), 'v9 is unknown'],
      [event('v1', 'moved'), 'the release has the digest'],
      [{ ...event('v1'), deployment: null }, 'gives no release'],
    ];
    for (const [deploying, comment] of cases) {
      expect(await (await ask(deploying)).ruling()).toMatchObject({
        state: 'rejected',
        comment: expect.stringContaining(comment),
      });
    }
  });

  test("the app's token goes to no other address or repository", async () => {
    const elsewhere = await serve(() => ({}));
    const runsOf = (origin, repository) => `${origin}/repos/${repository}/actions/runs/1/deployment_protection_rule`;
    const climbing = runsOf(api, 'acme/support-guard/actions/runs/../../../other');
    for (const url of [runsOf(elsewhere, 'acme/support-guard'), runsOf(api, 'acme/other'), climbing]) {
      expect((await ask(event('v1'), { deployment_callback_url: url })).status).toBe(403);
    }
  });
});
