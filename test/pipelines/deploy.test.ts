import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { Validator } from '@seriousme/openapi-schema-validator';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { ROUTES } from '../../schemas/api.ts';
import { startWorkers } from '../../src/cli/local/workers.ts';
import { firstTrust, newIdentity, newKey, publicPem, setupOf } from '../../src/cli/project/identity.ts';
import { Client } from '../../src/client/client.ts';
import { lockgate, scratch } from '../support/cli.ts';
import { corpusFiles } from '../support/corpus.ts';
import { candidateOf, deploy, safetyGate } from '../support/deployment.ts';
import { serveClassifier } from '../support/servers.ts';
import { eventually, projectWith, WHSEC } from './support.ts';

const classifier = await serveClassifier();
const bundles = new URL('../../dist/', import.meta.url);
const node = (args, options) => promisify(execFile)(process.execPath, args, options);

describe('doctor', () => {
  async function faults(setup, suite = {}) {
    const deployment = await deploy(setup);
    onTestFinished(deployment.stop);
    const project = await projectWith(deployment, classifier, suite);
    await eventually(async () => expect((await project.client.call('listProjects', {})).projects).toHaveLength(1));
    await deployment.tick().catch(() => {});
    const { exit, stdout } = await project.run('doctor', '--json');
    const found = JSON.parse(stdout).checks.filter(({ ok }) => !ok);
    expect(exit).toBe(found.length > 0 ? 1 : 0);
    return found.map(({ name, detail }) => `${name}: ${detail}`);
  }
  const changing = (worker, change) => (options) => {
    change(options.workers[worker]);
    return options;
  };
  const webhooks = [{ name: 'ci', kind: 'standard', secret: 'WEBHOOK_CI' }];

  test('finds nothing wrong with a whole deployment', async () => {
    expect(await faults({ secrets: { WEBHOOK_CI: WHSEC } }, { webhooks })).toEqual([]);
  });

  test('names a wrong key, a malformed secret and a missing verifier', async () => {
    expect(
      await faults({ evaluatorKey: newKey(), secrets: { WEBHOOK_CI: 'hunter2' }, verifier: undefined }, { webhooks }),
    ).toEqual([
      expect.stringMatching(/^evaluator key: .* set EVALUATOR_KEY/),
      expect.stringMatching(/^webhook secrets: the secret WEBHOOK_CI must be "whsec_"/),
      expect.stringMatching(/^verifier: it has never called/),
    ]);
  });

  test.each([
    [{ VERIFIER_KEY: '' }, 'it lacks VERIFIER_KEY'],
    [{ VERIFIER_KEY: newKey() }, 'set VERIFIER_KEY'],
    [{ ROOT_PUBLIC_KEY: publicPem(newKey()) }, "its ROOT_PUBLIC_KEY is not the API Worker's"],
  ])('names what is wrong with the verifier (%#)', async (bindings, fault) => {
    const adapt = changing(1, (worker) => Object.assign(worker.bindings, bindings));
    expect(await faults({ adapt })).toEqual([expect.stringContaining(fault)]);
  });

  test('names a cron trigger that has never fired, and a missing suite', async () => {
    const identity = newIdentity();
    const { url, stop } = await startWorkers({ ...setupOf(identity), bundles });
    onTestFinished(stop);
    const client = new Client({ url, project: 'a', token: identity.tokens.ci });
    await client.call('putTrust', { body: firstTrust('a', identity).envelope });
    const { checks } = await client.call('checkUp', {});
    expect(checks.filter(({ ok }) => !ok).map(({ name }) => name)).toEqual(['suite', 'cron', 'verifier']);
  });

  test('a half-configured API Worker refuses every request, and says what it lacks', async () => {
    const adapt = changing(0, (worker) => Object.assign(worker, { r2Buckets: {} }));
    const { url, stop } = await startWorkers({
      root: publicPem(newIdentity().keys.root),
      evaluatorKey: '',
      adapt,
      bundles,
    });
    onTestFinished(stop);
    expect((await fetch(`${url}/v1/projects/a/releases/b/gate`)).status).toBe(503);
    const doctor = await lockgate(['doctor', '--url', url, '--project', 'a'], { env: { LOCKGATE_TOKEN: 'any' } });
    expect(doctor).toMatchObject({ exit: 1, stdout: expect.stringMatching(/FAULT .* lacks EVIDENCE, EVALUATOR_KEY/) });
  });
});

describe('the installed package', async () => {
  const folder = scratch();
  const installed = join(folder, 'node_modules/lockgate');
  mkdirSync(installed, { recursive: true });
  for (const name of ['dist', 'wrangler.toml', 'package.json'])
    cpSync(name, join(installed, name), { recursive: true });
  for (const name of ['zod', 'miniflare', 'fs-native-extensions'])
    symlinkSync(resolve('node_modules', name), join(folder, 'node_modules', name), 'junction');
  const run = async (...args) => (await node([join(installed, 'dist/cli.js'), ...args], { cwd: folder })).stdout;
  await run('init', 'guard');

  test.each([
    ['', 'env.EVIDENCE', 'api.js'],
    ['verifier', 'env.API', 'verifier.js'],
  ])('init writes a configuration that wrangler can deploy (--env=%s)', async (name, binding, bundle) => {
    const args = ['deploy', '--dry-run', '-c', 'wrangler.lockgate.toml', `--env=${name}`, '--outdir', `out-${name}`];
    const env = {
      ...process.env,
      WRANGLER_SEND_METRICS: 'false',
      WRANGLER_HIDE_BANNER: 'true',
      XDG_CONFIG_HOME: folder,
    };
    const { stdout } = await node([resolve('node_modules/wrangler/bin/wrangler.js'), ...args], { cwd: folder, env });
    expect(stdout).toContain(binding);
    expect(stdout.includes('env.EVIDENCE')).toBe(name === '');
    expect(readFileSync(join(folder, `out-${name}`, bundle), 'utf8')).toBe(
      readFileSync(join(installed, 'dist', bundle), 'utf8'),
    );
  });

  test('each Worker gets its own secrets and no others', async () => {
    const secret = await run('secret', 'WEBHOOK_CI');
    expect(await run('secret', 'WEBHOOK_CI')).toBe(secret);
    const [api, verifier] = [
      JSON.parse(await run('worker-secrets')),
      JSON.parse(await run('worker-secrets', '--verifier')),
    ];
    expect(api).toEqual({
      ROOT_PUBLIC_KEY: verifier.ROOT_PUBLIC_KEY,
      EVALUATOR_KEY: expect.any(String),
      WEBHOOK_CI: secret.trim(),
    });
    expect(Object.keys(verifier)).toEqual(['ROOT_PUBLIC_KEY', 'VERIFIER_KEY', 'VERIFIER_TOKEN']);
  });

  test('its typed client starts a release in `lockgate dev` and reads the gate', async () => {
    const secret = (await run('secret', 'WEBHOOK_CI')).trim();
    const { corpus, policy } = corpusFiles();
    const { files: _, ...gate } = safetyGate(classifier, {
      corpus: 'cases.json',
      policy: 'policy.json',
      untested: { mixed: 'none' },
    });
    const suite = {
      project: 'guard',
      gates: [gate],
      webhooks: [{ name: 'ci', kind: 'standard', secret: 'WEBHOOK_CI' }],
    };
    const script = `
      import { announce, Client, type GateAnswer } from 'lockgate';
      declare const process: { argv: string[] };
      const [url = '', token, secret = ''] = process.argv.slice(2);
      const client = new Client({ url, project: 'guard', token });
      await announce(client, { source: 'ci', secret }, 'r1', ${JSON.stringify(candidateOf('r1'))});
      while ((await client.call('getRelease', { id: 'r1', query: { wait: 1000 } })).state === 'pending');
      const { state }: GateAnswer = await client.gate('r1');
      console.log(state);
      // @ts-expect-error A candidate needs a version.
      () => client.call('submit', { id: 'r2', body: { digest: '' } });`;
    const files = {
      'cases.json': corpus,
      'policy.json': policy,
      'lockgate.yaml': JSON.stringify(suite),
      'use.mts': script,
    };
    for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
    const tsc = [
      resolve('node_modules/typescript/bin/tsc'),
      '--strict',
      '--module',
      'nodenext',
      '--target',
      'es2022',
      'use.mts',
    ];
    await node(tsc, { cwd: folder }).catch(({ stdout }) => expect.unreachable(stdout));

    const dev = lockgate(['dev', '--port', '0', '--json'], { cwd: folder });
    onTestFinished(() => dev.child.kill('SIGINT') && dev);
    const { url } = await eventually(() => JSON.parse(dev.text.stdout));
    await run('publish');
    const token = readFileSync(join(folder, '.lockgate/ci.token'), 'utf8').trim();
    expect((await node(['use.mjs', url, token, secret], { cwd: folder })).stdout).toBe('approved\n');
    expect(await lockgate(['doctor'], { cwd: folder })).toMatchObject({ exit: 0 });
  });
});

describe('the OpenAPI document', async () => {
  const deployment = await deploy();
  afterAll(deployment.stop);
  const document = await (await fetch(`${deployment.url}/v1/openapi.json`)).json();

  test('is valid OpenAPI 3.1', async () => {
    const validator = new Validator();
    expect(await validator.validate(document)).toEqual({ valid: true });
    expect(validator.version).toBe('3.1');
  });

  test('has every route, with its parameters and scopes', () => {
    for (const [name, { path, method }] of Object.entries(ROUTES)) {
      const { operationId, parameters = [] } = document.paths[path][method.toLowerCase()];
      const inPath = parameters.filter((each) => each.in === 'path').map((each) => `{${each.name}}`);
      expect([operationId, inPath.sort()]).toEqual([name, (path.match(/\{\w+\}/g) ?? []).sort()]);
    }
    const gate = document.paths[ROUTES.gate.path].get;
    expect([gate.security, Object.keys(gate.responses)]).toEqual([[{ token: ['gate'] }], ['200', '409', 'default']]);
  });
});
