// Projects made with `init --beside` keep their storage in the first project's folder, so that one `dev` serves all.
import { existsSync } from 'node:fs';
import { lstat, realpath, symlink } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { makePrivateFolder, namesIn, readText, writeSecret } from '../files.ts';
import type { Home } from './home.ts';

export async function shareState(home: Home, beside: string): Promise<void> {
  const [own, shared] = [home.secret('state'), home.inFolder(beside).secret('state')];
  await makePrivateFolder(shared);
  await symlink(relative(dirname(own), shared), own, 'junction');
  await listAsSharing(home);
}

/** Tells the folder that holds the storage where this project is, if that is another folder. */
export async function listAsSharing(home: Home): Promise<void> {
  const state = home.secret('state');
  if (!existsSync(state) || !(await lstat(state)).isSymbolicLink()) return;
  const list = await listOf(home);
  await writeSecret(join(list, home.project), relative(list, await realpath(home.folder)));
}

/** The folders of all the projects that use this one's storage, its own first. */
export async function foldersSharingState(home: Home): Promise<string[]> {
  const list = await listOf(home);
  const names = (await namesIn(list)).filter((name) => !name.includes('.'));
  const listed = await Promise.all(names.map(async (name) => resolve(list, await readText(join(list, name)))));
  return [...new Set([await realpath(home.folder), resolve(list, '../..'), ...listed])];
}

/** The list is next to the storage and not in it, so that restoring older storage leaves it whole. */
async function listOf(home: Home): Promise<string> {
  return join(dirname(await realpath(home.secret('state'))), 'beside');
}
