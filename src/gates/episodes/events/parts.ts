import { Buffer } from 'node:buffer';
import { createGunzip } from 'node:zlib';
import type { Digest } from '../../../../schemas/common.ts';
import type { Objects } from '../../../evidence/objects.ts';
import { demand } from '../../../problem.ts';
import { withinLimit } from '../limits.ts';

export const PART_BYTES = 2 ** 16;
const READ_BYTES = 2 ** 22;
/** Deflate packs a thousand to one at most, so this bounds what one write can unpack to. */
const PACKED_SLICE_BYTES = 2 ** 14;
const NEWLINE = 0x0a;

/** Some lines of events: a stored file, or the replies in one chunk of observations. */
export interface EventsFile {
  what: string;
  bytes(): AsyncIterable<Uint8Array>;
}

export function fileSource(objects: Objects, digest: Digest, what: string): EventsFile {
  async function* stored(): AsyncGenerator<Uint8Array> {
    const size = await objects.size(digest);
    for (let offset = 0; offset < size; offset += READ_BYTES) {
      yield await objects.range(digest, offset, Math.min(READ_BYTES, size - offset));
    }
  }
  return {
    what,
    async *bytes() {
      const [first, second] = (await objects.size(digest)) < 2 ? [] : await objects.range(digest, 0, 2);
      yield* first === 0x1f && second === 0x8b ? gunzip(stored(), what) : stored();
    },
  };
}

/**
 * A source cut into parts of whole lines. Where the cuts fall depends on the text alone, never on how it was
 * delivered, so a run and its replay number the parts alike. The first `skipped` parts are passed over.
 */
export async function* partsOf(source: EventsFile, skipped = 0): AsyncGenerator<Uint8Array> {
  let held: Uint8Array[] = [];
  let size = 0;
  let number = 0;
  let unpacked = 0;
  for await (const bytes of source.bytes()) {
    unpacked += bytes.length;
    withinLimit(unpacked, 'bytes once unpacked', source.what);
    for (let from = 0; from < bytes.length; ) {
      const end = bytes.indexOf(NEWLINE, from + Math.max(0, PART_BYTES - size)) + 1;
      const taken = bytes.subarray(from, end || bytes.length);
      if (number >= skipped) held.push(taken);
      from += taken.length;
      size += taken.length;
      withinLimit(size - PART_BYTES, 'bytes in one line', source.what);
      if (end === 0) break;
      if (number++ >= skipped) yield Buffer.concat(held);
      [held, size] = [[], 0];
    }
  }
  if (held.length > 0) yield Buffer.concat(held);
}

async function* gunzip(packed: AsyncIterable<Uint8Array>, what: string): AsyncGenerator<Uint8Array> {
  const unpacked: Uint8Array[] = [];
  const stream = createGunzip({ chunkSize: 2 ** 19 }).on('data', (bytes) => unpacked.push(bytes));
  let fault: Error | undefined;
  let wake = (): void => {};
  const settled = (): Promise<void> => new Promise((resolve) => (wake = resolve));
  let ended = false;
  const stop = (error?: Error): void => {
    [ended, fault] = [true, error];
    wake();
  };
  stream.on('error', stop).on('end', stop);
  try {
    for await (const bytes of packed) {
      for (let at = 0; at < bytes.length; at += PACKED_SLICE_BYTES) {
        demand(!ended, `${what} is damaged gzip: ${fault?.message ?? 'other data follows it'}`);
        // Node unpacks the next slice on another thread while the caller reads the last.
        const written = settled();
        stream.write(bytes.subarray(at, at + PACKED_SLICE_BYTES), wake);
        yield* unpacked.splice(0);
        await written;
      }
    }
    if (!ended) await Promise.all([settled(), stream.end()]);
    demand(!fault, `${what} is damaged gzip: ${fault?.message}`);
    yield* unpacked;
  } finally {
    stream.destroy();
  }
}
