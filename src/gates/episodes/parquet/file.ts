import type { CompressionCodec, Compressors, FileMetaData, SchemaElement } from 'hyparquet';
import { parquetMetadata, parquetSchema } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import { decompressPage } from 'hyparquet/src/datapage.js';
import type { PageHeader } from 'hyparquet/src/types.js';
import type { Digest } from '../../../../schemas/common.ts';
import type { Objects } from '../../../evidence/objects.ts';
import { isProblem, messageOf, Problem } from '../../../problem.ts';
import { LIMITS, withinLimit } from '../limits.ts';
import { decompressorsFor } from './codecs.ts';
import { decodeIndices, decodeValues, readerOf, readRuns, type Values } from './values.ts';

const WHAT = 'the Parquet table';
const READ_AHEAD_BYTES = 4 * 2 ** 20;
const MAX_HEADER_BYTES = 2 ** 15;

/** `values` are the page's rows, or with `indices` its dictionary. A page with a null has only that null's place. */
type Page = { rows: number; values: Values; indices?: Uint32Array; firstNull?: never } | { firstNull: number };

/** A stored Parquet file, read by range one page at a time, so that the size of a row group does not matter. */
export class ParquetFile {
  #window: Uint8Array = new Uint8Array();
  #windowStart = 0;

  private constructor(
    readonly objects: Objects,
    readonly digest: Digest,
    readonly metadata: FileMetaData,
    readonly fields: SchemaElement[],
  ) {}

  static async open(objects: Objects, digest: Digest): Promise<ParquetFile> {
    const size = await objects.size(digest);
    const tail = size < 12 ? new Uint8Array() : await objects.range(digest, size - 8, 8);
    if (String.fromCharCode(...tail.subarray(4)) !== 'PAR1') damaged('it is cut short, or is another kind of file');
    const footerSize = readerOf(tail).view.getUint32(0, true) + 8;
    if (footerSize > size) damaged('its footer is longer than the file');
    withinLimit(footerSize, 'bytes in its footer', WHAT);
    const footer = await objects.range(digest, size - footerSize, footerSize);
    return decoding(() => {
      const metadata = parquetMetadata(footer, { geoparquet: false });
      const rows = metadata.row_groups.reduce((sum, group) => sum + group.num_rows, 0n);
      if (rows !== metadata.num_rows || rows < 0) damaged('its row groups do not add up to its row count');
      withinLimit(Number(rows), 'episodes', WHAT);
      const fields = parquetSchema(metadata).children.map(({ element }) => element);
      return new ParquetFile(objects, digest, metadata, fields);
    });
  }

  async *pages(field: SchemaElement): AsyncGenerator<Page> {
    const chunks = decoding(() => this.#chunksOf(field));
    for (const [at, { start, end, rows, codec }] of chunks.entries()) {
      // Small row groups lie close together, and one read serves several of them.
      const near = chunks.slice(at, at + 1000).findLast((chunk) => chunk.end <= start + READ_AHEAD_BYTES);
      const reach = Math.max(end, near?.end ?? 0);
      const decoder = new PageDecoder(field, rows, codec, await decompressorsFor(codec));
      for (let offset = start; decoder.rowsLeft > 0; ) {
        if (offset >= end) damaged(`${field.name} has too few values`);
        const reader = readerOf(await this.#read(offset, Math.min(MAX_HEADER_BYTES, end - offset), reach));
        const header = decoding(() => parquetHeader(reader));
        const [packed, unpacked] = [header.compressed_page_size, header.uncompressed_page_size];
        if (!areCounts(packed, unpacked)) damaged('a page has no size');
        const held = packed + (codec === 'UNCOMPRESSED' ? 0 : unpacked);
        withinLimit(held, 'bytes in one page, packed and unpacked together', WHAT);
        const page = await this.#read(offset + reader.offset, packed, reach).then((bytes) => {
          return decoding(() => decoder.decode(header, bytes));
        });
        offset += reader.offset + packed;
        if (page) yield page;
      }
    }
  }

  #chunksOf(field: SchemaElement): { start: number; end: number; rows: number; codec: CompressionCodec }[] {
    return this.metadata.row_groups.map(({ columns, num_rows }) => {
      const chunk = columns.find(({ meta_data }) => meta_data?.path_in_schema[0] === field.name)?.meta_data;
      if (!chunk || num_rows < 0) damaged(`a row group lacks ${field.name}`);
      const start = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
      const end = start + Number(chunk.total_compressed_size);
      if (!(start >= 0 && end >= start)) damaged(`${field.name} lies outside the file`);
      return { start, end, rows: Number(num_rows), codec: chunk.codec };
    });
  }

  async #read(offset: number, length: number, reach: number): Promise<Uint8Array> {
    const held = offset >= this.#windowStart && offset + length <= this.#windowStart + this.#window.length;
    const wanted = Math.max(length, Math.min(READ_AHEAD_BYTES, reach - offset));
    const window = held ? this.#window : await this.objects.range(this.digest, offset, wanted);
    const from = held ? offset - this.#windowStart : 0;
    if (from + length > window.length) damaged('a page lies outside the file');
    // A page that is larger than the window is not held on to.
    if (!held && wanted <= READ_AHEAD_BYTES) [this.#window, this.#windowStart] = [window, offset];
    return window.subarray(from, from + length);
  }
}

/** Decodes the pages of one column chunk, in order. */
class PageDecoder {
  #dictionary?: { values: Values; size: number };

  constructor(
    readonly field: SchemaElement,
    public rowsLeft: number,
    readonly codec: CompressionCodec,
    readonly decompressors: Compressors,
  ) {}

  decode(header: PageHeader, packed: Uint8Array): Page | undefined {
    const type = this.field.type ?? damaged(`${this.field.name} has no type`);
    if (header.type === 'DICTIONARY_PAGE') {
      const size = header.dictionary_page_header?.num_values ?? -1;
      if (!areCounts(size) || size > LIMITS.episodes) damaged('a dictionary has an impossible size');
      const bytes = this.#unpack(packed, header.uncompressed_page_size);
      this.#dictionary = { values: size ? decodeValues(bytes, size, type, 'PLAIN') : new Int32Array(), size };
      return undefined;
    }
    const { num_values: rows, encoding } =
      header.data_page_header_v2 ?? header.data_page_header ?? damaged('a page is of an unknown kind');
    if (!areCounts(rows) || rows > this.rowsLeft) damaged(`${this.field.name} has too many values`);
    this.rowsLeft -= rows;
    if (rows === 0) return undefined;
    const { firstNull, bytes } = this.#splitLevels(header, packed, rows);
    if (firstNull >= 0) return { firstNull };
    if (!encoding.endsWith('_DICTIONARY')) return { rows, values: decodeValues(bytes, rows, type, encoding) };
    const { values, size } = this.#dictionary ?? damaged('a page has no dictionary');
    return { rows, values, indices: decodeIndices(bytes, rows, size) };
  }

  /** Definition levels come before the values: inside the compressed bytes in version 1, outside them in version 2. */
  #splitLevels(header: PageHeader, packed: Uint8Array, rows: number): { firstNull: number; bytes: Uint8Array } {
    const v2 = header.data_page_header_v2;
    if (v2 && !areCounts(v2.repetition_levels_byte_length, v2.definition_levels_byte_length))
      damaged('the levels of a page have no size');
    const page = v2 ? packed : this.#unpack(packed, header.uncompressed_page_size);
    const reader = readerOf(page);
    reader.offset = v2?.repetition_levels_byte_length ?? 0;
    const present = new Uint8Array(this.field.repetition_type === 'OPTIONAL' ? rows : 0);
    if (present.length) readRuns(reader, 1, present, v2?.definition_levels_byte_length);
    const firstNull = present.indexOf(0);
    const rest = page.subarray(reader.offset);
    const isPacked = v2 && v2.is_compressed !== false && firstNull < 0;
    return { firstNull, bytes: isPacked ? this.#unpack(rest, header.uncompressed_page_size - reader.offset) : rest };
  }

  #unpack(packed: Uint8Array, size: number): Uint8Array {
    return size === 0 ? new Uint8Array() : decompressPage(packed, size, this.codec, this.decompressors);
  }
}

/** A damaged header may give any field a value of any type. */
function areCounts(...values: number[]): boolean {
  return values.every((value) => Number.isInteger(value) && value >= 0);
}

/** Whatever goes wrong in decoding is the file's fault. Reads stay outside, since their failures may be transient. */
function decoding<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    if (isProblem(error)) throw error;
    damaged(messageOf(error));
  }
}

function damaged(cause: string): never {
  throw new Problem('invalid', `${WHAT} cannot be read: ${cause}`);
}
