// Starts other programs, and sees to it that none outlives its run.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const START_MS = 300_000;
const STOP_MS = 10_000;
/** For each program that is running, what it has printed and the function that stops it. */
const running = new Map();

// Ctrl-C does not reach other process groups.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(1));
process.on('exit', () => {
  for (const child of running.keys()) signalGroup(child, 'SIGKILL');
});

function signalGroup({ pid }, signal) {
  try {
    if (pid) process.kill(-pid, signal);
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

/** Each program leads a process group, so that stopping it stops its own children too. */
function start(program, args, { cwd, env = {} }) {
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, ...env },
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const text = { stdout: '', output: '' };
  child.stdout.setEncoding('utf8').on('data', (more) => (text.stdout += more));
  for (const stream of [child.stdout, child.stderr.setEncoding('utf8')]) {
    stream.on('data', (more) => (text.output += more));
  }
  const exited = once(child, 'close')
    .then(([exit]) => exit)
    .finally(() => running.delete(child));
  async function stop() {
    if (!running.has(child)) return;
    signalGroup(child, 'SIGTERM');
    const timer = setTimeout(() => signalGroup(child, 'SIGKILL'), STOP_MS);
    await exited.finally(() => clearTimeout(timer));
  }
  running.set(child, { text, stop });
  const failure = (what) => new Error(`${basename(program)} ${args.join(' ')} ${what}:\n${text.output.slice(-4000)}`);
  return { text, exited, stop, failure, isRunning: () => running.has(child) };
}

/** Runs a program to its end and returns what it printed. Any exit code but the expected one is an error. */
export async function run(program, args, { exit = 0, ...options } = {}) {
  const { text, exited, failure } = start(program, args, options);
  const code = await exited;
  if (code !== exit) throw failure(`exited with ${code}, not ${exit}`);
  return text;
}

/** Starts a server, and waits until the URL `ready` answers 200. Returns a function that stops it. */
export async function serve(program, args, { ready, ...options }) {
  const { exited, stop, failure, isRunning } = start(program, args, options);
  const deadline = Date.now() + START_MS;
  while (!(await answers(ready))) {
    if (!isRunning()) throw failure(`exited with ${await exited}`);
    if (Date.now() > deadline) throw failure(`did not answer at ${ready}`);
    await Promise.race([exited, sleep(200)]);
  }
  return stop;
}

function answers(url) {
  return fetch(url, { signal: AbortSignal.timeout(5000) }).then(
    ({ ok }) => ok,
    () => false,
  );
}

export async function stopAll() {
  await Promise.allSettled([...running.values()].map(({ stop }) => stop()));
}

/** The end of what each running server has printed, which often says why a run failed. */
export function serverLogs() {
  return [...running].map(
    ([{ spawnfile }, { text }]) => `${basename(spawnfile)} printed:\n${text.output.slice(-1500)}`,
  );
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}
