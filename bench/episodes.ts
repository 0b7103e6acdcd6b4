// Releases of many episodes through both Workers in workerd: their time, their longest alarm, and their memory.
// EPISODES lists the sizes and WAYS the ways in. With HEAP=1 memory is measured instead of time.
import { once } from 'node:events';
import { createWriteStream, mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { pathToFileURL } from 'node:url';
import { createGzip } from 'node:zlib';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { STARTING_POLICY } from '../src/cli/episodes/init.ts';
import { sendPush } from '../src/cli/episodes/push.ts';
import { startWorkers } from '../src/cli/local/workers.ts';
import { firstTrust, keyOf, newIdentity, setupOf } from '../src/cli/project/identity.ts';
import { follow } from '../src/cli/releases/follow.ts';
import { issueSuite } from '../src/cli/suite/issue.ts';
import { Uploads } from '../src/cli/uploads.ts';
import { Client } from '../src/client/client.ts';
import { sha256 } from '../src/evidence/digest.ts';
import { jsonBytes } from '../src/files/json.ts';
import { bareParsing, peerAudit } from './episodes-peers.ts';
import { Probe, WORKERS, workerdSeconds } from './probe.ts';
import { phasesOf } from './support.ts';

const SIZES = (process.env.EPISODES ?? '100000,1000000').split(',').map(Number);
const WAYS = (process.env.WAYS ?? 'alone,events,table').split(',');
const [SCENARIOS, STEPS, AT_ONCE] = [100, 8, 64];
const IMAGE = `sha256:${'b'.repeat(64)}`;
const ATTACHED = { dependency_lock: 'numpy==2.0', environment_snapshot: 'corridor' };

const rewardOf = (number, step) => (Math.imul(number * STEPS + step, 0x9e3779b1) >>> 8) / 2 ** 24;

/** Ten events an episode. In a `faulty` run one episode in 5,000 has a violation, whose steps the report looks up. */
function episode(number, candidate_sha256, faulty) {
  const [scenario_id, seed] = [`scenario-${number % SCENARIOS}`, Math.floor(number / SCENARIOS)];
  const episode_id = `${scenario_id}/${seed}`;
  const steps = Array.from({ length: STEPS }, (_, step) => ({
    ...{ type: 'step', episode_id, step, state: `cell ${(number + step) % 500}`, action: `move ${step % 4}` },
    reward: rewardOf(number, step),
    violations: faulty && step === 3 && number % 5000 === 4999 ? ['collision'] : [],
    side_effects: step === 5 && number % 10 === 0 ? ['door_left_open'] : [],
  }));
  const end = { intended_outcome_met: number % 97 > 0, termination_reason: 'goal', step_count: STEPS };
  const events = [
    { type: 'start', episode_id, scenario_id, seed, candidate_sha256, sandbox_image: IMAGE },
    ...steps,
    { type: 'end', episode_id, ...end },
  ];
  const row = {
    ...{ episode_id, scenario_id, seed: BigInt(seed), candidate_sha256, ...end },
    total_reward: steps.reduce((sum, { reward }) => sum + reward, 0),
    safety_violation_count: steps[3].violations.length,
    repetition_ratio: 0,
    telemetry_complete: true,
  };
  return { events, row };
}

const linesOf = (events) => events.map((event) => `${JSON.stringify(event)}\n`).join('');

/** Episodes interleave, as those of a vectorised environment do. */
function* interleaved(size, candidate, faulty) {
  for (let first = 0; first < size; first += AT_ONCE) {
    const length = Math.min(AT_ONCE, size - first);
    const batch = Array.from({ length }, (_, at) => episode(first + at, candidate, faulty).events);
    yield linesOf(batch[0].flatMap((_, line) => batch.map((events) => events[line])));
  }
}

function tableOf(size, candidate, faulty) {
  const rows = Array.from({ length: size }, (_, number) => episode(number, candidate, faulty).row);
  const types = { string: 'STRING', bigint: 'INT64', boolean: 'BOOLEAN', number: 'DOUBLE' };
  const columnData = Object.entries(rows[0]).map(([name, value]) => {
    return { name, type: types[typeof value], data: rows.map((row) => row[name]) };
  });
  return new Uint8Array(parquetWriteBuffer({ columnData, rowGroupSize: size }));
}

async function serveRunner(candidate_sha256) {
  const server = createServer(async (request, response) => {
    const { describe, scenario_id, seed } = JSON.parse(Buffer.concat(await request.toArray()));
    response.setHeader('content-type', describe ? 'application/json' : 'application/jsonl');
    if (describe) return response.end(JSON.stringify({ candidate_sha256, sandbox_image: IMAGE, ...ATTACHED }));
    response.end(linesOf(episode(seed * SCENARIOS + Number(scenario_id.split('-')[1]), candidate_sha256).events));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${server.address().port}/`;
}

async function publish({ client, identity, size }, endpoints) {
  const uploads = new Uploads();
  const episodes = Array.from({ length: size }, (_, number) => {
    return { scenario_id: `scenario-${number % SCENARIOS}`, seed: Math.floor(number / SCENARIOS) };
  });
  const [population, policy] = [{ episodes }, STARTING_POLICY].map((value) => uploads.addBytes(jsonBytes(value)));
  await uploads.sendTo(client);
  const gate = { name: 'agent', kind: 'episodes', files: { population, policy }, sandbox_images: [IMAGE], endpoints };
  const gates = [{ ...gate, checks: { regression: {} }, limits: { concurrency: 64 } }];
  await issueSuite(client, { gates }, keyOf(identity, 'policy'));
  return { population: await uploads.objects().read(population), policy: jsonBytes(STARTING_POLICY) };
}

/** Gives the seconds that a peer takes over the same files. A table `alone` is audited, though it approves nothing. */
async function push({ client, identity, size, folder }, candidate, way, inputs) {
  const uploads = new Uploads();
  const path = join(folder, 'events.jsonl.gz');
  const faulty = way === 'table';
  const table = way !== 'events' && tableOf(size, candidate, faulty);
  const files = table ? { table: [uploads.addBytes(table)] } : {};
  if (way !== 'alone') {
    await pipeline(interleaved(size, candidate, faulty), createGzip({ level: 1 }), createWriteStream(path));
    files.events = [await uploads.addFile(path)];
  }
  for (const [kind, text] of Object.entries(ATTACHED)) files[kind] = [uploads.addBytes(Buffer.from(text))];
  const statement = { digest: `sha256:${candidate}`, gate: 'agent', sandbox_image: IMAGE, files };
  await sendPush(client, keyOf(identity, 'sandbox'), statement, uploads);
  return way === 'alone' ? peerAudit({ ...inputs, episodes: table }, IMAGE) : bareParsing(path);
}

/** An approved release is promoted, so each later way is also compared with it. */
async function measure(way, setting) {
  const { client, probe, size } = setting;
  const candidate = sha256(way);
  const digest = `sha256:${candidate}`;
  const inputs = await publish(
    setting,
    way === 'pull' ? { candidate: { url: await serveRunner(candidate), path: 'stand-in' } } : {},
  );
  const peer = way === 'pull' ? undefined : await push(setting, candidate, way, inputs);

  probe.reset();
  const began = workerdSeconds();
  await client.call('submit', { id: way, body: { digest, version: '1', sandbox_image: IMAGE } });
  const { state, reasons } = await follow(client, way);
  const seconds = workerdSeconds() - began;
  const { run } = await phasesOf(client, way);
  const { summary } = await client.call('getReport', { id: way, query: { gate: 'agent' } });
  if (
    state !== ({ table: 'failed', alone: 'insufficient_data' }[way] ?? 'approved') ||
    summary.observed_episode_count !== size
  ) {
    throw new Error(`${way}: ${state}: ${reasons}`);
  }
  if (state === 'approved') await client.call('promote', { id: way, body: { digest } });

  const both = (figure) => WORKERS.map((name) => figure(probe.peaks[name])).join(' / ');
  if (process.env.HEAP) {
    return { 'live MiB': both(({ bytes }) => Math.ceil(bytes / 2 ** 20)), samples: both(({ samples }) => samples) };
  }
  return {
    'the run, s': run.toFixed(1),
    ...(peer && { [way === 'alone' ? 'of the peer' : 'of bare parsing']: (run / peer).toFixed(2) }),
    'CPU seconds': seconds,
    'longest alarm, s': both(({ ms }) => (ms / 1000).toFixed(1)),
    'most subrequests': both(({ subrequests }) => subrequests),
  };
}

console.log('A pair of figures is the API Worker / the verifier.');
for (const size of SIZES) {
  const folder = mkdtempSync(join(tmpdir(), 'lockgate-bench-'));
  const [identity, probe] = [newIdentity(), await Probe.create()];
  const setup = { state: join(folder, 'state'), bundles: pathToFileURL('dist/') };
  const workers = await startWorkers({ ...setupOf(identity), ...setup, adapt: probe.adapt, onLog: probe.onLog });
  try {
    const client = new Client({ url: workers.url, project: 'bench', token: identity.tokens.admin });
    await client.call('putTrust', { body: firstTrust('bench', identity).envelope });
    await workers.tick();
    for (const name of process.env.HEAP ? WORKERS : []) await probe.watchHeap(name);
    for (const way of WAYS) {
      console.log(size, way, JSON.stringify(await measure(way, { client, identity, probe, size, folder })));
    }
  } finally {
    await workers.stop();
    rmSync(folder, { recursive: true });
  }
}
