import { parquetMetadata, parquetReadObjects } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { sumBy } from '../../lists.ts';
import { demand, isProblem, messageOf, Problem } from '../../problem.ts';
import { MAX_FILE_BYTES } from './index.ts';
import { numbered, type Sheet, sheetOfItems } from './sheet.ts';

/** A few bytes can stand for any number of equal rows. This leaves room for repeats beside the most cases. */
const MAX_ROWS = 1_000_000;

// The library's own decoder drops a prompt's leading U+FEFF and replaces bad bytes.
const exact = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

export async function readParquet(bytes: Uint8Array, name: string): Promise<Sheet> {
  const records = await readRecords(new Uint8Array(bytes).buffer, name).catch((error: unknown) => {
    if (isProblem(error)) throw error;
    throw new Problem('invalid', `${name} is not a readable Parquet file: ${messageOf(error)}`);
  });
  return sheetOfItems(numbered(records, 'row'));
}

async function readRecords(file: ArrayBuffer, name: string): Promise<object[]> {
  const { row_groups: groups } = parquetMetadata(file);
  const rows = sumBy(groups, (group) => Number(group.num_rows));
  const unpacked = sumBy(groups, (group) => Number(group.total_byte_size));
  demand(rows <= MAX_ROWS, `${name} has more than ${MAX_ROWS.toLocaleString('en-US')} rows`, 'too_large');
  demand(unpacked <= MAX_FILE_BYTES, `${name} unpacks to over 500 MiB`, 'too_large');
  const parsers = { stringFromBytes: (text?: Uint8Array) => text && exact.decode(text) };
  return parquetReadObjects({ file, compressors, parsers });
}
