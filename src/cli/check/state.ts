// A check's storage holds its corpus and the replies, so it is kept out of --out, which CI jobs upload.
import { existsSync } from 'node:fs';
import { chmod, cp, rm, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { milliseconds } from '../../../schemas/common.ts';
import { sha256 } from '../../evidence/digest.ts';
import { demand } from '../../problem.ts';
import { namesIn, readText, writeOutput, writeSecret } from '../files.ts';
import type { CallFlags } from '../flags.ts';
import { LOCK_FILE, type Lock, lockState, tryLockState } from '../local/lock.ts';
import { type Identity, newIdentity } from '../project/identity.ts';

const SAVED_FILE = 'check.json';
/** In --out. Without it, the folder was emptied since the last check, and so there is nothing to resume. */
const MARKER_FILE = '.resumable';
/** As long as answers stay fresh by default. */
const KEPT_FOR = '7d';

/** What a later `--resume` needs beside the Worker's own storage. */
interface SavedCheck {
  identity: Identity;
  digest: string;
}

interface CheckState {
  folder: string;
  identity: Identity;
  lock: Lock;
}

/** `digest` stands for the endpoint, version and request, which a resumed check must share. */
export async function openState(digest: string, flags: CallFlags): Promise<CheckState> {
  const folder = flags.state ?? join(cacheFolder(), sha256(resolve(flags.out)).slice(0, 32));
  await checkUsable(folder);
  await pruneCache();
  const lock = await lockState(folder);
  await chmod(folder, 0o700);

  const saved = (await earlierCheck(folder, flags)) ?? { identity: newIdentity(), digest };
  demand(
    saved.digest === digest,
    `the check in ${flags.out} used another endpoint, version or request, so it cannot be resumed`,
  );
  await writeSecret(join(folder, SAVED_FILE), JSON.stringify(saved));
  await writeOutput(join(flags.out, MARKER_FILE), '');
  return { folder, identity: saved.identity, lock };
}

function cacheFolder(): string {
  const named = process.env.XDG_CACHE_HOME ?? '';
  return join(isAbsolute(named) ? named : join(homedir(), '.cache'), 'lockgate', 'checks');
}

/** A new check empties its folder, so it must not be one that holds anything else. */
async function checkUsable(folder: string): Promise<void> {
  const names = await namesIn(folder);
  const isCheck = names.includes(LOCK_FILE) && (names.includes(SAVED_FILE) || storageIn(names).length === 0);
  demand(
    names.length === 0 || isCheck,
    `${folder} holds files that no check put there; give --state a folder of its own`,
  );
}

/** The check to resume, if there is one. Whatever else earlier checks have left is removed. */
async function earlierCheck(folder: string, { resume, out, state }: CallFlags): Promise<SavedCheck | undefined> {
  const inOut = join(out, '.state');
  // Version 0.1 kept the state there.
  const moves = existsSync(join(inOut, SAVED_FILE)) && resolve(inOut) !== resolve(folder);
  if (moves || !resume || !(state || existsSync(join(out, MARKER_FILE)))) await empty(folder);
  if (moves && resume) await cp(inOut, folder, { recursive: true });
  if (moves) await rm(inOut, { recursive: true });
  const path = join(folder, SAVED_FILE);
  return existsSync(path) ? JSON.parse(await readText(path)) : undefined;
}

/** The saved check goes last, so that a folder which is left half emptied is still known as a check's. */
async function empty(folder: string): Promise<void> {
  const storage = storageIn(await namesIn(folder));
  for (const name of [...storage, SAVED_FILE]) await rm(join(folder, name), { recursive: true, force: true });
}

function storageIn(names: string[]): string[] {
  return names.filter((name) => ![LOCK_FILE, '.gitignore', SAVED_FILE].includes(name));
}

async function pruneCache(): Promise<void> {
  for (const name of await namesIn(cacheFolder())) {
    const folder = join(cacheFolder(), name);
    const found = await stat(folder).catch(() => undefined);
    if (!found?.isDirectory() || Date.now() - found.mtimeMs < milliseconds(KEPT_FOR)) continue;
    const lock = await tryLockState(folder);
    if (lock) await rm(folder, { recursive: true, force: true }).finally(() => lock.close());
  }
}
