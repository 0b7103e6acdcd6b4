// Has a released Lockgate store two projects' history, for test/upgrade to open.
// Usage: tsx scripts/upgrade-fixture.ts RELEASED/dist/cli.js test/fixtures/upgrade/COMMIT.json.br
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { stringify } from 'yaml';
import { serveJson } from '../src/cli/local/serve.ts';
import { IMAGE } from '../test/episodes/support.ts';
import { corpusFiles, makeCases } from '../test/support/corpus.ts';
import { pack } from '../test/upgrade/archive.ts';
import { digestOf, eventsOf, pushArgs, releaseArgs, replyTo } from '../test/upgrade/world.ts';

/** Nothing in the fixture may expire, or fall due, while it is in use. */
const CENTURY = '36500d';

const [cli, archive] = process.argv.slice(2).map((path) => resolve(path));
const folder = mkdtempSync(join(tmpdir(), 'lockgate-fixture-'));
const write = (name, text) => writeFileSync(join(folder, name), text);

async function run(line, expected = 0, cwd = folder) {
  const [exit, stdout, stderr] = await new Promise((done) =>
    execFile(process.execPath, [cli, ...line.split(' ')], { cwd }, (error, ...output) =>
      done([error?.code ?? 0, ...output]),
    ),
  );
  assert.equal(exit, expected, `lockgate ${line}\n${stdout}${stderr}`);
  return stdout;
}

let misconfigured = false;
const models = await serveJson((body, { url }) => {
  const reply = replyTo(body, url);
  return misconfigured && reply.verdict ? { ...reply, verdict: 'allow' } : reply;
});

function writeSuite(project, prefix, cases, gates = []) {
  const { corpus, policy } = corpusFiles(cases);
  write(`${prefix}cases.json`, corpus);
  write(`${prefix}safety.json`, policy);
  const safety = {
    ...{
      name: 'safety',
      kind: 'multilingual',
      corpus: 'cases.json',
      policy: 'safety.json',
      untested: { mixed: 'none' },
    },
    endpoints: { candidate: { url: `${models.url}/{version}`, path: 'production' } },
  };
  const lifetimes = { valid_for: CENTURY, freshness: CENTURY, rollback_window: CENTURY };
  write(`${prefix}lockgate.yaml`, stringify({ project, ...lifetimes, gates: [safety, ...gates] }));
}

async function release(version, expected = 0) {
  write('events.jsonl', eventsOf(version));
  await run(pushArgs);
  await run(releaseArgs(version), expected);
}

async function withAllGates() {
  const prompts = Array.from({ length: 20 }, (_, item) => ({
    id: `item-${item}`,
    prompt: `What is the code for item ${item}?`,
    assert: [{ type: 'contains', value: `code-${item}.` }],
  }));
  write('golden.json', JSON.stringify(prompts));
  write('pinned.txt', 'pinned\n');
  await run('episodes init --scenario dock --seeds 50 --first-seed 0');
  const chat = { url: `${models.url}/chat`, path: 'production' };
  writeSuite('guard', '', makeCases(), [
    {
      name: 'behaviour',
      kind: 'episodes',
      population: 'population.json',
      policy: 'policy.json',
      sandbox_images: [IMAGE],
    },
    {
      ...{
        name: 'answers',
        kind: 'golden',
        prompts: 'golden.json',
        endpoints: { candidate: chat, production: { ...chat } },
      },
      baselines: { renew_every: '36000d', max_age: CENTURY },
    },
  ]);
  await run(`renew trust --for ${CENTURY}`);
  await run('publish');
  await run(`baseline capture --version v0 --digest ${digestOf('v0')}`);
  await run('baseline approve');

  await release('bad', 1);
  await release('v1');
  await run(`promoted v1 --digest ${digestOf('v1')}`);
  // A promotion has production sampled for the next baseline.
  while (JSON.parse(await run('baseline list --json')).baselines.length < 2);
  await release('v2');
  misconfigured = true;
  await release('mended', 1);
  misconfigured = false;
  await run(`waive mended --fresh-start --gate safety --reason misconfigured --for ${CENTURY} --wait`);
  await release('revoked');
  await run('revoke release revoked --reason leaks');
  for (const id of ['bad', 'v1', 'v2', 'mended']) await run(`export ${id} --out bundles/${id}`);
}

async function withTooFewCases() {
  await run('init sparse --dir sparse --beside .');
  const cases = makeCases().filter(({ locale, case_id }) => locale !== 'de-DE' || /-[0-7]$/.test(case_id));
  writeSuite('sparse', 'sparse/', cases);
  const runThere = (line, expected?) => run(line, expected, join(folder, 'sparse'));
  await runThere(`renew trust --for ${CENTURY}`);
  await runThere('publish');
  for (const id of ['short', 'waived'])
    await runThere(`release ${id} --version ${id} --digest ${digestOf(id)} --wait`, 2);
  await runThere(`waive waived --segment de:de-DE --reason few --for ${CENTURY} --wait`);
  for (const id of ['short', 'waived']) await runThere(`export ${id} --out ../bundles/${id}`);
}

await run('init guard');
const dev = spawn(process.execPath, [cli, 'dev', '--port', '0'], { cwd: folder, stdio: 'ignore' });
try {
  await withAllGates();
  await withTooFewCases();
  const { head } = JSON.parse(await run('log --json'));
  write('fixture.json', JSON.stringify({ made_at: new Date().toISOString(), head: head.hash }));
} finally {
  dev.kill();
  await once(dev, 'exit');
  models.close();
}
// A link, which the archive cannot hold, and files that name this machine's folders or are not read again.
for (const name of ['sparse/.lockgate/state', '.lockgate/state/address', 'wrangler.lockgate.toml'])
  rmSync(join(folder, name), { force: true });
pack(folder, archive);
console.log(`${archive}: ${readFileSync(archive).length} bytes`);
rmSync(folder, { recursive: true });
