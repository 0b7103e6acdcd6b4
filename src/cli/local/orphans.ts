import { type ChildProcess, spawn } from 'node:child_process';
import { subscribe } from 'node:diagnostics_channel';
import { basename } from 'node:path';

let subscribed = false;

/**
 * After `kill -9` of this process, workerd would keep its port and go on writing to its storage. Miniflare does not
 * expose the process that it starts, so it is taken from Node's diagnostics channel.
 */
export function preventOrphans(): void {
  // Windows ends a process's children with it.
  if (subscribed || process.platform === 'win32') return;
  subscribed = true;
  subscribe('child_process', (message) => {
    const child = (message as { process: ChildProcess }).process;
    child.once('spawn', () => basename(child.spawnfile) === 'workerd' && killWithParent(child));
  });
}

/** The shell's input closes when this process ends, however it ends. */
function killWithParent(child: ChildProcess): void {
  const script = 'read -r line; kill -9 "$0"';
  const watchdog = spawn('/bin/sh', ['-c', script, String(child.pid)], { stdio: ['pipe', 'ignore', 'ignore'] });
  child.once('exit', () => watchdog.kill('SIGKILL'));
}
