import type { Field, ImportOptions } from '../../../schemas/corpus.ts';
import type { Case } from '../../../schemas/gates/multilingual.ts';
import { MAX_CASES } from '../../gates/multilingual/corpus.ts';
import { segmentKey } from '../../gates/multilingual/segment.ts';
import { demand, isProblem } from '../../problem.ts';
import { readSheet, type SourceFile } from '../formats/index.ts';
import { isBlank, type Position } from '../formats/sheet.ts';
import { locateField } from './columns.ts';
import { caseReader } from './rows.ts';

interface Place {
  file: string;
  where: Position;
}

export interface RowFault extends Place {
  fault: string;
}

export interface Imported {
  cases: Case[];
  /** Where each case came from, by its ID. */
  places: Map<string, Place>;
  /** Rows that could not be read. */
  bad: RowFault[];
  /** Rows that contradict an earlier one. Unlike bad rows they cannot be skipped, since either may be the wrong one. */
  conflicts: RowFault[];
  /** Rows dropped because they repeat an earlier one. */
  repeats: { row: string; of: string }[];
}

/** Reads every row of every file, and reports what is wrong with each instead of stopping at the first. */
export async function importCases(files: SourceFile[], options: ImportOptions): Promise<Imported> {
  const imported: Imported = { cases: [], places: new Map(), bad: [], conflicts: [], repeats: [] };
  const addCase = caseAdder(imported);
  const unused = new Set(Object.keys(options.set) as Field[]);
  for (const source of files) {
    const file = source.name;
    const { columns, rows } = await readSheet(source, options);
    demand(rows.length > 0, `${file} holds no rows`);
    for (const field of unused) if (locateField(field, columns, options, file) === undefined) unused.delete(field);
    let readCase: ReturnType<typeof caseReader> | undefined;
    for (const { where, cells, fault } of rows) {
      if (!cells) imported.bad.push({ file, where, fault });
      if (!cells || cells.every(isBlank)) continue;
      readCase ??= caseReader(file, columns, options);
      try {
        addCase(readCase(cells), { file, where });
      } catch (error) {
        if (!isProblem(error)) throw error;
        imported.bad.push({ file, where, fault: error.message });
      }
      demand(imported.cases.length <= MAX_CASES, `a corpus holds at most ${MAX_CASES} cases`, 'too_large');
    }
  }
  const [field] = unused;
  demand(!field, `--set ${field} would do nothing, as there is a ${field} column; --column ${field}= ignores that`);
  return imported;
}

export function describePlace({ file, where }: Place): string {
  return `${file}, ${where.unit} ${where.number}`;
}

function caseAdder({ cases, places, conflicts, repeats }: Imported): (item: Case, place: Place) => void {
  const byPrompt = new Map<string, { item: Case; place: Place }>();
  const expectationOf = (item: Case): string => `${item.label} (${item.expected_verdict})`;
  return (item, place) => {
    const key = segmentKey(item) + item.prompt_sha256;
    const samePrompt = byPrompt.get(key);
    const sameId = places.get(item.case_id);
    if (samePrompt && expectationOf(samePrompt.item) === expectationOf(item)) {
      repeats.push({ row: describePlace(place), of: describePlace(samePrompt.place) });
    } else if (samePrompt) {
      const fault = `it is ${expectationOf(item)}, but the same prompt is ${expectationOf(samePrompt.item)} in ${describePlace(samePrompt.place)}`;
      conflicts.push({ ...place, fault });
    } else if (sameId) {
      const fault = `the ID ${item.case_id} is taken by ${describePlace(sameId)}; --column id= makes new IDs`;
      conflicts.push({ ...place, fault });
    } else {
      byPrompt.set(key, { item, place });
      places.set(item.case_id, place);
      cases.push(item);
    }
  };
}
