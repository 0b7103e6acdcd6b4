import { createReadStream, existsSync } from 'node:fs';
import { mkdir, open, readdir, readFile, rename, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Digest } from '../../schemas/common.ts';
import { sha256OfStream } from '../evidence/digest.ts';
import { type PublicKey, publicKeyOf } from '../evidence/keys.ts';
import type { Objects } from '../evidence/objects.ts';
import { messageOf, Problem } from '../problem.ts';
import { toText } from '../text/utf8.ts';

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission denied',
};

/** A `catch` handler that makes an unreadable input the user's to fix. */
export function unreadable(path: string): (error: NodeJS.ErrnoException) => never {
  return (error) => {
    throw new Problem('invalid', `cannot read ${path}: ${CAUSES[error.code ?? ''] ?? messageOf(error)}`);
  };
}

export function readInput(path: string): Promise<Uint8Array> {
  return readFile(path).catch(unreadable(path));
}

export async function readText(path: string): Promise<string> {
  return toText(await readInput(path), path);
}

export async function readPublicKey(path: string): Promise<PublicKey> {
  return publicKeyOf(await readText(path), path);
}

/** A folder that does not exist counts as empty. */
export async function namesIn(folder: string): Promise<string[]> {
  return existsSync(folder) ? readdir(folder) : [];
}

function streamInput(path: string): AsyncIterable<Uint8Array> {
  return createReadStream(path, { highWaterMark: 2 ** 20 });
}

export function digestFile(path: string): Promise<Digest> {
  return sha256OfStream(streamInput(path)).catch(unreadable(path));
}

/** Writes beside the target and renames, so that an interruption never leaves half a file. */
export async function writeOutput(
  path: string,
  content: string | Uint8Array | AsyncIterable<string | Uint8Array>,
  mode?: number,
): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  const partial = `${path}.${process.pid}.partial`;
  await writeFile(partial, content, { mode });
  await rename(partial, path);
}

export function writeJson(path: string, value: unknown): Promise<void> {
  return writeOutput(path, `${JSON.stringify(value, null, 2)}\n`);
}

/** A folder that only its owner can enter, and that git ignores wherever it is. */
export async function makePrivateFolder(path: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await mkdir(path, { recursive: true, mode: 0o700 });
  await writeFile(join(path, '.gitignore'), '*\n');
}

/** Writes a key or token into a private folder. */
export async function writeSecret(path: string, content: string): Promise<void> {
  await makePrivateFolder(dirname(path));
  await writeOutput(path, content, 0o600);
}

/** Files on disk as stored objects. Their content is not checked against their digests. */
export function fileObjects(pathOf: (digest: Digest) => string): Objects {
  return {
    size: async (digest) => (await stat(pathOf(digest)).catch(unreadable(pathOf(digest)))).size,
    read: (digest) => readInput(pathOf(digest)),
    stream: (digest) => streamInput(pathOf(digest)),
    async range(digest, offset, length) {
      const file = await open(pathOf(digest)).catch(unreadable(pathOf(digest)));
      const { buffer, bytesRead } = await file
        .read(new Uint8Array(length), 0, length, offset)
        .finally(() => file.close());
      return buffer.subarray(0, bytesRead);
    },
  };
}
