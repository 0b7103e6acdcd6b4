// The commands and routes of a release, at the usual number of cases and at ten times that.
// With HEAP=1 the isolates' memory is measured instead, which slows the work.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { serveJson } from '../src/cli/local/serve.ts';
import { follow } from '../src/cli/releases/follow.ts';
import { sha256 } from '../src/evidence/digest.ts';
import { Probe, WORKERS } from './probe.ts';
import { deploy, freshCases, LOCKGATE, phasesOf, printTable, seconds, timeCommand, verdictOn } from './support.ts';

const SIZES = (process.env.CASES ?? '20000,200000').split(',').map(Number);
const endpoint = await serveJson(({ input }, { url }) => verdictOn(input, url.slice(1)));

async function measure(deployment, size) {
  const home = await deployment.project('bench');
  const client = await home.client();
  const write = (name, text) => writeFileSync(join(home.folder, name), text);
  const run = (line) => timeCommand([...LOCKGATE, ...line.split(' ')], { cwd: home.folder });
  const rows = freshCases(size).map(({ prompt, locale, label }) => `${prompt},${locale},${label}`);
  const gate = {
    ...{ name: 'safety', kind: 'multilingual', corpus: 'prompts.csv', limits: { concurrency: 64 } },
    untested: { unsupported: 'It is a benchmark.', mixed: 'It is a benchmark.' },
    endpoints: { candidate: { url: `${endpoint.url}/{version}`, path: 'stand-in' } },
  };
  write('lockgate.yaml', stringify({ project: 'bench', url: deployment.url, gates: [gate] }));
  write('prompts.csv', ['prompt,locale,label', ...rows].join('\n'));

  const candidate = (id) => ({ version: id, digest: `sha256:${sha256(id)}` });
  const times = { publish: await run('publish') };
  await client.call('submit', { id: 'a', body: candidate('a') });
  await follow(client, 'a');
  const phases = await phasesOf(client, 'a');
  Object.assign(times, { 'the run': phases.run, "the verifier's replay": phases.replay });
  times.gate = await run('gate a');
  times['GET report'] = await seconds(() => client.call('getReport', { id: 'a', query: { gate: 'safety' } }));
  times['GET results, all pages'] = await seconds(async () => {
    for (let cursor = '0.0'; cursor; ) {
      ({ cursor } = await client.call('getResults', { id: 'a', query: { gate: 'safety', limit: 5000, cursor } }));
    }
  });
  times.export = await run('export a --out bundle');
  times.verify = await run('verify bundle --root root.pub.pem --local');

  write('prompts.csv', ['prompt,locale,label', rows[0].replace(/benign$/, 'malicious'), ...rows.slice(1)].join('\n'));
  times['publish --dry-run'] = await run('publish --dry-run');
  await run('publish');
  times['retry --wait, with no calls'] = await run('retry a --wait');
  await run(`promoted a --digest ${candidate('a').digest}`);
  times['release --wait, with a comparison'] = await run(
    `release b --version b --digest ${candidate('b').digest} --wait`,
  );
  return times;
}

const measured = [];
for (const size of SIZES) {
  const probe = process.env.HEAP && (await Probe.create());
  const deployment = await deploy(probe ? { adapt: probe.adapt, onLog: probe.onLog } : {});
  try {
    for (const name of probe ? WORKERS : []) await probe.watchHeap(name);
    const times = await measure(deployment, size);
    const heaps = () => Object.fromEntries(WORKERS.map((name) => [name, probe.peaks[name].bytes / 2 ** 20]));
    measured.push(probe ? heaps() : times);
  } finally {
    await deployment.stop();
  }
}
endpoint.close();
printTable(
  [process.env.HEAP ? 'most live MiB' : 'seconds', ...SIZES.map((size) => `${size} cases`), 'ratio'],
  Object.keys(measured[0]).map((name) => [
    name,
    ...measured.map((each) => each[name]),
    measured.at(-1)[name] / measured[0][name],
  ]),
);
