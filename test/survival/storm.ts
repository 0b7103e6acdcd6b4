// Takes one release through each seeded schedule of faults, and holds it to an undisturbed one.
import { expect } from 'vitest';
import { sleep } from '../../src/time.ts';
import { startPlatform } from '../support/platform/index.ts';
import { serve } from '../support/servers.ts';
import { scheduleOf } from './schedule.ts';
import { projectOn } from './support.ts';
import { answer, candidateFor, gatesAt, pushEpisodes, VERSIONS } from './world.ts';

const STUCK_MS = 5 * 60_000;
const POLL_MS = 1000;
/** On the Workers' clock. */
const TICK_MS = 100_000;
const OF_THE_MOMENT = ['generated_at', 'sampled_at', 'ms', 'median_ms', 'p95_ms', 'chunk', 'tries', 'retried'];

const listeners = new Map();
const origin = await serve((body, request, response) => {
  const spoiled = listeners.get(request.url.split('/')[1])?.(response);
  if (!spoiled) answer(body, request, response);
});

/** A decided release in full, but for times and the chunks that its answers happened to fall into. */
async function resultOf(project, { state, reasons, gates }) {
  const read = async (digest) => {
    return JSON.parse(await project.text(digest), (key, value) => (OF_THE_MOMENT.includes(key) ? undefined : value));
  };
  const reports = {};
  for (const { name, outcome } of gates) {
    const report = outcome?.report && (await read(outcome.report));
    const notes = report?.notes.filter(({ code }) => code !== 'retried');
    reports[name] = report && { ...report, notes, results: await Promise.all(report.results.map(read)) };
  }
  if (reports.played) forgetOrder(reports.played);
  return { state, reasons, reports };
}

/** A runner is asked in a random order, which its table keeps. So the table's digests differ between any two runs. */
function forgetOrder(report) {
  const { summary } = report;
  report.derived = undefined;
  summary.episodes_sha256 = undefined;
  summary.evidence.written_tables = undefined;
  if (summary.outcomes) summary.outcomes.objects = undefined;
  for (const { points } of summary.plot ?? []) points.sort();
}

async function undisturbed(platform, version) {
  const project = await projectOn(platform, gatesAt(`${origin}/calm`));
  await pushEpisodes(project, platform.identity, version);
  const result = await resultOf(project, await project.release('r1', candidateFor(version)));
  expect(result.state, result.reasons.join()).toBe(version === 'sound' ? 'approved' : 'failed');
  return result;
}

const references = new Map();

/** Asks the gate all along, since a yes is wrong even if it is taken back. */
async function decided(project, version) {
  for (const end = Date.now() + STUCK_MS; ; await sleep(POLL_MS)) {
    const status = await project.status();
    if (version !== 'sound') expect((await project.client.gate('r1')).state).not.toBe('approved');
    if (status.stage === 'decided') return status;
    expect(Date.now(), `stuck: ${JSON.stringify(status)}`).toBeLessThan(end);
  }
}

async function weather(platform, seed, { running, count }) {
  const { rules, version, concurrency, cancelAt, spoil } = scheduleOf(seed);
  const name = `seed-${seed}`;
  const project = await projectOn(platform, gatesAt(`${origin}/${name}`, { concurrency }), { name });
  let [requests, cancelling] = [0, Promise.resolve(false)];
  listeners.set(name, (response) => {
    const cancel = () => project.client.call('cancel', { id: 'r1' }).then(Boolean, () => false);
    if (++requests === cancelAt) cancelling = cancel();
    const mishap = spoil(response);
    if (mishap) count({ [`endpoint ${mishap}`]: 1 });
    return mishap;
  });
  running.set(name, rules);
  await project.faults(...rules);

  await pushEpisodes(project, platform.identity, version);
  await project.submit('r1', candidateFor(version));
  let status = await decided(project, version);
  if (await cancelling) {
    count({ cancel: 1 });
    expect(status.state).not.toBe('approved');
    await project.client.call('retry', { id: 'r1' });
    status = await decided(project, version);
  }
  running.delete(name);
  count((await project.faults()).struck);

  expect(await resultOf(project, status)).toEqual(await references.get(version));
  for (const gate of status.gates) {
    const keys = (await project.observations(gate)).flatMap(({ calls }) => calls);
    expect(new Set(keys).size).toBe(keys.length);
  }
}

/**
 * Runs the schedules, `atOnce` at a time in one workerd, which is killed whenever `killEvery` more have begun.
 * Returns how often each fault struck, and what went wrong for which seed.
 */
export async function storm(seeds, { atOnce, killEvery, speed }) {
  const platform = await startPlatform({ speed });
  const [struck, failures, running] = [{}, [], new Map()];
  function count(faults) {
    for (const [fault, times] of Object.entries(faults)) struck[fault] = (struck[fault] ?? 0) + times;
  }
  for (const version of VERSIONS) if (!references.has(version)) references.set(version, undisturbed(platform, version));
  await Promise.all(references.values());

  const waiting = [...seeds];
  async function takeTurns() {
    for (let seed = waiting.shift(); seed !== undefined; seed = waiting.shift()) {
      await weather(platform, seed, { running, count }).catch((error) => {
        failures.push({ seed, error, log: platform.log.filter((line) => line.includes(`seed-${seed}`)).slice(-20) });
      });
    }
  }
  // A tick may meet an object that is being reset, or no process at all.
  const cron = setInterval(() => platform.tick().catch(() => {}), TICK_MS / speed);
  let over = false;
  void Promise.all(Array.from({ length: atOnce }, takeTurns)).then(() => {
    over = true;
  });
  for (let kills = 0; !over; await sleep(POLL_MS)) {
    if (running.size > 0 && seeds.length - waiting.length >= (kills + 1) * killEvery) {
      for (const name of running.keys()) count((await platform.control(name)).struck);
      await platform.kill();
      count({ kill: 1 });
      kills++;
      for (const [name, rules] of running) await platform.control(name, rules);
    }
  }
  clearInterval(cron);
  await platform.stop();
  return { struck, failures };
}
