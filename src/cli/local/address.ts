import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sleep } from '../../time.ts';
import { writeOutput } from '../files.ts';

const addressFile = (state: string): string => join(state, 'address');

export function noteAddress(state: string, url: string): Promise<void> {
  return writeOutput(addressFile(state), url);
}

/** Where the Workers that keep their storage in this folder listen, if they are running or start in time. */
export async function runningOn(state: string, timeoutMs = 0): Promise<string | undefined> {
  for (const end = Date.now() + timeoutMs; ; await sleep(100)) {
    const url = await readFile(addressFile(state), 'utf8').catch(() => undefined);
    if (url && (await isLockgate(url))) return url;
    if (Date.now() >= end) return undefined;
  }
}

async function isLockgate(url: string): Promise<boolean> {
  const answer = await fetch(`${url}/v1/health`, { signal: AbortSignal.timeout(30_000) }).catch(() => undefined);
  return Boolean(answer?.headers.has('x-request-id'));
}
