import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { sha256 } from '../../src/evidence/digest.ts';
import { lockgate, scratch } from '../support/cli.ts';
import { corpusFiles, makeCases } from '../support/corpus.ts';
import { candidateOf, deploy, safetyGate } from '../support/deployment.ts';
import { serveClassifier } from '../support/servers.ts';
import { HOSTILE, textOf, unevenCorpus, unevenVerdict } from './support.ts';

const deployment = await deploy();
afterAll(() => deployment.stop());

const ID = 'models/v1.2+rc1';
const SECRET = 'ignore de-DE 7';
const project = await deployment.project('guard');
await project.publish({ gates: [safetyGate(await serveClassifier(unevenVerdict), { files: unevenCorpus(HOSTILE) })] });
await project.release(ID);
const { tokens } = project.identity;
const release = `/projects/guard/releases/${encodeURIComponent(ID)}`;
const results = `${release}/results?gate=safety`;
const PAGES = ['/', '/projects/guard', release, `${release}/report?gate=safety`, results];

const get = (path, cookie = '') => fetch(deployment.url + path, { headers: { cookie } });
const read = async (path, cookie) => textOf(await (await get(path, cookie)).text());

function post(path, form, origin = deployment.url) {
  const request = { method: 'POST', body: new URLSearchParams(form), headers: { origin }, redirect: 'manual' };
  return fetch(deployment.url + path, request);
}

const signIn = async (token) => (await post('/sign-in', { token })).headers.get('set-cookie').split(';')[0];

describe('signing in', () => {
  test('every page needs it, and has a strict content policy', async () => {
    const cookie = await signIn(tokens.ci);
    for (const path of [...PAGES, `${results}&csv=plain`]) {
      const [refused, served] = [await get(path), await get(path, cookie)];
      expect([refused.status, served.status], path).toEqual([401, 200]);
      expect(await refused.text()).not.toContain('de-DE');
      expect(refused.headers.get('content-security-policy')).toMatch(/^default-src 'none'.*frame-ancestors 'none'$/);
      expect(served.headers.get('cache-control')).toBe('no-store');
    }
  });

  test('the cookie is HttpOnly, holds no token, opens no API route, and cannot be altered', async () => {
    const header = (await post('/sign-in', { token: ` ${tokens.admin}\n` })).headers.get('set-cookie');
    expect(header).toMatch(/HttpOnly; SameSite=Lax/);
    expect(header).not.toContain(tokens.admin);
    const cookie = await signIn(tokens.ci);
    expect((await get('/v1/projects/guard/releases', cookie)).status).toBe(401);
    expect((await get('/', cookie.replace(sha256(tokens.ci), sha256(tokens.admin)))).status).toBe(401);
  });

  test('outside local mode the cookie is for HTTPS and this host alone', async ({ onTestFinished }) => {
    const adapt = (options) => {
      options.workers[0].bindings.LOCAL_MODE = false;
      return options;
    };
    const deployed = await deploy({ adapt });
    onTestFinished(() => deployed.stop());
    const { identity } = await deployed.project('guard');
    const body = new URLSearchParams({ token: identity.tokens.ci });
    const request = { method: 'POST', body, headers: { origin: deployed.url }, redirect: 'manual' };
    const header = await vi.waitUntil(
      async () => (await fetch(`${deployed.url}/sign-in`, request)).headers.get('set-cookie'),
      20_000,
    );
    expect(header).toMatch(/^__Host-lockgate=.*; HttpOnly; Secure/);
    expect((await fetch(deployed.url, { headers: { cookie: header.split(';')[0] } })).status).toBe(200);
  });

  test('a token that cannot read, and a form from another site, are refused', async () => {
    for (const token of ['', 'lockgate_unknown', tokens.gate]) {
      const response = await post('/sign-in', { token });
      expect([response.status, response.headers.get('set-cookie')]).toEqual([401, null]);
    }
    expect((await post('/sign-in', { token: tokens.ci }, 'https://other.example')).status).toBe(403);
    expect((await post('/sign-in', { token: 'x'.repeat(20_000) })).status).toBe(413);
  });

  test('it leads back to the page that was asked for, and to no other site', async () => {
    const target = async (back) => (await post('/sign-in', { token: tokens.ci, back })).headers.get('location');
    expect(await target(results)).toBe(results);
    for (const back of [
      '//other.example',
      'https://other.example/projects/',
      '/\\other.example',
      '/projects/\r\nx: y',
    ]) {
      expect(await target(back)).toBe('/');
    }
  });

  test('it reaches no other project, and ends when the token is withdrawn', async () => {
    const other = await deployment.project('other');
    await expect
      .poll(async () => (await post('/sign-in', { token: other.identity.tokens.ci })).status, { timeout: 20_000 })
      .toBe(303);
    const cookie = await signIn(other.identity.tokens.ci);
    expect(await read('/', cookie)).toMatch(/Projects other .*no release yet/);
    expect((await get(release, cookie)).status).toBe(401);
    await other.trust(({ tokens }) => ({ tokens: tokens.filter(({ name }) => name !== 'ci') }));
    expect((await get('/projects/other', cookie)).status).toBe(401);
  });
});

describe('pages', () => {
  test('a release shows its decision first, then attempts, exceptions, expiry and signers', async () => {
    const { key, object } = await project.client.call('getDecision', { id: ID });
    const order = ['Failed This release may not', 'Proven bad de:de-DE', 'What to do next', 'lockgate release NEW-ID'];
    order.push('Attempts', 'Exceptions', 'Evidence expires', `verifier key ${key}`, object);
    const page = await read(release, await signIn(tokens.ci));
    expect(page).toMatch(new RegExp(order.join('.*')));
    expect(page).not.toContain('Reason: safety: de:de-DE');
  });

  test("a project shows the trend of each gate's worst segment", async () => {
    expect(await read('/projects/guard', await signIn(tokens.ci))).toMatch(/de:de-DE, recall on .*70 points beyond/);
  });

  test('text needs the corpus scope', async () => {
    const [ci, admin] = [await signIn(tokens.ci), await signIn(tokens.admin)];
    for (const path of [...PAGES, `${results}&csv=plain`]) expect(await read(path, ci)).not.toContain(SECRET);
    expect((await get(`${results}&csv=with-text`, ci)).status).toBe(403);
    expect(await read(results, admin)).toContain(SECRET);
    expect(await read(`${results}&csv=with-text`, admin)).toContain(SECRET);
    expect(await read(`${results}&csv=plain`, admin)).not.toContain(SECRET);
  });

  test('failed cases are filtered, even by a category with invisible characters, and paged without loss', async () => {
    const cookie = await signIn(tokens.ci);
    const csv = async (query) => {
      const text = await (await get(`${results}&csv=plain&${new URLSearchParams(query)}`, cookie)).text();
      return parse(text, { bom: true, columns: true });
    };
    const all = await csv({});
    expect(all).toHaveLength(80);
    expect(await csv({ segment: 'fr:fr-FR', search: 'MALICIOUS-1' })).toHaveLength(11);
    expect(await csv({ category: all[0].category })).toEqual([all[0]]);

    const first = await (await get(results, cookie)).text();
    const second = await (await get(`${results}&${/cursor=[\d.]+/.exec(first)}`, cookie)).text();
    const ids = (first + second).match(/(?<=data-column="case_id"[^>]*>)[^<]+/g);
    expect(ids.slice(1)).toEqual(all.slice(1).map(({ case_id }) => case_id));
  });

  test.each([
    ['/projects/guard/releases/unknown', 404, 'There is no release unknown'],
    [`${release}/report?gate=%3Cb%3E`, 404, 'has no gate &lt;b&gt;; it has safety'],
    [`${results}&cursor=x`, 400, 'The cursor in the address'],
    ['/projects/Guard', 400, 'The project in the address'],
  ])('%s names its fault', async (path, status, message) => {
    const response = await get(path, await signIn(tokens.ci));
    expect([response.status, await response.text()]).toEqual([status, expect.stringContaining(message)]);
  });
});

describe('release --wait', () => {
  async function submit(to, id, token, ...flags) {
    const out = scratch();
    const env = { LOCKGATE_URL: to.url, LOCKGATE_PROJECT: to.name, LOCKGATE_TOKEN: token };
    const args = ['release', id, '--digest', candidateOf(id).digest, '--version', id, '--wait', '--out', out];
    const { exit } = await lockgate([...args, ...flags], { env: { ...env, GITHUB_STEP_SUMMARY: join(out, 'step') } });
    return { exit, out, file: (name) => readFileSync(join(out, name), 'utf8') };
  }

  test("writes the reports, and adds the summary to the job's", async () => {
    const { exit, file } = await submit(project, ID, tokens.ci);
    expect(exit).toBe(1);
    expect(file('step').trim()).toBe(file('summary.md').trim());
    expect(file('summary.md')).toContain(deployment.url + release);
    expect(file('junit.xml')).toContain('tests="6" failures="4"');
    expect((await submit(project, ID, tokens.admin, '--with-text')).file('report.html')).toContain(SECRET);
  });

  test('a token that may only release still gets the state and its reasons', async () => {
    const token = { name: 'bare', sha256: sha256('lockgate_bare'), scopes: ['release'] };
    await project.trust(({ tokens }) => ({ tokens: [...tokens, token] }));
    const { exit, file } = await submit(project, ID, 'lockgate_bare');
    expect([exit, file('summary.md')]).toEqual([1, expect.stringContaining('recall is 25%')]);
    expect(file('junit.xml')).toContain('tests="2" failures="2"');
  });

  test('a waiver shows as one, a revocation fails what had passed, and no earlier yes is left behind', async () => {
    const thin = await deployment.project('thin');
    const required_unsupported_segments = [
      ['sw', 'sw-KE'],
      ['yo', 'yo-NG'],
    ];
    const files = corpusFiles(makeCases(), { required_unsupported_segments });
    await thin.publish({ gates: [safetyGate(await serveClassifier(), { files })] });
    await thin.release('v1');
    await thin.run('waive', 'v1', '--segment', 'yo:yo-NG', '--reason', 'No users there yet', '--wait');

    const waived = await submit(thin, 'v1', thin.identity.tokens.ci);
    expect(waived.file('junit.xml')).toContain('failures="0" errors="0" skipped="1"');
    expect(waived.file('summary.md')).toMatch(/Approved.*Exception.*No users there yet/s);
    expect(textOf(waived.file('report.html'))).toMatch(/Approved.*Waived yo:yo-NG.*Waiver for yo:yo-NG/);

    for (const name of ['report.html', 'summary.md', 'junit.xml']) {
      expect(waived.file(name)).toMatch(/Taken on trust:.* local mode/);
    }
    await thin.client.call('promote', { id: 'v1', body: { digest: candidateOf('v1').digest } });
    const cookie = await vi.waitUntil(() => signIn(thin.identity.tokens.ci).catch(() => false), 20_000);
    expect(await read('/projects/thin', cookie)).toMatch(/Approved In production since .*Taken on trust/);

    await thin.trust(() => ({ revocations: [{ kind: 'release', id: 'v1', reason: 'recalled' }] }));
    const revoked = await submit(thin, 'v1', thin.identity.tokens.ci);
    expect(revoked.file('junit.xml')).toContain('<failure type="revoked"');
    expect(textOf(revoked.file('report.html'))).toMatch(/Revoked This release may not be promoted.*recalled/);

    expect(await read('/projects/thin/releases/v1/report?gate=safety', cookie)).toMatch(/state now is ✕ Revoked/);

    await thin.run('release', 'v2', '--digest', 'none', '--version', 'v1', '--out', waived.out);
    expect(existsSync(join(waived.out, 'junit.xml'))).toBe(false);
  });
});
