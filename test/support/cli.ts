import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

let root: string | undefined;

function inRoot(name) {
  root ??= mkdtempSync(join(tmpdir(), 'lockgate-test-'));
  return join(root, name);
}

/** A folder that lasts until the file's tests are over. */
export const scratch = () => mkdtempSync(inRoot('case-'));

export function removeScratch() {
  if (root) rmSync(root, { recursive: true, force: true });
  root = undefined;
}

/** Runs the built command. The promise also has `child`, for commands that run until they are stopped. */
export function lockgate(args, { cwd = scratch(), env = {} } = {}) {
  const child = spawn(process.execPath, [resolve('dist/cli.js'), ...args], {
    cwd,
    env: { ...process.env, XDG_CACHE_HOME: inRoot('cache'), ...env },
    detached: true,
  });
  const text = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (more) => {
      text[name] += more;
    });
  }
  const done = new Promise((finish) => {
    child.on('close', (exit) => finish({ exit, ...text, output: text.stdout + text.stderr }));
  });
  return Object.assign(done, { child, text });
}
