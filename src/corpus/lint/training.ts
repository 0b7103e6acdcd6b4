import { ImportOptions } from '../../../schemas/corpus.ts';
import { demand } from '../../problem.ts';
import { readSheet, type SourceFile } from '../formats/index.ts';
import { isBlank } from '../formats/sheet.ts';
import { locateField } from '../import/columns.ts';
import { describePlace } from '../import/index.ts';
import type { TrainingPrompt } from './index.ts';

/** The prompts of a training set, in any format that `import` reads. An unreadable row could hide an overlap. */
export async function readTraining(files: SourceFile[], column: string | undefined): Promise<TrainingPrompt[]> {
  const options = ImportOptions.parse({
    columns: column ? { prompt: column } : {},
    header: !/^\d+$/.test(column ?? ''),
  });
  const prompts: TrainingPrompt[] = [];
  for (const file of files) {
    const { columns, rows } = await readSheet(file, options);
    const at = locateField('prompt', columns, options, file.name);
    demand(at !== undefined, `${file.name} has no prompt column; pass --training-column NAME`);
    for (const { where, cells, fault } of rows) {
      const row = describePlace({ file: file.name, where });
      demand(cells, `${row}: ${fault}`);
      const prompt = cells[at];
      if (isBlank(prompt)) continue;
      demand(typeof prompt === 'string', `${row}: the prompt is not text`);
      prompts.push({ row, prompt });
    }
  }
  return prompts;
}
