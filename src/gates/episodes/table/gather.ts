import type { Workspace } from '../../../workflow/workspace.ts';
import { TableBuilder } from './builder.ts';
import { range } from './rows.ts';
import { type Episodes, readScratch, rowsAt } from './table.ts';

const STEP_ROWS = 2 ** 18;
const BATCH_ROWS = 2 ** 14;

/** Some rows of a table. Under `kept`, scratch holds a byte a row, which is 1 for those. */
interface Selection {
  table: Episodes;
  kept: string;
}

/** A new table of the selected rows, in order. */
export async function gather(selections: Selection[], key: string, workspace: Workspace): Promise<Episodes> {
  const { scratch } = workspace;
  let gathered = new TableBuilder(scratch, key).finish();
  for (const [number, { table, kept }] of selections.entries()) {
    for (let first = 0; first < table.rows; first += STEP_ROWS) {
      gathered = await workspace.step(`${key}/${number}/${first}`, async () => {
        const builder = new TableBuilder(scratch, key, gathered);
        const flags = readScratch(scratch, kept);
        const rows = range(first, Math.min(first + STEP_ROWS, table.rows)).filter((row) => flags[row]);
        for (let at = 0; at < rows.length; at += BATCH_ROWS) {
          for (const row of rowsAt(scratch, table, [...rows.subarray(at, at + BATCH_ROWS)])) builder.add(row);
        }
        return builder.finish();
      });
    }
  }
  return gathered;
}
