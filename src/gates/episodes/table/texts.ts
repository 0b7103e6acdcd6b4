import { Buffer, isUtf8 } from 'node:buffer';
import { demand } from '../../../problem.ts';
import { withinLimit } from '../limits.ts';

/** Many strings as UTF-8 in one buffer. A million JavaScript strings would fill the isolate. */
export interface Texts {
  bytes: Uint8Array;
  starts: Uint32Array;
  ends: Uint32Array;
}

export function textAt({ bytes, starts, ends }: Texts, at: number): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('utf8', starts[at], ends[at]);
}

export function toTexts(strings: string[]): Texts {
  const offsets = new Uint32Array(strings.length + 1);
  const bytes = Buffer.alloc(strings.reduce((sum, text) => sum + Buffer.byteLength(text), 0));
  let end = 0;
  strings.forEach((text, at) => {
    if (text) end += bytes.write(text, end);
    offsets[at + 1] = end;
  });
  return withOffsets(bytes, offsets);
}

export function withOffsets(bytes: Uint8Array, offsets: Uint32Array): Texts {
  return { bytes, starts: offsets.subarray(0, -1), ends: offsets.subarray(1) };
}

/** The chosen strings as one block for scratch: their offsets, then their bytes. */
export function packTexts({ bytes, starts, ends }: Texts, chosen: Uint32Array): Uint8Array {
  const offsets = new Uint32Array(chosen.length + 1);
  let size = offsets.byteLength;
  offsets[0] = size;
  for (let at = 0; at < chosen.length; at++) {
    const index = chosen[at] as number;
    size += (ends[index] as number) - (starts[index] as number);
    offsets[at + 1] = size;
  }
  const packed = new Uint8Array(size);
  packed.set(new Uint8Array(offsets.buffer));
  const source = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const target = new DataView(packed.buffer);
  for (let at = 0, to = offsets.byteLength; at < chosen.length; at++) {
    const index = chosen[at] as number;
    const end = ends[index] as number;
    let from = starts[index] as number;
    for (; from + 4 <= end; from += 4, to += 4) target.setInt32(to, source.getInt32(from, true), true);
    while (from < end) target.setUint8(to++, source.getUint8(from++));
  }
  return packed;
}

export function unpackTexts(packed: Uint8Array, count: number): Texts {
  return withOffsets(packed, new Uint32Array(new Uint8Array(packed.subarray(0, 4 * (count + 1))).buffer));
}

/** Numbers the distinct values of a column in the order in which they are met. */
export class Names {
  readonly list: string[] = [];
  readonly #codes = new Map<string, number>();
  readonly #spellings = new Map<number, { bytes: Uint8Array; code: number }>();

  constructor(
    readonly what: string,
    known: string[] = [],
  ) {
    for (const name of known) this.code(name);
  }

  code(name: string): number {
    const known = this.#codes.get(name);
    if (known !== undefined) return known;
    withinLimit(this.list.length + 1, 'different names in one column', this.what);
    withinLimit(Buffer.byteLength(name), 'bytes in one ID or name', this.what);
    this.#codes.set(name, this.list.length);
    return this.list.push(name) - 1;
  }

  /** The same for UTF-8, decoding each spelling only once. */
  codeOfBytes(bytes: Uint8Array, start: number, end: number): number {
    let hash = 0;
    for (let at = start; at < end; at++) hash = Math.imul(hash ^ (bytes[at] as number), 0x01000193);
    const known = this.#spellings.get(hash >> 2);
    if (known && equalsBytes(known.bytes, bytes, start, end)) return known.code;
    const spelling = Buffer.from(bytes.subarray(start, end));
    demand(isUtf8(spelling), `${this.what} is not UTF-8 text`);
    const code = this.code(spelling.toString());
    this.#spellings.set(hash >> 2, { bytes: spelling, code });
    return code;
  }
}

/** Whether `bytes` holds exactly `word` from `start` to `end`. */
export function equalsBytes(word: Uint8Array, bytes: Uint8Array, start: number, end: number): boolean {
  if (word.length !== end - start) return false;
  for (let at = 0; at < word.length; at++) if (word[at] !== bytes[start + at]) return false;
  return true;
}
