import { createHmac } from 'node:crypto';
import fc from 'fast-check';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { sha256 } from '../../src/evidence/digest.ts';
import { RECORD, TRUST } from '../../src/evidence/formats.ts';
import { peek } from '../../src/evidence/signed.ts';
import { authenticate } from '../../src/webhooks/signatures.ts';
import { candidateOf, deploy, safetyGate } from '../support/deployment.ts';
import { serveClassifier } from '../support/servers.ts';
import { deliver, eventually, fromGitHub, logOf, PLAIN, projectWith, standardHeaders, WHSEC } from './support.ts';

describe('published vectors', () => {
  const arrival = (body, headers) => ({ bytes: Buffer.from(body), headers });

  test('GitHub', () => {
    const signature = 'sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17';
    const check = (body) => () =>
      authenticate(
        { kind: 'github' },
        "It's a Secret to Everybody",
        arrival(body, { 'x-hub-signature-256': signature }),
      );
    expect(check('Hello, World!')).not.toThrow();
    expect(check('Hello, World!\n')).toThrow('does not match');
  });

  test('Standard Webhooks, which is good for five minutes', () => {
    const headers = {
      'webhook-id': 'msg_p5jXN8AQM9LWM0D4loKWxJek',
      'webhook-timestamp': '1614265330',
      'webhook-signature': 'v1,another v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=',
    };
    const checkAt = (seconds) => {
      vi.setSystemTime(seconds * 1000);
      try {
        const secret = 'whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw';
        return authenticate({ kind: 'standard' }, secret, arrival('{"test": 2432232314}', headers));
      } finally {
        vi.useRealTimers();
      }
    };
    expect(checkAt(1614265330 + 300)).toBe('msg_p5jXN8AQM9LWM0D4loKWxJek');
    expect(() => checkAt(1614265330 + 301)).toThrow('too old');
  });

  test('a signature holds for its own bytes, UTF-8 or not, and for no others', () => {
    const property = fc.property(fc.uint8Array({ minLength: 1 }), fc.nat(), (bytes, bit) => {
      const signature = `sha256=${createHmac('sha256', WHSEC).update(bytes).digest('hex')}`;
      const headers = { ...standardHeaders(bytes), 'x-hub-signature-256': signature };
      const altered = bytes.with((bit >> 3) % bytes.length, bytes[(bit >> 3) % bytes.length] ^ (1 << (bit % 8)));
      for (const kind of ['standard', 'github', 'gitlab']) {
        authenticate({ kind }, WHSEC, { bytes, headers });
        expect(() => authenticate({ kind }, WHSEC, { bytes: altered, headers })).toThrow();
      }
    });
    fc.assert(property, { seed: 7 });
  });
});

describe('in the Worker', async () => {
  const OTHER = `whsec_${Buffer.alloc(32, 8).toString('base64')}`;
  const repository = 'acme/guard';
  const SOURCES = [
    { name: 'ci', kind: 'standard', secret: 'WEBHOOK_CI' },
    { name: 'github', kind: 'github', secret: 'WEBHOOK_GITHUB', repository },
    {
      ...{ name: 'deployments', kind: 'github', secret: 'WEBHOOK_DEPLOYMENTS', repository },
      ...{ event: 'deployment', environment: 'production' },
    },
    {
      ...{ name: 'assets', kind: 'github', secret: 'WEBHOOK_ASSETS', repository },
      release: 'models/{{$.release.tag_name}}',
      digest: "{{$.release.assets[?@.name=='model.bin'].digest}}",
      version: { from: '{{$.release.tag_name}}', match: '^v(.+)$' },
    },
    { name: 'gitlab', kind: 'gitlab', secret: 'WEBHOOK_GITLAB', repository },
    { name: 'old-gitlab', kind: 'gitlab', secret: 'WEBHOOK_OLD_GITLAB', repository },
    { name: 'mlflow', kind: 'mlflow', secret: 'WEBHOOK_MLFLOW', repository: 'guard' },
    { name: 'hub', kind: 'huggingface', secret: 'WEBHOOK_HUB', repository },
    { name: 'unset', kind: 'standard', secret: 'WEBHOOK_UNSET' },
  ];
  const secrets = {
    ...{ WEBHOOK_CI: WHSEC, WEBHOOK_GITLAB: OTHER, WEBHOOK_OLD_GITLAB: 'token', WEBHOOK_HUB: 'hub-secret' },
    ...{ WEBHOOK_GITHUB: PLAIN, WEBHOOK_DEPLOYMENTS: PLAIN, WEBHOOK_ASSETS: `${PLAIN}\n`, WEBHOOK_MLFLOW: PLAIN },
  };
  const logged = [];
  const deployment = await deploy({ secrets, onLog: (line) => logged.push(line) });
  const classifier = await serveClassifier();
  const project = await projectWith(deployment, classifier, { webhooks: SOURCES });
  afterAll(() => deployment.stop());

  const ours = (release, data = {}) =>
    JSON.stringify({ type: 'release.submitted', data: { release, ...candidateOf(release), ...data } });
  const send = (body, options?, to = project) => deliver(to, 'ci', body, standardHeaders(body, options));
  const candidate = async (id) => (await project.client.call('getRelease', { id })).candidate;
  const published = (tag_name, body, full_name = 'Acme/Guard') => ({
    ...{ action: 'published', repository: { full_name } },
    release: { tag_name, body },
  });

  test('our own event starts a release once, however it is repeated', async () => {
    const body = ours('models/v1.2+rc1');
    const answers = await Promise.all([1, 2, 3].map(() => send(body, { id: 'msg_1' })));
    expect(answers.map(({ fate }) => fate).sort()).toEqual(['duplicate', 'duplicate', 'started']);
    expect((await project.decided('models/v1.2+rc1')).state).toBe('approved');
    expect(await send(body)).toMatchObject({ status: 200, fate: 'duplicate' });
    expect(await send(`${body} `)).toMatchObject({ status: 200, fate: 'duplicate' });
    expect(await send(ours('same-id'), { id: 'msg_1' })).toMatchObject({ fate: 'duplicate' });
    expect(await logOf(project, 'release')).toHaveLength(1);
    const rebound = await send(ours('models/v1.2+rc1', { version: 'v2' }));
    expect(rebound).toMatchObject({
      status: 409,
      fate: 'refused',
      detail: expect.stringContaining('another candidate'),
    });
  });

  test('a replay starts nothing even when the mapping has changed', async () => {
    const own = await projectWith(deployment, classifier, { webhooks: [SOURCES[1]] });
    const event = published('v1', `Digest: ${candidateOf('x').digest}`);
    expect((await fromGitHub(own, 'github', 'release', event)).fate).toBe('started');
    const webhooks = [{ ...SOURCES[1], release: 'again-{{$.release.tag_name}}' }];
    await own.publish({ gates: [safetyGate(classifier)], webhooks });
    expect((await fromGitHub(own, 'github', 'release', event)).fate).toBe('duplicate');
  });

  test('what is not signed by the source starts nothing', async () => {
    const body = ours('forged');
    const attempts = [
      deliver(project, 'ci', body, {}),
      send(body, { secret: OTHER }),
      send(body, { at: new Date(Date.now() - 400_000) }),
      deliver(project, 'ci', `${body} `, standardHeaders(body)),
      deliver(project, 'github', body, { 'x-hub-signature-256': 'sha256=00' }),
      deliver(project, 'gitlab', body, { 'x-gitlab-token': OTHER }),
      deliver(project, 'hub', body, { 'x-webhook-secret': 'hub' }),
      deliver(project, 'mlflow', body, {}),
      deliver(project, 'nobody', body, standardHeaders(body)),
      send(body, {}, { ...project, name: 'no-such-project' }),
    ];
    expect((await Promise.all(attempts)).map(({ status }) => status)).toEqual(attempts.map(() => 401));
    expect((await project.gate('forged')).status).toBe(404);
    const { deliveries } = await project.client.call('listWebhooks', { query: { limit: 100 } });
    expect(deliveries.filter(({ event, source }) => event === 'unsigned' && source === 'ci')).toHaveLength(1);
  });

  test('refusals name their cause', async () => {
    const cases = [
      [ours('a', { project: 'another' }), 403, 'is from another'],
      [
        ours('a', { digest: undefined, version: '' }),
        400,
        /no digest \(nothing at {{\$.data.digest}}\); .* no version/,
      ],
      [ours('a', { digest: 'latest' }), 400, "the event's digest"],
      [ours('a', { version: 1.1 }), 400, 'neither text nor a whole number'],
      [ours('a b'), 400, 'release ID'],
      ['{"type":"release.submitted","type":"x"}', 400, 'repeated'],
      ['[]', 400, 'not a standard event'],
      [ours('a', { padding: 'x'.repeat(2 ** 20) }), 413, '1024 KiB'],
    ];
    for (const [body, status, detail] of cases) {
      expect(await send(body)).toMatchObject({ status, detail: expect.stringMatching(detail) });
    }
    const unset = await deliver(project, 'unset', ours('a'), standardHeaders(ours('a')));
    expect(unset).toMatchObject({ status: 503, detail: 'the Worker secret WEBHOOK_UNSET is not set' });
    expect(await send('{"type":"build.finished"}')).toMatchObject({ status: 200, fate: 'ignored' });
  });

  test('GitHub: ping, releases, and other repositories', async () => {
    const hex = sha256('github');
    const ping = await fromGitHub(project, 'github', 'ping', { zen: 'Hm.', hook_id: 1 });
    expect(ping).toMatchObject({ status: 200, fate: 'ignored', message: 'the secret is right' });
    const event = published('v2.0', `Faster.\r\n\r\n- **Digest:** \`sha256:${hex.toUpperCase()}\`\r\n`);
    expect((await fromGitHub(project, 'github', 'release', { ...event, action: 'created' })).fate).toBe('ignored');
    expect((await fromGitHub(project, 'github', 'deployment', event)).fate).toBe('ignored');
    const form = new URLSearchParams({ payload: JSON.stringify(event) }).toString();
    expect(await fromGitHub(project, 'github', 'release', form)).toMatchObject({ fate: 'started', release: 'v2.0' });
    expect(await candidate('v2.0')).toEqual({ digest: `sha256:${hex}`, version: 'v2.0' });

    const refused = async (payload) => await fromGitHub(project, 'github', 'release', payload);
    expect((await refused(published('v3', `Digest: ${hex}`, 'mallory/guard'))).status).toBe(403);
    expect((await refused({ ...published('v3', `Digest: ${hex}`), repository: undefined })).status).toBe(403);
    expect((await refused(published('v3', null))).detail).toContain('gives no digest');
    expect((await refused(published('v3', `Digest: ${hex}\ndigest: ${sha256('b')}`))).detail).toContain('2 different');
  });

  test("GitHub: deployments, and a mapping of one's own", async () => {
    const { digest } = candidateOf('deployed');
    const created = (environment) => ({
      ...{ action: 'created', repository: { full_name: repository } },
      deployment: { environment, ref: 'v4', payload: { digest, version: 4 } },
    });
    expect((await fromGitHub(project, 'deployments', 'deployment', created('staging'))).fate).toBe('ignored');
    expect((await fromGitHub(project, 'deployments', 'deployment', created('production'))).fate).toBe('started');
    expect(await candidate('v4')).toEqual({ digest, version: '4' });

    const event = published('v5.1', '');
    event.release.assets = [
      { name: 'notes.txt', digest },
      { name: 'model.bin', ...candidateOf('asset') },
    ];
    await fromGitHub(project, 'assets', 'release', event);
    expect(await candidate('models/v5.1')).toEqual(candidateOf('asset', '5.1'));
  });

  test('GitLab: both schemes, and a 200 for what cannot be mapped', async () => {
    const event = (tag, description = `digest: ${sha256(tag)}`) =>
      JSON.stringify({
        object_kind: 'release',
        action: 'create',
        tag,
        description,
        project: { path_with_namespace: repository },
      });
    const signed = (body) => deliver(project, 'gitlab', body, standardHeaders(body, { secret: OTHER }));
    expect((await signed(event('gl-1'))).fate).toBe('started');
    expect((await deliver(project, 'old-gitlab', event('gl-2'), { 'x-gitlab-token': 'token' })).fate).toBe('started');
    expect(await candidate('gl-2')).toEqual(candidateOf('gl-2', 'gl-2'));
    expect(await signed(event('gl-3', ''))).toMatchObject({ status: 200, fate: 'refused' });
  });

  test('MLflow: a digest tag, or else the hash of the reference, which record and decision state', async () => {
    const created = (data) => {
      const [body, id, at] = [
        JSON.stringify({ entity: 'model_version', action: 'created', data }),
        crypto.randomUUID(),
        Math.floor(Date.now() / 1000),
      ];
      const signature = `v1,${createHmac('sha256', PLAIN).update(`${id}.${at}.${body}`).digest('base64')}`;
      return deliver(project, 'mlflow', body, {
        'x-mlflow-delivery-id': id,
        'x-mlflow-timestamp': at,
        'x-mlflow-signature': signature,
      });
    };
    expect((await created({ name: 'example_model', version: '1' })).fate).toBe('ignored');
    await created({ name: 'guard', version: '6', tags: { digest: sha256('tagged') } });
    expect(await candidate('guard/6')).toEqual(candidateOf('tagged', '6'));

    await created({ name: 'guard', version: '7', tags: {} });
    const { state, gates } = await project.decided('guard/7');
    expect(state).toBe('approved');
    const record = peek(RECORD, await (await project.client.call('getObject', { digest: gates[0].record })).json());
    expect(record.candidate).toEqual({ ...candidateOf('models:/guard/7', '7'), reference: 'models:/guard/7' });
    const decision = await project.client.call('getDecision', { id: 'guard/7' });
    expect(decision.taken_on_trust).toContain(
      'its digest is the hash of the reference models:/guard/7, not of its weights',
    );
    const body = { ...candidateOf('weights'), reference: 'models:/guard/8' };
    await expect(project.client.call('submit', { id: 'lie', body })).rejects.toThrow('not the SHA-256');
  });

  test('Hugging Face: every new tag, at its own commit', async () => {
    const push = (updatedRefs, type = 'model') => {
      const event = { action: 'update', scope: 'repo.content' };
      const body = JSON.stringify({ event, repo: { type, name: repository, headSha: 'head' }, updatedRefs });
      return deliver(project, 'hub', body, { 'x-webhook-secret': 'hub-secret' });
    };
    const tag = (name, newSha) => ({ ref: `refs/tags/${name}`, oldSha: null, newSha });
    const { deliveries } = await push([
      { ref: 'refs/heads/main', newSha: 'head' },
      tag('hf-1', 'c1'),
      tag('hf-2', 'c2'),
    ]);
    expect(deliveries.map(({ fate, release }) => `${release} ${fate}`)).toEqual(['hf-1 started', 'hf-2 started']);
    expect((await candidate('hf-2')).reference).toBe('hf://acme/guard@c2');
    expect((await push([tag('hf-1', 'c1')])).fate).toBe('duplicate');
    expect((await push([tag('hf-1', 'moved')])).status).toBe(409);
    expect((await push([tag('hf-1', null), { ref: 'refs/pr/1', newSha: 'c3' }])).fate).toBe('ignored');
    expect((await push([tag('hf-3', 'c3')], 'dataset')).status).toBe(403);
  });

  test('a release that cannot start yet is queued, and starts when it can', async () => {
    const own = await projectWith(deployment, classifier, { webhooks: [SOURCES[0]] });
    const { keys } = peek(TRUST, await own.client.call('getTrust', {}));
    await own.trust(() => ({ keys: keys.filter(({ role }) => role !== 'evaluator') }));
    expect(await send(ours('later'), {}, own)).toMatchObject({ status: 200, fate: 'queued' });
    await own.trust(() => ({ keys }));
    await eventually(async () => expect((await own.gate('later')).state).toBe('approved'));
    expect((await own.run('webhooks')).stdout).toMatch(/ci +release.submitted +later +started/);
  });

  test('a suite may use only secrets that the root key grants, and only mappings that can work', async () => {
    const own = await projectWith(deployment, classifier, { webhooks: [SOURCES[0]] });
    const publish = (...webhooks) => own.publish({ gates: [safetyGate(classifier)], webhooks });
    await expect(publish(SOURCES[1])).rejects.toThrow('WEBHOOK_GITHUB, which the trust file does not grant');
    await expect(publish(SOURCES[0], { ...SOURCES[0], name: 'second' })).rejects.toThrow('its own secret');
    for (const version of ['$.data.tag', '{$.data.tag}', '{{$.data.tag}']) {
      await expect(publish({ ...SOURCES[0], version })).rejects.toThrow('double braces');
    }
    await expect(publish({ ...SOURCES[0], version: { '{ $.data.tag }': null } })).rejects.toThrow('quoted text');
    await expect(publish({ ...SOURCES[1], repository: 'https://github.com/a/b' })).rejects.toThrow('not a URL');
    await expect(publish({ ...SOURCES[0], digest: '{{data[}}' })).rejects.toThrow('the digest of the source ci');
    await expect(publish({ ...SOURCES[0], version: { from: 'a', match: '(' } })).rejects.toThrow('the version of');
    await own.trust(() => ({ credentials: [] }));
    expect((await send(ours('withdrawn'), {}, own)).detail).toContain('does not grant');
  });

  test("the Workers' logs are JSON with request and run IDs, and hold no prompt or secret", () => {
    const lines = logged.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line));
    expect(lines).toContainEqual(
      expect.objectContaining({ event: 'delivery', request: expect.any(String), fate: 'started' }),
    );
    expect(lines).toContainEqual(expect.objectContaining({ event: 'run_finished', run: expect.any(String) }));
    for (const text of [WHSEC, PLAIN, 'hub-secret', 'lockgate_', classifier.prompts[0]]) {
      expect(logged.join('\n')).not.toContain(text);
    }
  });
});
