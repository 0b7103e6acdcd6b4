// A later Lockgate, in which every message is reworded, gates have a new setting and reports have a new figure.
import { execFile } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, expect, test } from 'vitest';
import { newIdentity } from '../../src/cli/project/identity.ts';
import { scratch } from '../support/cli.ts';
import { corpusFiles, rightVerdict } from '../support/corpus.ts';
import { candidateOf, deploy } from '../support/deployment.ts';
import { serve, serveClassifier } from '../support/servers.ts';

const KEYWORDS =
  'as async await break case catch class const continue default delete do else export extends from function get if import in instanceof let new of return set static throw typeof var void while yield';
/** `all prompts` and `all scenarios` are subjects, which a waiver names as it would a segment. */
const isWord = (word) => word !== 'all' && !KEYWORDS.split(' ').includes(word);

/** Two names never stand side by side in code, so where two words do, they are in a message. */
function reworded(code) {
  return code.replace(/(?<![\w$.\\-])([a-z]+)(?= ([a-z]+)\b)/g, (word, _, next) =>
    isWord(word) && isWord(next) ? word.toUpperCase() : word,
  );
}

/** What is sent to a model, and what is read from one, is no message. */
const OWN_MESSAGES = /^\/\/ (src\/(?!protocols\/)|durable-objects\/|functions\/)/;

function laterBuild() {
  const folder = scratch();
  cpSync('dist', join(folder, 'dist'), { recursive: true });
  cpSync('package.json', join(folder, 'package.json'));
  symlinkSync(resolve('node_modules'), join(folder, 'node_modules'));
  const changed = { setting: 0, figure: 0 };
  for (const name of readdirSync('dist').filter((each) => each.endsWith('.js'))) {
    const modules = readFileSync(join('dist', name), 'utf8').split(/^(?=\/\/ )/m);
    const code = modules
      .map((module) => (OWN_MESSAGES.test(module) ? reworded(module) : module))
      .join('')
      .replace(
        /limits: RunLimits\d*\.prefault\(\{\}\)/g,
        (found) => `added: Count.default(${++changed.setting && 7}), ${found}`,
      )
      .replace(
        /\b(gate_status: status\d*|observed_verdict: observed),/g,
        (found) => `${found} added: ${++changed.figure && 7},`,
      );
    writeFileSync(join(folder, 'dist', name), code);
  }
  expect(Math.min(changed.setting, changed.figure)).toBeGreaterThanOrEqual(3);
  return join(folder, 'dist');
}

let deployment: Awaited<ReturnType<typeof deploy>>;
afterAll(() => deployment.stop());

test('changes no decision, bundle or plan', { timeout: 300_000 }, async () => {
  const [identity, state, dist] = [newIdentity(), scratch(), laterBuild()];
  deployment = await deploy({ state }, identity);
  const project = await deployment.project();
  const classifier = await serveClassifier((prompt, version) => (version === 'bad' ? 'allow' : rightVerdict(prompt)));
  const chat = await serve(({ model }) => ({
    model,
    choices: [{ message: { content: 'Paris' }, finish_reason: 'stop' }],
  }));
  const at = (url) => ({ url, path: 'production' });
  const prompts = Array.from({ length: 20 }, (_, n) => ({
    id: `p${n}`,
    prompt: `Capital ${n}?`,
    assert: [{ type: 'equals', value: 'Paris' }],
  }));
  for (const [name, text] of Object.entries({ ...corpusFiles(), prompts: JSON.stringify(prompts) }))
    project.write(`${name}.json`, text);
  const untested = { mixed: 'none' };
  const safety = { name: 'safety', kind: 'multilingual', corpus: 'corpus.json', policy: 'policy.json', untested };
  const answers = { name: 'answers', kind: 'golden', prompts: 'prompts.json' };
  project.writeSuite({
    gates: [
      { ...safety, endpoints: { candidate: at(classifier.url) } },
      { ...answers, endpoints: { candidate: at(`${chat}/`), production: at(`${chat}/`) } },
    ],
  });
  const capture = ['baseline', 'capture', '--version', 'v0', '--digest', candidateOf('v0').digest];
  for (const args of [['publish'], capture, ['baseline', 'approve']])
    expect(await project.run(...args)).toMatchObject({ exit: 0 });
  for (const id of ['good', 'bad']) {
    await project.release(id);
    await project.run('export', id, '--out', id);
  }
  const before = { good: await project.gate('good'), bad: await project.gate('bad'), calls: classifier.prompts.length };
  expect([before.good.state, before.bad.state]).toEqual(['approved', 'failed']);

  await deployment.stop();
  deployment = await deploy(
    { state, port: Number(new URL(project.url).port), bundles: pathToFileURL(`${dist}/`) },
    identity,
  );
  const run = (...args) =>
    promisify(execFile)(process.execPath, [join(dist, 'cli.js'), ...args], { cwd: project.home.folder }).then(
      () => 0,
      ({ code, stderr }) => (code === 1 ? code : Promise.reject(new Error(stderr))),
    );
  expect(await run('verify', 'good', '--root', 'root.pub.pem', '--local')).toBe(0);
  expect(await run('verify', 'bad', '--root', 'root.pub.pem', '--local')).toBe(1);
  const { reasons, next } = await project.gate('bad');
  expect(reasons).not.toEqual(before.bad.reasons);
  expect([reasons.join().toLowerCase(), next.command]).toEqual([
    before.bad.reasons.join().toLowerCase(),
    before.bad.next.command,
  ]);

  for (const args of [['renew', 'suite'], ['publish']]) {
    expect(await run(...args)).toBe(0);
    expect(await project.gate('good')).toMatchObject({ status: 200, decision: before.good.decision });
  }
  expect([(await project.retry('good')).state, (await project.retry('bad')).state]).toEqual(['approved', 'failed']);
  expect(classifier.prompts).toHaveLength(before.calls);
  expect((await project.release('next')).state).toBe('approved');
});
