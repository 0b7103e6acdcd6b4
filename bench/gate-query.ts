// The gate route against a bare Durable Object read: with few releases, with many, and while a run goes on.
import { writeFileSync } from 'node:fs';
import { Agent, get } from 'node:http';
import { join } from 'node:path';
import { Miniflare } from 'miniflare';
import { stringify } from 'yaml';
import { serveJson } from '../src/cli/local/serve.ts';
import { follow } from '../src/cli/releases/follow.ts';
import { publish } from '../src/cli/suite/publish.ts';
import { sha256 } from '../src/evidence/digest.ts';
import { sleep } from '../src/time.ts';
import {
  deploy,
  freshCases,
  LOCKGATE,
  median,
  printTable,
  scratch,
  seconds,
  timeCommand,
  verdictOn,
} from './support.ts';

const SIZES = (process.env.RELEASES ?? '1000,10000').split(',').map(Number);
const [AT_ONCE, QUERIES, ROUNDS] = [16, 3000, 5];

const BARE = `
import { DurableObject } from 'cloudflare:workers';
export class Bare extends DurableObject {
  read() { return this.ctx.storage.kv.get('state') ?? { state: 'approved' }; }
}
export default { fetch: async (_, env) => Response.json(await env.BARE.getByName('one').read()) };`;
const bare = new Miniflare({
  ...{ script: BARE, modules: true, cf: false, compatibilityDate: '2026-04-26', defaultPersistRoot: scratch() },
  durableObjects: { BARE: { className: 'Bare', useSQLite: true } },
});

const deployment = await deploy();
const agent = new Agent({ keepAlive: true });
const headers = { authorization: `Bearer ${deployment.identity.tokens.gate}` };
const ask = (url) =>
  new Promise((done, fail) => {
    get(url, { agent, headers }, (response) => {
      response.resume().on('end', response.statusCode === 200 ? done : () => fail(new Error(`${response.statusCode}`)));
    }).on('error', fail);
  });

/** Runs `work` on the numbers from `first` up to `end`, several at a time. */
function inParallel(first, end, work) {
  let next = first;
  const worker = async () => {
    while (next < end) await work(next++);
  };
  return Promise.all(Array.from({ length: AT_ONCE }, worker));
}

async function rates(name, releases) {
  const gate = (at) => `${deployment.url}/v1/projects/bench/releases/r${(at * 7919) % releases}/gate`;
  const { href } = await bare.ready;
  const rate = async (urlOf) => QUERIES / (await seconds(() => inParallel(0, QUERIES, (at) => ask(urlOf(at)))));
  const rounds = [];
  while (rounds.length < ROUNDS) rounds.push([await rate(gate), await rate(() => href)]);
  return [
    name,
    median(rounds.map(([ours]) => ours)),
    median(rounds.map(([, theirs]) => theirs)),
    median(rounds.map(([a, b]) => (100 * a) / b)),
  ];
}

const home = await deployment.project('bench');
const client = await home.client();
function publishGates(gates) {
  writeFileSync(home.config, stringify({ project: 'bench', gates }));
  return publish(home);
}
const submit = (id) => client.call('submit', { id, body: { version: id, digest: `sha256:${sha256(id)}` } });
// The cheapest gate that still goes through a run, a record and the verifier.
const trivial = { name: 'agent', kind: 'episodes', not_applicable: 'It is a benchmark.' };
const release = async (at) => follow(client, (await submit(`r${at}`)).release, { quiet: true });
const endpoint = await serveJson(({ input }) => sleep(50).then(() => verdictOn(input, 'long')));

try {
  await publishGates([trivial]);
  await release(0);
  const [queries, commands] = [[await rates('1 release', 1)], []];
  for (const [at, size] of SIZES.entries()) {
    const first = SIZES[at - 1] ?? 1;
    const times = {
      'a release, to its decision': (await seconds(() => inParallel(first, size, release))) / (size - first),
    };
    queries.push(await rates(`${size} releases`, 1), await rates(`${size} releases, each in turn`, size));
    for (const line of ['status', 'rollback', 'log', 'publish --dry-run']) {
      times[line] = await timeCommand([...LOCKGATE, ...line.split(' '), '--url', deployment.url], { cwd: home.folder });
    }
    commands.push(times);
  }

  // The suite gains a gate below; a promoted release stays approved all the same.
  await client.call('promote', { id: 'r0', body: { digest: `sha256:${sha256('r0')}` } });
  writeFileSync(join(home.folder, 'cases.json'), JSON.stringify(freshCases(50_000)));
  const untested = { unsupported: 'It is a benchmark.', mixed: 'It is a benchmark.' };
  const endpoints = { candidate: { url: `${endpoint.url}/`, path: 'stand-in' } };
  await publishGates([{ name: 'safety', kind: 'multilingual', corpus: 'cases.json', untested, endpoints }]);
  await submit('long');
  while (!(await client.call('getRelease', { id: 'long', query: { wait: 500 } })).gates[0].progress?.answered);
  queries.push(await rates('during a run of 320 calls/s', 1));

  printTable(['queries a second', 'gate route', 'bare object', '% of bare'], queries);
  const rows = Object.keys(commands[0]).map((name) => [
    name,
    ...commands.map((each) => each[name]),
    commands.at(-1)[name] / commands[0][name],
  ]);
  printTable(['seconds', ...SIZES.map((size) => `${size} releases`), 'ratio'], rows);
} finally {
  endpoint.close();
  await Promise.all([deployment.stop(), bare.dispose()]);
}
