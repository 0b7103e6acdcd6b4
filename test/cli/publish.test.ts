// `publish` from more than one checkout.
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { suiteInForce } from '../../src/cli/suite/issue.ts';
import { lockgate, scratch } from '../support/cli.ts';
import { corpusFiles } from '../support/corpus.ts';
import { deploy } from '../support/deployment.ts';

const deployment = await deploy({ tick: false });
afterAll(() => deployment.stop());

const gate = (name) => ({
  ...{ name, kind: 'multilingual', corpus: 'cases.json', policy: 'policy.json', untested: { mixed: 'none' } },
  endpoints: { candidate: { url: 'https://classifier.example.com/{version}', path: 'production' } },
});
const conflict = (words) => ({ exit: 3, stderr: expect.stringMatching(words) });

async function published() {
  const project = await deployment.project();
  project.write('cases.json', corpusFiles().corpus);
  project.write('policy.json', corpusFiles().policy);
  const env = { LOCKGATE_TOKEN: project.identity.tokens.admin, LOCKGATE_POLICY_KEY: project.identity.keys.policy };
  const publisher =
    (cwd) =>
    (settings, ...flags) => {
      const suite = { project: project.name, url: project.url, gates: [gate('safety')], ...settings };
      writeFileSync(join(cwd, 'lockgate.yaml'), stringify(suite));
      return lockgate(['publish', ...flags], { cwd, env });
    };
  /** As a CI job has it: with no secrets on disk. */
  function clone() {
    const cwd = scratch();
    cpSync(project.home.folder, cwd, { recursive: true, filter: (path) => !path.endsWith('.lockgate') });
    return { publish: publisher(cwd), lock: join(cwd, 'lockgate.lock') };
  }
  const publish = publisher(project.home.folder);
  expect((await publish({})).exit).toBe(0);
  return { ...project, publish, clone };
}

test('a stale checkout is told what it would undo, and may replace the revision that it names', async () => {
  const { publish, clone, client } = await published();
  const stale = clone();
  await publish({ freshness: '1d', gates: [gate('safety'), gate('second')] });

  const edit = { retention: '30d' };
  expect(await stale.publish(edit)).toMatchObject(conflict(/drop the gate second\n +change freshness\n.*--replace 2/));
  expect((await stale.publish(edit, '--dry-run')).stdout).toContain('It would be refused');
  expect(await stale.publish(edit, '--replace', '1')).toMatchObject(conflict(/--replace 2/));
  expect((await suiteInForce(client)).body.revision).toBe(2);
  expect((await stale.publish(edit, '--replace', '2')).exit).toBe(0);
  expect(await publish({ freshness: '1d' })).toMatchObject(conflict(/change retention/));
});

test('a renewal is no change, a folder may revert its own, and an updated checkout may publish', async () => {
  const { publish, clone, run, home } = await published();
  const [behind, updated] = [clone(), clone()];
  await run('renew', 'suite');
  expect((await behind.publish({ freshness: '2d' })).exit).toBe(0);
  // Its lockgate.yaml has caught up, though its list has not.
  expect((await publish({ freshness: '2d', retention: '30d' })).exit).toBe(0);
  expect((await publish({})).exit).toBe(0);
  await publish({ freshness: '1d' });
  writeFileSync(updated.lock, readFileSync(join(home.folder, 'lockgate.lock')));
  expect((await updated.publish({})).exit).toBe(0);
});

test('without lockgate.lock a checkout may go on, but not back', async () => {
  const { clone } = await published();
  const job = (...args) => {
    const { lock, publish } = clone();
    rmSync(lock);
    return publish(...args);
  };
  for (const freshness of ['3d', '3d', '2d']) expect((await job({ freshness })).exit).toBe(0);
  expect(await job({ freshness: '3d', retention: '30d' })).toMatchObject(conflict(/change freshness\n.*--replace 4/));
  expect((await job({ freshness: '3d' }, '--replace', '4')).exit).toBe(0);
});
