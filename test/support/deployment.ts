// Both Workers in real workerd, and projects in them that a test drives through the API.

import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { stringify } from 'yaml';
import { startWorkers } from '../../src/cli/local/workers.ts';
import { Home } from '../../src/cli/project/home.ts';
import { newIdentity, setupOf } from '../../src/cli/project/identity.ts';
import { writeIdentity } from '../../src/cli/project/init.ts';
import { changeTrust, trustInForce } from '../../src/cli/project/trust-file.ts';
import { follow } from '../../src/cli/releases/follow.ts';
import { issueSuite } from '../../src/cli/suite/issue.ts';
import { Uploads } from '../../src/cli/uploads.ts';
import { sha256 } from '../../src/evidence/digest.ts';
import { lockgate, scratch } from './cli.ts';
import { corpusFiles } from './corpus.ts';

/** A version can name one digest only, so by default each has its own. */
export const candidateOf = (name, version = name) => ({ digest: `sha256:${sha256(name)}`, version });

/** `setup` overrides what `startWorkers` is given. Call `stop` when done. */
export async function deploy({ tick = true, ...setup } = {}, shared = newIdentity()) {
  const workers = await startWorkers({ ...setupOf(shared), bundles: pathToFileURL(`${resolve('dist')}/`), ...setup });
  if (tick) await workers.tick();
  let projects = 0;
  const project = (name = `project-${++projects}`) => makeProject(workers.url, name, shared);
  return { ...workers, identity: shared, project };
}

/** A project with a folder as `init` leaves it, and with its own keys but for the deployment's. */
async function makeProject(url, name, shared) {
  const identity = newIdentity();
  for (const role of ['root', 'evaluator', 'verifier']) identity.keys[role] = shared.keys[role];
  identity.tokens.verifier = shared.tokens.verifier;
  const home = new Home(join(scratch(), 'lockgate.yaml'), name, url);
  await writeIdentity(home, identity);
  const client = await home.client();
  await trustInForce(home, client);

  const decided = (id) => follow(client, id, { quiet: true, timeoutMs: 100_000 });
  const project = {
    name,
    url,
    home,
    client,
    identity,
    decided,
    trust: (change) => changeTrust(home, change),

    /** Writes a file into the project's folder. */
    write: (file, content) => writeFileSync(join(home.folder, file), content),
    writeSuite: (suite) => project.write('lockgate.yaml', stringify({ project: name, url, ...suite })),
    /** Runs the built command in that folder. */
    run: (...args) => lockgate(args, { cwd: home.folder, env: { LOCKGATE_URL: url, LOCKGATE_PROJECT: name } }),

    /** Signs a suite whose gates' `files` hold texts or bytes in place of digests. */
    async publish({ gates, ...rest }, lifetime?) {
      const uploads = new Uploads();
      const stored = (files) => Object.entries(files).map(([key, body]) => [key, uploads.addBytes(Buffer.from(body))]);
      const settings = gates.map((gate) => ({ ...gate, files: Object.fromEntries(stored(gate.files)) }));
      await uploads.sendTo(client);
      return issueSuite(client, { ...rest, gates: settings }, await home.key('policy'), lifetime);
    },

    async release(id, candidate = candidateOf(id)) {
      await client.call('submit', { id, body: candidate });
      return decided(id);
    },

    async retry(id) {
      await client.call('retry', { id });
      return decided(id);
    },

    /** Asks as a promotion system does. */
    async gate(id, query = '') {
      const headers = { authorization: `Bearer ${identity.tokens.gate}` };
      const response = await fetch(`${url}/v1/projects/${name}/releases/${id}/gate${query}`, { headers });
      return { ...(await response.json()), status: response.status, headers: response.headers };
    },
  };
  return project;
}

/** A multilingual gate for `publish`, which a classifier that answers `rightVerdict` passes. */
export function safetyGate({ url }, changes = {}) {
  const endpoints = { candidate: { url, path: 'production' } };
  return { name: 'safety', kind: 'multilingual', files: corpusFiles(), endpoints, ...changes };
}
