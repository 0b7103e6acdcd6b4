import type { ImportOptions } from '../../../schemas/corpus.ts';
import { parseCsv } from '../../files/csv.ts';
import { counted } from '../../text/words.ts';
import { countKnownColumns } from '../import/columns.ts';
import { isBlank, type Sheet, type SheetRow } from './sheet.ts';

const SEPARATORS = [',', '\t', ';', '|'];
const HEADER_WITHIN = 30;
const BAD_QUOTE =
  'a quote opens a cell but does not close it; double the quotes inside a cell, or pass --no-quotes if none is quoted';

/** CSV and TSV. The separator and the header row are the pair that names the most known columns. */
export function readDelimited(text: string, usual: string, options: ImportOptions): Sheet {
  const { separator, headerAt } = findLayout(text, usual, options);
  const records = readRecords(text, separator, options.quotes);
  const header = options.header ? records[headerAt]?.cells : records[0]?.cells?.map((_, at) => at + 1);
  const columns = (header ?? []).map(String);
  const repeatsHeader = ({ cells }: SheetRow): boolean =>
    options.header && columns.length > 1 && columns.every((name, at) => cells?.[at] === name);
  const width = columns.findLastIndex((name) => !isBlank(name)) + 1;
  const rows = records
    .slice(options.header ? headerAt + 1 : 0)
    .filter((row) => !repeatsHeader(row))
    .map((row): SheetRow => {
      // A prompt with an unquoted separator would otherwise be cut short without a word.
      if (!row.cells || row.cells.slice(width).every(isBlank)) return row;
      const fault = `it has ${row.cells.length} cells for ${width} columns; quote a cell that holds the separator`;
      return { where: row.where, fault };
    });
  return { columns, rows };
}

function findLayout(text: string, usual: string, options: ImportOptions): { separator: string; headerAt: number } {
  let best = { separator: usual, headerAt: 0, score: 0 };
  for (const separator of new Set([usual, ...SEPARATORS])) {
    const records = readRecords(text.slice(0, 2 ** 20), separator, options.quotes, HEADER_WITHIN);
    const scores = options.header
      ? records.map(({ cells = [] }) => countKnownColumns(cells as string[], options))
      : [evenWidth(records)];
    const score = Math.max(...scores);
    const headerAt = scores.indexOf(score);
    const spaced = options.header && isSpaced(records[headerAt]?.cells as string[] | undefined);
    if (score > best.score) best = { separator: spaced ? `${separator} ` : separator, headerAt, score };
  }
  return best;
}

/** Under a header typed as "id, prompt", the space belongs to the separator and not to the prompt. */
function isSpaced([first, ...rest]: string[] = []): boolean {
  return !first?.startsWith(' ') && rest.length > 0 && rest.every((name) => name.startsWith(' '));
}

/** 1 when the separator cuts every record into the same number of cells, and more than one. */
function evenWidth(records: SheetRow[]): number {
  const widths = new Set(records.map(({ cells }) => cells?.length));
  return Number(widths.size === 1 && !widths.has(1));
}

function readRecords(text: string, separator: string, quotes: boolean, maxRows?: number): SheetRow[] {
  return parseCsv(text, { separator, quotes, maxRows }).map(({ line, cells, swallows }) => {
    const where = { unit: 'line', number: line } as const;
    return swallows === undefined ? { where, cells } : { where, fault: badQuote(swallows) };
  });
}

function badQuote(swallows: number): string {
  if (swallows === 0) return BAD_QUOTE;
  return `${BAD_QUOTE}. It swallows ${Number.isFinite(swallows) ? `the next ${counted(swallows, 'line')}` : 'the rest of the file'}`;
}
