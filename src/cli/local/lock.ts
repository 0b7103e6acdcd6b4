import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { tryLock } from 'fs-native-extensions';
import { demand } from '../../problem.ts';
import { makePrivateFolder } from '../files.ts';

export const LOCK_FILE = 'lock';

export interface Lock {
  close(): Promise<void>;
}

/** The operating system holds the lock, and so releases it however this process ends. */
export async function tryLockState(state: string): Promise<Lock | undefined> {
  await makePrivateFolder(state);
  const file = await open(join(state, LOCK_FILE), 'a');
  if (tryLock(file.fd)) return file;
  await file.close();
  return undefined;
}

/** Two runtimes on one folder would each cache its storage, and give different answers. */
export async function lockState(state: string): Promise<Lock> {
  const lock = await tryLockState(state);
  demand(lock, `${state} is in use by another lockgate command; stop that one first`, 'unavailable');
  return lock;
}
