import type { Digest } from '../../../../schemas/common.ts';
import type { Objects } from '../../../evidence/objects.ts';
import { demand } from '../../../problem.ts';
import type { Workspace } from '../../../workflow/workspace.ts';
import type { Gap } from '../summary.ts';
import { range } from '../table/rows.ts';
import { type Episodes, type Scratch, SPECIFIED, type Specified, type Stored } from '../table/table.ts';
import { ParquetFile } from './file.ts';
import { checkType, sinkFor, sourceType } from './sinks.ts';

const MOST_COLUMNS_NAMED = 11;

/** Copies a Parquet table into scratch, one step a column. It is whole only if there are no gaps. */
export async function readTable(
  digest: Digest,
  context: Workspace & { objects: Objects },
): Promise<{ table: Episodes; gaps: Gap[] }> {
  const key = `table/${digest}`;
  let opened: Promise<ParquetFile> | undefined;
  const open = (): Promise<ParquetFile> => (opened ??= ParquetFile.open(context.objects, digest));

  const { rows, gaps } = await context.step(key, async () => {
    const file = await open();
    return { rows: Number(file.metadata.num_rows), gaps: checkColumns(file.fields.map(({ name }) => name)) };
  });
  const table: Episodes = { rows, columns: {} };
  if (gaps.length > 0) return { table, gaps };
  const nulls: Gap[] = [];
  for (const name of SPECIFIED) {
    const at = `${key}/${name}`;
    const read = await context.step(at, async () => readColumn(await open(), name, context.scratch, at));
    if ('check' in read) nulls.push(read);
    else table.columns[name] = read;
  }
  return { table, gaps: nulls };
}

function checkColumns(names: string[]): Gap[] {
  demand(new Set(names).size === names.length, 'the Parquet table has two columns of one name');
  const missing = SPECIFIED.filter((name) => !names.includes(name));
  const surplus = names.filter((name) => !SPECIFIED.includes(name as Specified));
  return [...columnGap('missing', missing), ...columnGap('surplus', surplus)];
}

function columnGap(fault: 'missing' | 'surplus', columns: string[]): Gap[] {
  const figures = { fault, columns: columns.slice(0, MOST_COLUMNS_NAMED), count: columns.length };
  return columns.length > 0 ? [{ check: 'table_columns', figures }] : [];
}

async function readColumn(file: ParquetFile, name: Specified, scratch: Scratch, key: string): Promise<Stored | Gap> {
  const field = file.fields.find((candidate) => candidate.name === name) ?? { name };
  checkType(name, field);
  const sink = sinkFor(name, { field, rows: Number(file.metadata.num_rows), scratch, key });
  let first = 0;
  for await (const page of file.pages(field)) {
    if (page.firstNull !== undefined) {
      return { check: 'null_value', figures: { column: name, row: first + page.firstNull + 1 } };
    }
    demand(field.logical_type?.type !== 'NULL', `${name} in the Parquet table has values but no type`);
    sink.add(page.values, page.indices ?? range(0, page.rows), first);
    first += page.rows;
  }
  return { ...sink.finish(), written: sourceType(field) };
}
