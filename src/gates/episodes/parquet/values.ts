// hyparquet's own page reader makes an object of every string, and one page may hold a million of them.
// So pages are decoded here, from its primitives, into typed arrays.
import type { Encoding, ParquetType } from 'hyparquet';
import { deltaBinaryUnpack } from 'hyparquet/src/delta.js';
import { byteStreamSplit, readRleBitPackedHybrid } from 'hyparquet/src/encoding.js';
import { readPlain } from 'hyparquet/src/plain.js';
import { readVarInt } from 'hyparquet/src/thrift.js';
import type { DataReader } from 'hyparquet/src/types.js';
import { LIMITS, withinLimit } from '../limits.ts';
import { type Texts, withOffsets } from '../table/texts.ts';

const NAME_LIMIT = 'bytes in one ID or name';
/** Writers fill up their last block of values. */
const MOST_PADDING = 2 ** 12;

export type Numbers = Uint8Array | Int32Array | BigInt64Array | Float32Array | Float64Array;
export type Values = Numbers | Texts;

export function readerOf(bytes: Uint8Array): DataReader {
  return { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 };
}

export function decodeValues(bytes: Uint8Array, count: number, type: ParquetType, encoding: Encoding): Values {
  if (type === 'BYTE_ARRAY') return decodeTexts(bytes, count, encoding);
  if (type === 'FIXED_LEN_BYTE_ARRAY') return decodeUuids(bytes, count, encoding);
  const reader = readerOf(bytes);
  if (type === 'BOOLEAN') {
    const flags = new Uint8Array(count);
    if (encoding === 'RLE') readRuns(reader, 1, flags);
    else if (encoding !== 'PLAIN') throw unsupported(encoding);
    else for (let at = 0; at < count; at++) flags[at] = (reader.view.getUint8(at >> 3) >> (at & 7)) & 1;
    return flags;
  }
  if (encoding === 'PLAIN') {
    checkSize(bytes, count * (type === 'INT64' || type === 'DOUBLE' ? 8 : 4));
    return readPlain(reader, type, count, undefined) as Numbers;
  }
  if (encoding === 'BYTE_STREAM_SPLIT') return byteStreamSplit(reader, count, type, undefined) as Numbers;
  if (encoding !== 'DELTA_BINARY_PACKED') throw unsupported(encoding);
  return unpackDeltas(reader, type === 'INT32' ? new Int32Array(count) : new BigInt64Array(count));
}

export function decodeIndices(bytes: Uint8Array, count: number, dictionarySize: number): Uint32Array {
  const reader = readerOf(bytes);
  const width = reader.view.getUint8(reader.offset++);
  const indices = new Uint32Array(count);
  if (width > 0) readRuns(reader, width, indices, bytes.length - 1);
  for (let at = 0; at < count; at++) {
    if ((indices[at] as number) >= dictionarySize) throw new Error('a page points outside its dictionary');
  }
  return indices;
}

/** The library writes a run out to its stated length, however few values are wanted, and five bytes can state 2^31. */
export function readRuns(reader: DataReader, width: number, output: Uint8Array | Uint32Array, length?: number): void {
  const ahead = { view: reader.view, offset: reader.offset + (length === undefined ? 4 : 0) };
  for (let left = output.length; left > 0; ) {
    const header = readVarInt(ahead);
    const [isPacked, count] = [header & 1, header >>> 1];
    left -= isPacked ? 8 * count : count;
    if (count === 0 || left < -MOST_PADDING) throw new Error('a run of values is empty, or longer than its page');
    ahead.offset += isPacked ? count * width : Math.ceil(width / 8);
  }
  readRleBitPackedHybrid(reader, width, output, length);
}

function decodeTexts(bytes: Uint8Array, count: number, encoding: Encoding): Texts {
  const reader = readerOf(bytes);
  if (encoding === 'PLAIN') {
    const [starts, ends] = [new Uint32Array(count), new Uint32Array(count)];
    let end = 0;
    for (let at = 0; at < count; at++) {
      starts[at] = end + 4;
      end += 4 + checkedLength(reader.view.getInt32(end, true));
      ends[at] = end;
    }
    checkSize(bytes, end);
    return { bytes, starts, ends };
  }
  if (encoding !== 'DELTA_LENGTH_BYTE_ARRAY' && encoding !== 'DELTA_BYTE_ARRAY') throw unsupported(encoding);
  const shared = encoding === 'DELTA_BYTE_ARRAY' ? unpackDeltas(reader, new Int32Array(count)) : undefined;
  const own = unpackDeltas(reader, new Int32Array(count));
  const offsets = new Uint32Array(count + 1);
  let ownBytes = 0;
  own.forEach((length, at) => {
    ownBytes += checkedLength(length);
    offsets[at + 1] = (offsets[at] as number) + length + checkedLength(shared?.[at] ?? 0);
  });
  const rest = bytes.subarray(reader.offset);
  checkSize(rest, ownBytes);
  return withOffsets(shared ? restorePrefixes(rest, shared, offsets) : rest, offsets);
}

/** UUIDs in their usual spelling, which sorts as their bytes do. No other column may have a fixed length. */
function decodeUuids(bytes: Uint8Array, count: number, encoding: Encoding): Texts {
  if (encoding !== 'PLAIN') throw unsupported(encoding);
  checkSize(bytes, 16 * count);
  const binary = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const spelled = Buffer.alloc(36 * count);
  for (let at = 0; at < count; at++) {
    const hex = binary.toString('hex', 16 * at, 16 * (at + 1));
    spelled.write(hex.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'), 36 * at);
  }
  const offsets = new Uint32Array(count + 1).map((_, at) => 36 * at);
  return withOffsets(spelled, offsets);
}

/** DELTA_BYTE_ARRAY leaves out the start that each string shares with the one before. */
function restorePrefixes(suffixes: Uint8Array, shared: Int32Array, offsets: Uint32Array): Uint8Array {
  const size = offsets[shared.length] as number;
  withinLimit(size + suffixes.length, 'bytes in one page, packed and unpacked together', 'the Parquet table');
  const bytes = new Uint8Array(size);
  for (let at = 0, from = 0, to = 0; at < shared.length; at++) {
    const before = offsets[at - 1] ?? 0;
    bytes.copyWithin(to, before, before + (shared[at] as number));
    for (to += shared[at] as number; to < (offsets[at + 1] as number); ) bytes[to++] = suffixes[from++] as number;
  }
  return bytes;
}

function unpackDeltas<Output extends Int32Array | BigInt64Array>(reader: DataReader, output: Output): Output {
  const ahead = { ...reader };
  const [, miniblocks] = [readVarInt(ahead), readVarInt(ahead)];
  if (miniblocks >>> 0 > MOST_PADDING) throw new Error('a block of values has an impossible size');
  deltaBinaryUnpack(reader, output.length, output);
  return output;
}

function checkedLength(length: number): number {
  if (length < 0) throw new Error('a string has a negative length');
  if (length > LIMITS[NAME_LIMIT]) withinLimit(length, NAME_LIMIT, 'the Parquet table');
  return length;
}

function checkSize(bytes: Uint8Array, size: number): void {
  if (size > bytes.length) throw new Error('a page is shorter than its values');
}

function unsupported(encoding: Encoding): Error {
  return new Error(`the encoding ${encoding} is not supported`);
}
