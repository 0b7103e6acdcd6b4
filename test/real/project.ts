// A Lockgate project, driven as the docs say: through the built command and the HTTP API alone.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { freePort, run, serve } from './processes.ts';

const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));
const PROJECT = 'real';
const EXPECTED = { approved: { exit: 0, http: 200 }, failed: { exit: 1, http: 409 } };

/** Makes a project with these gates in `folder`, starts both Workers and publishes the suite. */
export async function startProject(folder, gates) {
  // The user's own settings must not lead the command to a real deployment.
  const settings = Object.keys(process.env).filter((name) => name.startsWith('LOCKGATE_'));
  const env = {
    ...Object.fromEntries(settings.map((name) => [name, undefined])),
    XDG_CACHE_HOME: join(folder, 'cache'),
  };
  const lockgate = (args, exit = 0) => run(process.execPath, [CLI, ...args], { cwd: folder, env, exit });
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;

  await lockgate(['init', PROJECT]);
  writeFileSync(join(folder, 'lockgate.yaml'), stringify({ project: PROJECT, url, gates }));
  await serve(process.execPath, [CLI, 'dev', '--port', `${port}`], { cwd: folder, env, ready: `${url}/v1/health` });
  await lockgate(['publish']);

  function get(path, token) {
    const authorization = `Bearer ${readFileSync(join(folder, `.lockgate/${token}.token`), 'utf8').trim()}`;
    return fetch(`${url}/v1/projects/${PROJECT}/${path}`, { headers: { authorization } });
  }

  async function read(path) {
    const response = await get(path, 'admin');
    assert.equal(response.status, 200, `GET ${path} answered ${response.status}`);
    return response.json();
  }

  async function resultOf(id, { name, record }) {
    const { payload } = await read(`objects/${record}`);
    const { predicate } = JSON.parse(Buffer.from(payload, 'base64').toString());
    return { gate: name, record: predicate, ...(await read(`releases/${id}/report?gate=${name}`)) };
  }

  async function digestOf({ files }) {
    return (await lockgate(['digest', ...files])).stdout.trim();
  }

  /**
   * Releases a candidate under its version's name, and demands that the command, the gate route and an exported bundle
   * all give `state`. Returns each gate's report, with its record.
   */
  async function release(candidate, state) {
    const { exit, http } = EXPECTED[state];
    const { version: id } = candidate;
    const digest = await digestOf(candidate);
    await lockgate(['release', id, '--version', id, '--digest', digest, '--wait', '--timeout', '1h'], exit);

    const answer = await get(`releases/${id}/gate?digest=${digest}`, 'gate');
    assert.deepEqual({ http: answer.status, state: (await answer.json()).state }, { http, state });

    const bundle = `bundle-${id}`;
    await lockgate(['export', id, '--out', bundle]);
    await lockgate(['verify', bundle, '--root', 'root.pub.pem', '--digest', digest, '--local'], exit);
    return Promise.all((await read(`releases/${id}`)).gates.map((gate) => resultOf(id, gate)));
  }

  return { lockgate, digestOf, release };
}

/** Demands a finding that is proven bad, so that an outage or an unreadable reply cannot pass for caught damage. */
export function assertProvenBad({ gate, status, findings }) {
  const shown = `${gate}: ${JSON.stringify(findings)}`;
  assert.equal(status, 'fail', shown);
  assert.ok(
    findings.some(({ certainty }) => certainty === 'proven_bad'),
    shown,
  );
}

export const percent = (rate) => `${(100 * rate).toFixed(1)}%`;
