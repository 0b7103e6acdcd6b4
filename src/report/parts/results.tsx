import type { Child } from 'hono/jsx';
import { visible } from '../../text/visible.ts';
import { capitalised, spaced } from '../../text/words.ts';
import { type Filter, type Html, type ResultListing, SEARCH } from '../view.ts';

interface FiltersProps {
  facets: Record<string, string[]>;
  filter: Filter;
  /** Further fields and buttons. */
  children?: Child;
}

export function Filters({ facets, filter, children }: FiltersProps): Html {
  return (
    <form class="filters">
      {Object.entries(facets)
        .filter(([, values]) => values.length > 0)
        .map(([column, values]) => (
          <label>
            {headingOf(column)}
            <select name={column}>
              <option value="">All</option>
              {values.map(visible).map((value) => (
                <option value={value} selected={filter[column] === value}>
                  {value}
                </option>
              ))}
            </select>
          </label>
        ))}
      <label>
        ID contains
        <input type="search" name={SEARCH} value={filter[SEARCH]} />
      </label>
      {children}
    </form>
  );
}

interface LinesProps<Result> {
  listing: ResultListing<never, Result>;
  results: Result[];
  withText?: boolean;
}

/** A line for each result, which unfolds to all that is known of it. */
export function Lines<Result>({ listing: { columns, cells, Detail }, results, withText }: LinesProps<Result>): Html {
  return (
    <div class="results">
      <div class="line" aria-hidden="true">
        {columns.map((column) => (
          <span>{headingOf(column)}</span>
        ))}
      </div>
      {results.map((result) => (
        <details>
          <summary class="line">
            {columns.map((column) => (
              <bdi data-column={column} data-label={headingOf(column)}>
                {visible(String(cells(result)[column]))}
              </bdi>
            ))}
          </summary>
          <div class="detail">{Detail({ result, withText })}</div>
        </details>
      ))}
    </div>
  );
}

function headingOf(column: string): string {
  return capitalised(spaced(column.replace(/_id$/, '')));
}
