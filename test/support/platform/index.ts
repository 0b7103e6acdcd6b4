// Both Workers on a stand-in for what Cloudflare does and local workerd does not: it counts what the platform limits,
// queues a seventh connection, and fails on request. The Workers' own code stays as it is built.
import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { startWorkers } from '../../../src/cli/local/workers.ts';
import { newIdentity, setupOf } from '../../../src/cli/project/identity.ts';
import { scratch } from '../cli.ts';
import { entryFor } from './entry.js';

const MODULES = ['host.js', 'clock.js', 'faults.js', 'meter.js'].map((file) => {
  return { type: 'ESModule', path: `platform/${file}`, contents: readFileSync(new URL(file, import.meta.url), 'utf8') };
});

export function hosted(worker, clock) {
  const classes = Object.values(worker.durableObjects).map(({ className }) => className);
  const contents = entryFor({ inner: `./${worker.modules[0].path}`, host: './platform/host.js', classes, clock });
  return { ...worker, modules: [{ type: 'ESModule', path: 'entry.js', contents }, ...MODULES, ...worker.modules] };
}

const add = (counts, more, join = (a, b) => a + b) => {
  for (const [name, count] of Object.entries(more)) counts[name] = join(counts[name] ?? 0, count);
  return counts;
};

/** `speed` is how many times faster than life the Workers' clock runs. */
export async function startPlatform({ speed = 1, ...more } = {}) {
  const identity = newIdentity();
  const clock = { epoch: Date.now(), speed };
  const log = [];
  const setup = {
    ...setupOf(identity),
    bundles: pathToFileURL('dist/'),
    state: scratch(),
    onLog: (line) => log.push(line),
    adapt: (given) => ({ ...given, workers: given.workers.map((worker) => hosted(worker, clock)) }),
    ...more,
  };
  let workers = await startWorkers(setup);
  await workers.tick();
  const { url } = workers;

  let restarted = Promise.resolve();

  /** A restart, or a connection that workerd has just found idle, may cut a request off. */
  async function ask(request, tries = 5) {
    await restarted;
    const answer = fetch(`${url}/platform`, request).then((response) => response.json());
    return answer.catch((error) => (tries > 1 ? ask(request, tries - 1) : Promise.reject(error)));
  }

  /** Sets a project's fault rules if they are given, and reads the meters. Both last until the process ends. */
  async function control(project, rules?) {
    const read = { peaks: {}, totals: {}, struck: {} };
    for (const worker of ['lockgate', 'lockgate-verifier']) {
      const [headers, body] = [{ 'mf-route-override': worker }, JSON.stringify({ project, rules })];
      const { peaks, totals, struck } = await ask({ method: 'POST', headers, body });
      for (const [kind, figures] of Object.entries(peaks))
        read.peaks[kind] = add(read.peaks[kind] ?? {}, figures, Math.max);
      add(read.totals, totals);
      add(read.struck, struck);
    }
    return read;
  }

  return {
    ...{ url, identity, log, control },
    tick: () => workers.tick(),
    stop: () => workers.stop(),
    /** Miniflare stops workerd with SIGKILL, so nothing is saved on the way out. */
    kill() {
      restarted = workers.stop().then(async () => {
        workers = await startWorkers({ ...setup, port: Number(new URL(url).port) });
      });
      return restarted;
    },
  };
}
