import type { Child } from 'hono/jsx';
import type { JSX } from 'hono/jsx/jsx-runtime';
import type { BaselineHistory } from '../../schemas/baseline.ts';
import type { Digest } from '../../schemas/common.ts';
import type { WordedReport } from '../../schemas/report.ts';
import type { Objects } from '../evidence/objects.ts';
import type { Table } from '../text/table.ts';

export type Html = JSX.Element | null;

/** How one kind of gate is shown, in the Worker's pages and in report.html alike. */
export interface GateView<Summary, Result = unknown> {
  /** What to do about a finding, for the remedies that differ from gate to gate. */
  advice: Record<'new_candidate' | 'more_cases', string>;
  /** The report's main figures, worst row first. The first column names the segment or scenario. */
  table(report: WordedReport<Summary>): Table;
  /** Every rate that is held against a limit. The one with the least room stands for the report in a trend. */
  rooms(report: WordedReport<Summary>): Headroom[];
  Figures(props: FigureProps<Summary>): Html | Promise<Html>;
  listing: ResultListing<Summary, Result>;
}

export interface Headroom {
  subject: string;
  measure: string;
  /** The distance from the limit to the figure that the gate judges by. Negative beyond the limit. */
  room: number;
}

/** What the reader may see. */
export interface Access {
  /** Absent when the pages of results cannot be read. */
  objects?: Objects;
  /** Whether prompts, replies, states and actions may be quoted. */
  withText?: boolean;
}

export interface FigureProps<Summary> extends Access {
  report: WordedReport<Summary>;
  baselines?: BaselineHistory;
  /** The attributes of a link to the results that pass a filter. */
  linkTo(filter: Filter): Record<string, string>;
}

/** The value that each of some columns must have. */
export type Filter = Record<string, string>;
/** The filter's key for text that a result's name must contain. */
export const SEARCH = 'search';

export type Cells = Record<string, string | number>;

/** The results that a reviewer should look at. */
export interface ResultListing<Summary, Result> {
  title: string;
  /** The columns shown while a result is folded. The first names it. */
  columns: string[];
  includes(result: Result, report: WordedReport<Summary>): boolean;
  /** Every column of the CSV. They hold no corpus text. */
  cells(result: Result): Cells;
  /** Further columns, for a reader who may see text. */
  textCells?(result: Result): Cells;
  /** For results that hold prompts, replies, states or actions: the result without them. */
  withoutText?(result: Result): unknown;
  /** The columns to filter by, with their values, worst first. The first is the segment or scenario. */
  facets(report: WordedReport<Summary>): Record<string, string[]>;
  /** For results that lack their text: finds it in the corpus. */
  quoter?(objects: Objects, corpus: Digest): Quoter<Result>;
  Detail(props: { result: Result; withText?: boolean }): Child;
}

export interface Quoter<Result> {
  /** Adds their text to results that all come from one stored page. */
  quote(page: number, results: Result[]): Promise<Result[]>;
}
