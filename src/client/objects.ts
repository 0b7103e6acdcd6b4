import { MAX_UPLOAD_PARTS, UPLOAD_PART_BYTES } from '../../schemas/api.ts';
import type { Digest } from '../../schemas/common.ts';
import { type Objects, piecesOf } from '../evidence/objects.ts';
import { demand } from '../problem.ts';
import { checkedObjects, type UncheckedObjects } from '../verifier/checked-objects.ts';
import { memoryWorkspace } from '../workflow/workspace.ts';
import type { Client } from './client.ts';

/** A project's objects as the API serves them. Pass them through `checkedObjects` before believing them. */
export function remoteObjects(client: Client): UncheckedObjects {
  return {
    async range(digest, offset, length) {
      const response = await client.call('getObject', { digest, query: { offset, length } });
      return new Uint8Array(await response.arrayBuffer());
    },
    async *stream(digest) {
      const { body } = await client.call('getObject', { digest });
      if (body) yield* piecesOf(body);
    },
  };
}

/** The same objects checked against their digests, for work that is not cut into restartable steps. */
export function objectsOf(client: Client): Objects {
  return checkedObjects(remoteObjects(client), memoryWorkspace());
}

/** Uploads what the project does not have of an object yet, in parts if it is large. */
export async function upload(client: Client, source: Pick<Objects, 'size' | 'range'>, digest: Digest): Promise<void> {
  const size = await source.size(digest);
  const count = Math.ceil(size / UPLOAD_PART_BYTES);
  demand(count <= MAX_UPLOAD_PARTS, `the file with the digest ${digest} is over 4 GiB`, 'too_large');
  const { stored, parts } = await client.call('getUpload', { digest });
  if (stored) return;
  if (count <= 1) return void (await client.call('putObject', { digest, body: await source.range(digest, 0, size) }));

  for (let part = 0; part < count; part++) {
    if (parts.includes(part)) continue;
    const body = await source.range(digest, part * UPLOAD_PART_BYTES, UPLOAD_PART_BYTES);
    await client.call('putPart', { digest, part: String(part), body });
  }
  await client.call('joinParts', { digest, body: { parts: count } });
}
