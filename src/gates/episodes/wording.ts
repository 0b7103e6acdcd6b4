import { someOf } from '../../text/words.ts';
import { type Episodes, type Scratch, valuesAt } from './table/table.ts';

const MOST_NAMED = 5;

// For the messages that refuse invalid input, which are no part of a report.

/** The first of these rows by ID, and how many more there are. */
export function nameEpisodes(scratch: Scratch, table: Episodes, rows: Uint32Array): string {
  return someOf(valuesAt(scratch, table, 'episode_id', rows.subarray(0, MOST_NAMED)), rows.length);
}

/** The same by scenario and seed. */
export function nameSeeds(scratch: Scratch, table: Episodes, rows: Uint32Array): string {
  const named = rows.subarray(0, MOST_NAMED);
  const seeds = valuesAt(scratch, table, 'seed', named);
  const names = valuesAt(scratch, table, 'scenario_id', named).map((scenario, at) => `${scenario} seed ${seeds[at]}`);
  return someOf(names, rows.length);
}
