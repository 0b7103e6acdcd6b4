import { createHash } from 'node:crypto';
import type { Digest } from '../../schemas/common.ts';
import { sha256 } from '../evidence/digest.ts';
import { MAX_READ_BYTES, type Objects, readUpTo } from '../evidence/objects.ts';
import { demand } from '../problem.ts';
import { scratchMap } from '../workflow/scratch-map.ts';
import type { Workspace } from '../workflow/workspace.ts';

const BLOCK = 2 ** 20;
const BLOCKS_A_STREAMED_READ = 4;

interface BlockIndex {
  size: number;
  blocks: Digest[];
}

export type UncheckedObjects = Pick<Objects, 'range' | 'stream'>;

/**
 * Objects from a source that is not trusted. A hash cannot resume across alarms, so one pass checks a large object's
 * digest and notes a digest for each block; every later read of a range is checked against those.
 */
export function checkedObjects(source: UncheckedObjects, workspace: Workspace): Objects {
  const kept = scratchMap<BlockIndex>(workspace, 'blocks');
  const indexes = new Map<Digest, Promise<BlockIndex>>();

  async function loadIndex(digest: Digest): Promise<BlockIndex> {
    const known = kept.find(digest);
    if (known) return known;
    const index = await indexBlocks(digest, source.stream(digest));
    kept.set(digest, index);
    return index;
  }

  function indexOf(digest: Digest): Promise<BlockIndex> {
    if (!indexes.has(digest)) indexes.set(digest, loadIndex(digest));
    return indexes.get(digest) as Promise<BlockIndex>;
  }

  async function range(digest: Digest, offset: number, length: number): Promise<Uint8Array> {
    const { size, blocks } = await indexOf(digest);
    const end = Math.min(size, offset + length);
    if (end <= offset) return new Uint8Array();
    const first = Math.floor(offset / BLOCK);
    const wanted = blocks.slice(first, Math.ceil(end / BLOCK));
    const bytes = await source.range(digest, first * BLOCK, Math.min(wanted.length * BLOCK, size - first * BLOCK));
    const intact = wanted.every((block, at) => sha256(bytes.subarray(at * BLOCK, (at + 1) * BLOCK)) === block);
    demand(intact, mismatch(digest));
    return bytes.subarray(offset - first * BLOCK, end - first * BLOCK);
  }

  return {
    range,
    size: async (digest) => (await indexOf(digest)).size,
    async read(digest) {
      const bytes = await readUpTo(source.stream(digest), MAX_READ_BYTES);
      demand(bytes, `object ${digest} is over 16 MiB`, 'too_large');
      demand(sha256(bytes) === digest, mismatch(digest));
      return bytes;
    },
    async *stream(digest) {
      const { size } = await indexOf(digest);
      const stride = BLOCK * BLOCKS_A_STREAMED_READ;
      for (let offset = 0; offset < size; offset += stride) yield await range(digest, offset, stride);
    },
  };
}

async function indexBlocks(digest: Digest, stream: AsyncIterable<Uint8Array>): Promise<BlockIndex> {
  const whole = createHash('sha256');
  const blocks: Digest[] = [];
  let block = createHash('sha256');
  let size = 0;
  for await (const piece of stream) {
    whole.update(piece);
    for (let at = 0; at < piece.length; ) {
      const taken = piece.subarray(at, at + BLOCK - (size % BLOCK));
      block.update(taken);
      at += taken.length;
      size += taken.length;
      if (size % BLOCK !== 0) continue;
      blocks.push(block.digest('hex'));
      block = createHash('sha256');
    }
  }
  if (size % BLOCK !== 0) blocks.push(block.digest('hex'));
  demand(whole.digest('hex') === digest, mismatch(digest));
  return { size, blocks };
}

function mismatch(digest: Digest): string {
  return `object ${digest} does not match its digest`;
}
