import { type CsvRecord, parseCsv } from '../../files/csv.ts';
import { demand, Problem } from '../../problem.ts';
import { type Located, readPromptText } from './documents.ts';

/** `type: value`, `similar(0.8): value`, or a type that needs no value, such as `is-json`. */
const TYPED = /^([a-z][a-z0-9-]*)(?:\(([\d.]+)\))?\s*:(.*)$|^((?:not-)?(?:is|contains)-[a-z-]+)$/s;

/** promptfoo's table of tests: a column is a variable, unless its name starts with two underscores. */
export async function readCsvTests(path: string): Promise<Located[]> {
  const rows = parseRows(await readPromptText(path), path);
  const headerAt = rows.findIndex(({ cells }) => cells.map(columnName).some(isExpected));
  const names = rows[headerAt]?.cells.map(columnName);
  demand(names, `${path} has no column named __expected`);
  const repeated = names.find((name, at) => name && names.indexOf(name) < at);
  demand(!repeated, `${path} has two columns named ${repeated}`);
  return rows.slice(headerAt + 1).map(({ row, cells }) => {
    const where = `${path} row ${row}`;
    return { value: testOf(names, cells, where), where };
  });
}

function parseRows(text: string, path: string): CsvRecord[] {
  const separator = /([,;\t])[ "]*__expected|__expected\d*[ "]*([,;\t])/i.exec(text)?.slice(1).find(Boolean) ?? ',';
  const rows = parseCsv(text, { separator });
  // A cell such as `"Paris" is right` is text, as it is to promptfoo. One that takes in the next row would lose a test.
  const broken = rows.find(({ swallows }) => swallows);
  demand(!broken, `${path} has a quote on line ${broken?.line} that is not closed; double the quotes inside a cell`);
  return rows;
}

function testOf(names: string[], cells: string[], where: string): unknown {
  const stray = cells.some((cell, at) => cell.trim() && !names[at]);
  demand(!stray, `${where} has a cell in a column with no name; put quotes around a cell that holds the separator`);
  const vars: [string, string][] = [];
  const metadata: [string, string][] = [];
  const options: Record<string, string> = {};
  const assert: unknown[] = [];
  let description: string | undefined;
  for (const [at, name] of names.entries()) {
    const cell = cells[at] ?? '';
    if (name && !name.startsWith('__')) vars.push([name, cell]);
    else if (!cell.trim() || name === '__metric') continue;
    else if (isExpected(name)) assert.push(assertionOf(cell.trim()));
    else if (name === '__description') description = cell;
    else if (name === '__prefix' || name === '__suffix') options[name.slice(2)] = cell;
    else if (name.startsWith('__metadata:')) metadata.push([name.slice('__metadata:'.length), cell]);
    else throw new Problem('invalid', `${where}: the column ${name} is not supported`);
  }
  return { description, vars: Object.fromEntries(vars), metadata: Object.fromEntries(metadata), options, assert };
}

function columnName(cell: string): string {
  return cell.trim().replace(/^__.*/s, (name) => name.toLowerCase());
}

function isExpected(name: string): boolean {
  return /^__expected\d*$/.test(name);
}

/** A cell that names no type means `equals`. One that looks as if it did is never read that way. */
function assertionOf(cell: string): unknown {
  const [, type, threshold, value, bare] = TYPED.exec(cell) ?? [];
  if (bare) return { type: bare };
  if (!type) return { type: 'equals', value: cell };
  return { type, value: value?.trim() || undefined, threshold: threshold ? Number(threshold) : undefined };
}
