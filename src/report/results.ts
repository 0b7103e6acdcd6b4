import { stringify } from 'csv-stringify/sync';
import type { Objects } from '../evidence/objects.ts';
import { pageResults, type ResultRow, rowsOn } from '../gates/reports.ts';
import { sum } from '../lists.ts';
import { visible, visibleLines } from '../text/visible.ts';
import type { ReportedGate } from './subject.ts';
import { type Cells, type Filter, type ResultListing, SEARCH } from './view.ts';
import { viewFor } from './views.ts';

/** The results of one gate that a reviewer should look at. It holds one stored page at a time. */
export class Results {
  readonly listing: ResultListing<unknown, unknown>;
  readonly #quoter;

  constructor(
    readonly gate: ReportedGate,
    private readonly objects: Objects,
    readonly withText = false,
  ) {
    this.listing = viewFor(gate.kind).listing;
    this.#quoter = withText && gate.corpus ? this.listing.quoter?.(objects, gate.corpus) : undefined;
  }

  /** Up to `limit` rows from a cursor on, and the cursor of what follows. */
  async from(cursor: string, limit: number, filter: Filter): Promise<{ rows: ResultRow[]; next?: string }> {
    const found = await pageResults(this.objects, this.gate.report.results, { cursor, limit }, this.#matcher(filter));
    return { rows: await this.#quoted(found.rows), next: found.cursor };
  }

  /** Up to `limit` rows, worst segment first. Segments share the limit evenly, so none crowds out another. */
  async sample(limit: number): Promise<{ rows: ResultRow[]; total: number }> {
    const [column = '', subjects = []] = Object.entries(this.listing.facets(this.gate.report))[0] ?? [];
    const places = new Map<unknown, number>(subjects.map((subject, place) => [subject, place]));
    const seen = new Map<number, number>();
    let kept: (ResultRow & { place: number; rank: number })[] = [];
    for (const page of this.gate.report.results.keys()) {
      for (const row of await this.#rowsOn(page, {})) {
        const place = places.get(this.listing.cells(row.result)[column]) ?? places.size;
        const rank = seen.get(place) ?? 0;
        seen.set(place, rank + 1);
        kept.push({ ...row, place, rank });
      }
      kept = kept.sort((a, b) => a.rank - b.rank || a.place - b.place).slice(0, limit);
    }
    const rows = await this.#quoted(kept);
    const total = sum(seen.values());
    return { rows: rows.sort((a, b) => a.place - b.place || a.rank - b.rank), total };
  }

  /** All that pass the filter, as pieces of one CSV file. */
  async *export(filter: Filter): AsyncGenerator<string> {
    let header = true;
    for (const page of this.gate.report.results.keys()) {
      const rows = await this.#quoted(await this.#rowsOn(page, filter));
      if (rows.length === 0) continue;
      yield this.csv(rows, header);
      header = false;
    }
  }

  /** The BOM tells Excel that this is UTF-8. */
  csv(rows: ResultRow[], header = true): string {
    const { cells, textCells } = this.listing;
    const records = rows.map(({ result }) => ({ ...cells(result), ...(this.withText && textCells?.(result)) }));
    return stringify(records, { header, bom: header, quoted_string: true, cast: { string: escapeFormula } });
  }

  #rowsOn(page: number, filter: Filter): Promise<ResultRow[]> {
    return rowsOn(this.objects, this.gate.report.results, page, this.#matcher(filter));
  }

  #matcher(filter: Filter): (result: unknown) => boolean {
    const { includes, cells } = this.listing;
    return (result) => includes(result, this.gate.report) && this.#passes(cells(result), filter);
  }

  /** Values are compared as a page spells them. */
  #passes(cells: Cells, filter: Filter): boolean {
    const spelt = (column = ''): string => visible(String(cells[column]));
    return Object.entries(filter).every(([column, value]) =>
      column === SEARCH
        ? spelt(this.listing.columns[0]).toLowerCase().includes(value.toLowerCase())
        : spelt(column) === value,
    );
  }

  async #quoted<Own extends ResultRow>(rows: Own[]): Promise<Own[]> {
    if (!this.#quoter) return rows;
    const quoted: Own[] = [];
    for (const page of new Set(rows.map((row) => row.page))) {
      const own = rows.filter((row) => row.page === page);
      const unquoted = own.map(({ result }) => result);
      const results = await this.#quoter.quote(page, unquoted);
      quoted.push(...own.map((row, at) => ({ ...row, result: results[at] })));
    }
    return quoted;
  }
}

/** Keeps a spreadsheet from running a cell as a formula. The library's own option would spoil negative numbers. */
function escapeFormula(text: string): string {
  return visibleLines(text).replace(/^(?=\s*[=+\-@＝＋－＠])/, "'");
}
