import { parse } from 'csv-parse/sync';

const LINE_BREAK = /\r\n|\r|\n/g;

export interface CsvRecord {
  /** The line that it starts on, and its row in a spreadsheet. */
  line: number;
  row: number;
  cells: string[];
  /** If a quote opens a cell but does not close it: how many further lines the cell has taken in; Infinity for all. */
  swallows?: number;
}

export interface CsvOptions {
  /** One character, and perhaps a space that may follow it. */
  separator: string;
  /** With false, a quote is text wherever it stands. */
  quotes?: boolean;
  maxRows?: number;
}

/** The records that hold something. */
export function parseCsv(text: string, { separator, quotes = true, maxRows }: CsvOptions): CsvRecord[] {
  const records: CsvRecord[] = [];
  const wellQuoted = quotingRule(separator);
  let [line, row] = [1, 1];
  function take({ record: cells, raw }: { record: string[]; raw: string }): null {
    const isSound = !quotes || !raw.includes('"') || wellQuoted.test(raw);
    if (!isSound) records.push({ line, row, cells, swallows: raw.trimEnd().match(LINE_BREAK)?.length ?? 0 });
    else if (cells.some((cell) => cell.trim())) records.push({ line, row, cells });
    line += raw.match(LINE_BREAK)?.length ?? 0;
    row++;
    return null;
  }
  try {
    parse(text, {
      delimiter: [separator, separator.charAt(0)],
      record_delimiter: ['\r\n', '\n', '\r'],
      quote: quotes && '"',
      relax_quotes: true,
      relax_column_count: true,
      raw: true,
      to: maxRows,
      on_record: take as never,
    });
  } catch (error) {
    if ((error as { code?: string }).code !== 'CSV_QUOTE_NOT_CLOSED') throw error;
    records.push({ line, row, cells: [], swallows: Number.POSITIVE_INFINITY });
  }
  return records;
}

/** The items of a list such as `a, "b, c"`, without the spaces round them. Undefined if it has a stray quote. */
export function splitAtCommas(list: string): string[] | undefined {
  try {
    const rows: string[][] = parse(list, { trim: true, relax_quotes: true, relax_column_count: true });
    return rows.flat().filter(Boolean);
  } catch {
    return undefined;
  }
}

/** A quote inside a plain cell is text. One that starts a cell must end it, or it swallows the rows that follow. */
function quotingRule([separator, space = '']: string): RegExp {
  const cell = `(?:"[^"]*(?:""[^"]*)*"|[^"${separator}\\r\\n][^${separator}\\r\\n]*|)`;
  const between = space ? `[${separator}](?: |(?! ))` : `[${separator}]`;
  return new RegExp(`^${cell}(?:${between}${cell})*[\\r\\n]*$`);
}
