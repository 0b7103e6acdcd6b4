/** Rows of text under a header, for a terminal or a page to lay out. */
export interface Table {
  columns: string[];
  rows: string[][];
}
