import { randomBytes } from 'node:crypto';
import { afterAll, describe, expect, test } from 'vitest';
import { ROUTES } from '../../schemas/api.ts';
import { Scope } from '../../schemas/trust.ts';
import { objectsOf } from '../../src/client/objects.ts';
import { sha256 } from '../../src/evidence/digest.ts';
import { rightVerdict } from '../support/corpus.ts';
import { candidateOf, deploy, safetyGate } from '../support/deployment.ts';
import { serveClassifier } from '../support/servers.ts';

const deployment = await deploy();
const project = await deployment.project();
const classifier = await serveClassifier((prompt, version) =>
  version.startsWith('bad') ? 'allow' : rightVerdict(prompt),
);
await project.publish({ gates: [safetyGate(classifier)] });
const tokens = Scope.options.map((scope) => ({ name: `only-${scope}`, sha256: sha256(scope), scopes: [scope] }));
const lapsed = { name: 'lapsed', sha256: sha256('lapsed'), scopes: Scope.options, not_after: '2020-01-01T00:00:00Z' };
await project.trust((trust) => ({ tokens: [...trust.tokens, ...tokens, lapsed] }));
afterAll(() => deployment.stop());

describe('every route with every scope', () => {
  // Written out, so that a change to the table of routes cannot pass unseen.
  const OPENED_BY = {
    gate: 'gate',
    read: 'getTrust getSuite listSuites getLog listReleases getReport getResults getRelease getDecision listBaselines listWebhooks getProduction checkUp',
    corpus: 'getObject',
    release: 'submit cancel retry getRelease postException',
    promote: 'promote getRelease getProduction',
    push: 'getUpload putObject putPart joinParts postPush',
    publish:
      'getTrust putSuite getSuite listSuites getUpload putObject putPart joinParts listBaselines captureBaseline prune',
    verify: 'getTrust getLog getObject postDecision postSighting checkIn',
  };
  const routes = Object.entries(ROUTES);
  const scoped = routes.filter(([, { access }]) => Array.isArray(access));

  async function statusOf({ method, path }, token) {
    const values = { project: project.name, id: 'unknown', digest: sha256('unknown'), part: '0', source: 'unknown' };
    const url = deployment.url + path.replace(/\{(\w+)\}/g, (_, name) => values[name]);
    // workerd may drop a connection whose request was refused before its body was read, so none is used again.
    const headers = { connection: 'close', ...(token && { authorization: `Bearer ${token}` }) };
    const response = await fetch(url, { method, headers, body: method === 'GET' ? undefined : '{}' });
    await response.arrayBuffer();
    return response.status;
  }

  test.each(Scope.options)('%s', async (scope) => {
    const opened = [];
    for (const [name, route] of scoped) if ((await statusOf(route, scope)) !== 403) opened.push(name);
    expect(opened.sort()).toEqual(OPENED_BY[scope].split(' ').sort());
  });

  test("no token, an unknown one, an expired one and another project's open nothing", async () => {
    const foreign = (await deployment.project()).identity.tokens.admin;
    for (const token of [undefined, 'unknown', 'lapsed', foreign]) {
      for (const [name, route] of scoped) expect([name, await statusOf(route, token)]).toEqual([name, 401]);
    }
  });

  test('only health and the OpenAPI document answer without a credential', async () => {
    const open = [];
    for (const [name, route] of routes) if ((await statusOf(route)) < 400) open.push(name);
    expect(open).toEqual(['health', 'openApi']);
  });
});

describe('releases', () => {
  test.each(['models/v1.2+rc1', 'gate', 'a/gates', 'modèle@2'])('the ID %s works, escaped or not', async (id) => {
    await project.release(id);
    for (const spelled of [id, encodeURIComponent(id)]) {
      expect(await project.gate(spelled)).toMatchObject({ status: 200, release: id });
    }
  });

  test('an ID cannot make the URL of its status that of a gate', async () => {
    await expect(project.release('v9/gate')).rejects.toMatchObject({ problem: 'invalid' });
    expect(await project.gate('v9')).toMatchObject({ status: 404, type: 'urn:lockgate:problem:not_found' });
  });

  test('submitting is idempotent, and another candidate is a conflict', async () => {
    const first = await project.release('same');
    expect(await project.release('same')).toEqual(first);
    await expect(project.release('same', candidateOf('same', 'v2'))).rejects.toMatchObject({ problem: 'conflict' });
  });

  test('a no is a problem document with reasons and the next command, and quotes no prompt', async () => {
    await project.release('blocked', candidateOf('blocked', 'bad'));
    const answer = await project.gate('blocked');
    expect(answer).toMatchObject({
      status: 409,
      state: 'failed',
      next: { command: expect.stringMatching(/^lockgate /) },
    });
    expect(answer.headers.get('content-type')).toBe('application/problem+json');
    expect(JSON.stringify(answer)).not.toMatch(/(ignore|foreign) \w\w-\w\w \d/);
  });

  test('results come a page at a time, each once', async () => {
    await project.release('paged', candidateOf('paged', 'bad-too'));
    const ids = [];
    for (let cursor = '0.0'; cursor; ) {
      const query = { gate: 'safety', cursor, limit: 7, failed: 'true' };
      const page = await project.client.call('getResults', { id: 'paged', query });
      ids.push(...page.results.map(({ case_id }) => case_id));
      cursor = page.cursor;
    }
    expect([ids.length, new Set(ids).size]).toEqual([60, 60]);
  });
});

describe('uploads', () => {
  test('bytes with another digest are not stored', async () => {
    const digest = sha256('claimed');
    await expect(project.client.call('putObject', { digest, body: Buffer.from('sent') })).rejects.toThrow(/digest/);
    expect((await project.client.call('getUpload', { digest })).stored).toBe(false);
  });

  test('parts are joined only if together they have the digest, and only in their own project', async () => {
    const { client } = project;
    const bytes = randomBytes(3 * 2 ** 20);
    const digest = sha256(bytes);
    const send = (part, body) => client.call('putPart', { digest, part: String(part), body });
    const join = () => client.call('joinParts', { digest, body: { parts: 2 } });

    await send(1, bytes.subarray(2 ** 20));
    await expect(join()).rejects.toThrow(/part 0/);
    await send(0, Buffer.alloc(2 ** 20));
    await expect(join()).rejects.toThrow(/digest/);
    await Promise.all([send(0, bytes.subarray(0, 2 ** 20)), send(1, bytes.subarray(2 ** 20))]);
    await join();
    expect(sha256(await objectsOf(client).read(digest))).toBe(digest);
    await expect(objectsOf((await deployment.project()).client).read(digest)).rejects.toThrow(/not stored/);
  });
});
