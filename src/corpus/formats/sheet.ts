import { demand } from '../../problem.ts';

/** A file of any format as named columns and rows. */
export interface Sheet {
  columns: string[];
  rows: SheetRow[];
}

/** How a message points at a row, such as line 12. */
export interface Position {
  unit: 'line' | 'row' | 'item';
  number: number;
}

export type SheetRow = { where: Position } & ({ cells: unknown[]; fault?: never } | { cells?: never; fault: string });

/** One item of a structured file, or why it could not be read. */
export type Item = { where: Position; value?: unknown; fault?: string };

/** Objects as rows. A nested object gives columns such as `vars.prompt`, and a bare string is a prompt. */
export function sheetOfItems(items: Item[]): Sheet {
  const positions = new Map<string, number>();
  function fill(cells: unknown[], record: object, prefix: string): unknown[] {
    for (const [key, value] of Object.entries(record)) {
      const name = prefix + key;
      if (!prefix && isRecord(value)) fill(cells, value, `${name}.`);
      else cells[positions.get(name) ?? positions.set(name, positions.size).size - 1] = value;
    }
    return cells;
  }
  const rows = items.map(({ where, value, fault }): SheetRow => {
    const record = typeof value === 'string' ? { prompt: value } : value;
    return isRecord(record) ? { where, cells: fill([], record, '') } : { where, fault: fault ?? 'it is not an object' };
  });
  return { columns: [...positions.keys()], rows };
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isBlank(cell: unknown): boolean {
  return cell === undefined || cell === null || (typeof cell === 'string' && cell.trim() === '');
}

/** The file's list, which may stand under a key such as `cases` or `data`. A lone object is one row. */
export function listIn(value: unknown, name: string): unknown[] {
  if (Array.isArray(value)) return value;
  demand(isRecord(value), `${name} must hold a list of rows`);
  const lists = Object.entries(value).filter(([, item]) => Array.isArray(item) && item.some(isRecord));
  demand(lists.length < 2, `${name} holds several lists (${lists.map(([key]) => key).join(', ')}); keep one`);
  return (lists[0]?.[1] ?? (Array.isArray(value.prompts) ? value.prompts : [value])) as unknown[];
}

export function numbered(values: unknown[], unit: Position['unit'] = 'item'): Item[] {
  return values.map((value, at) => ({ where: { unit, number: at + 1 }, value }));
}
