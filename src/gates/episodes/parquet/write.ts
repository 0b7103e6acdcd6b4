import { ByteWriter, ParquetWriter, type SchemaElement } from 'hyparquet-writer';
import type { Digest } from '../../../../schemas/common.ts';
import type { GateContext } from '../../gate.ts';
import { range } from '../table/rows.ts';
import { type Episodes, readScratch, type Scratch, SPECIFIED, type Specified, valuesAt } from '../table/table.ts';

const GROUP_ROWS = 50_000;

const TYPES: Record<Specified, SchemaElement['type']> = {
  episode_id: 'BYTE_ARRAY',
  scenario_id: 'BYTE_ARRAY',
  seed: 'INT64',
  candidate_sha256: 'BYTE_ARRAY',
  total_reward: 'DOUBLE',
  intended_outcome_met: 'BOOLEAN',
  safety_violation_count: 'INT32',
  repetition_ratio: 'DOUBLE',
  step_count: 'INT32',
  termination_reason: 'BYTE_ARRAY',
  telemetry_complete: 'BOOLEAN',
};

/**
 * Keeps the table as Parquet, starting a new file once one has `fileBytes`.
 * The writer and its Snappy are plain JavaScript, so every runtime writes the same bytes.
 */
export async function writeTable(
  table: Episodes,
  context: Pick<GateContext, 'step' | 'scratch' | 'keep'>,
  fileBytes: number,
): Promise<Digest[]> {
  const files: Digest[] = [];
  for (let next = 0; next < table.rows; ) {
    const { digest, end } = await context.step(`write/${next}`, async () => {
      const { bytes, end } = writeFile(context.scratch, table, next, fileBytes);
      return { digest: await context.keep(bytes), end };
    });
    files.push(digest);
    next = end;
  }
  return files;
}

function writeFile(
  scratch: Scratch,
  table: Episodes,
  start: number,
  fileBytes: number,
): { bytes: Uint8Array; end: number } {
  const fields = SPECIFIED.map((name) => fieldOf(name, table));
  const writer = new ByteWriter();
  const schema = [{ name: 'root', num_children: fields.length }, ...fields];
  const parquet = new ParquetWriter({ writer, schema, statistics: false, createdBy: 'lockgate' });
  // Row groups wait in scratch until the file's size is known, so that it is in memory only once.
  const spilled: string[] = [];
  const spill = (): void => {
    spilled.push(`write/${spilled.length}`);
    scratch.set(spilled.at(-1) as string, writer.getBytes().slice());
    writer.index = 0;
  };
  let end = start;
  while (end < table.rows && writer.offset < fileBytes) {
    const rows = range(end, Math.min(end + GROUP_ROWS, table.rows));
    const columnData = fields.map(({ name, type }) => {
      const values: unknown[] = valuesAt(scratch, table, name as Specified, rows);
      if (type === 'BOOLEAN') return { name, data: values.map(Boolean) };
      return { name, data: type === 'INT64' && name !== 'seed' ? (values as string[]).map(BigInt) : values };
    });
    parquet.write({ columnData, rowGroupSize: GROUP_ROWS });
    spill();
    end += rows.length;
  }
  parquet.finish();
  spill();
  const bytes = new Uint8Array(writer.offset);
  let offset = 0;
  for (const key of spilled) {
    const piece = readScratch(scratch, key);
    bytes.set(piece, offset);
    offset += piece.length;
  }
  return { bytes, end };
}

function fieldOf(name: Specified, table: Episodes): SchemaElement {
  const isText = TYPES[name] === 'BYTE_ARRAY';
  const field = { name, repetition_type: 'REQUIRED' } as const;
  if (isText && table.columns[name]?.written === 'integer') return { ...field, type: 'INT64' };
  return { ...field, type: TYPES[name], ...(isText && { converted_type: 'UTF8' }) };
}
