import type { FindingRemedy } from '../../../../schemas/report.ts';
import { demand } from '../../../problem.ts';
import { firstFew } from '../../../text/words.ts';
import type { Population } from '../population.ts';
import type { EpisodeName, Gap } from '../summary.ts';
import { joinOnId, joinOnSeed } from '../table/join.ts';
import { repeatedRows, rowsHolding, rowsOutside } from '../table/rows.ts';
import { arrayOf, type Episodes, namesOf, type Scratch, valuesAt } from '../table/table.ts';
import { nameEpisodes } from '../wording.ts';

const MOST_LISTED = 1000;

const DOMAINS = {
  total_reward: { least: -Number.MAX_VALUE, most: Number.MAX_VALUE, rule: 'finite' },
  repetition_ratio: { least: 0, most: 1, rule: 'from 0 to 1' },
  safety_violation_count: { least: 0, most: Number.MAX_VALUE, rule: '0 or more' },
  step_count: { least: 1, most: Number.MAX_VALUE, rule: '1 or more' },
};

export function checkDistinctIds(scratch: Scratch, table: Episodes): void {
  const repeats = repeatedRows(joinOnId(scratch, table, table));
  demand(repeats.length === 0, `episode IDs are duplicated: ${nameEpisodes(scratch, table, repeats)}`);
}

/** The one candidate that the episodes name, which must be the `expected` one if that is known. */
export function candidateOf(table: Episodes, fromEvents: boolean, expected?: string): string | null {
  // Events without a start name no candidate. They are reported as incomplete.
  const named = namesOf(table, 'candidate_sha256').filter((name) => name || !fromEvents);
  if (fromEvents && named.length === 0) return null;
  const [candidate] = named;
  demand(candidate !== undefined, 'the table has no episodes, so it names no candidate');
  demand(named.length === 1, `the episodes must all be of one candidate, but they name ${firstFew(named)}`);
  demand(/^[a-f\d]{64}$/i.test(candidate), `candidate_sha256 must be 64 hex digits, not ${candidate}`);
  demand(
    !expected || candidate.toLowerCase() === expected,
    `the episodes are of the candidate ${candidate}, but the release's digest is ${expected}`,
  );
  return candidate;
}

/** Every scenario and seed of the population exactly once, and nothing else, each with all of its telemetry. */
export function findGaps(scratch: Scratch, table: Episodes, population: Population): Gap[] {
  const places = joinOnSeed(scratch, population, table);
  const complete = arrayOf(scratch, table, 'telemetry_complete');
  const candidates = arrayOf(scratch, table, 'candidate_sha256');
  const unstarted = namesOf(table, 'candidate_sha256').indexOf('');
  const ran = new Uint8Array(population.rows);
  const isSurplus = new Uint8Array(table.rows);
  for (let row = 0; row < table.rows; row++) {
    if (candidates[row] === unstarted) continue;
    const place = places[row] as number;
    if (place < 0 || ran[place]) isSurplus[row] = 1;
    else ran[place] = 1;
  }
  const [missing, surplus, incomplete] = [rowsHolding(ran, 0), rowsHolding(isSurplus, 1), rowsHolding(complete, 0)];
  // A population can list an episode that it lacked, but no seed twice.
  const ranTwice = surplus.some((row) => (places[row] as number) >= 0);

  const gap = (
    check: `${'missing' | 'surplus'}_episodes` | 'incomplete_telemetry',
    from: Episodes,
    rows: Uint32Array,
    remedy?: FindingRemedy,
  ): Gap[] => {
    if (rows.length === 0) return [];
    const episodes = list(scratch, from, rows.subarray(0, MOST_LISTED));
    return [{ check, figures: { observed: rows.length }, episodes, remedy }];
  };
  return [
    ...gap('missing_episodes', population, missing),
    ...gap('surplus_episodes', table, surplus, ranTwice ? 'fresh_start' : 'publish'),
    ...gap('incomplete_telemetry', table, incomplete),
  ];
}

/** An episode whose telemetry broke off has no defined values. */
export function checkDomains(scratch: Scratch, table: Episodes): void {
  const complete = arrayOf(scratch, table, 'telemetry_complete');
  for (const name of Object.keys(DOMAINS) as (keyof typeof DOMAINS)[]) {
    const { least, most, rule } = DOMAINS[name];
    const values = arrayOf(scratch, table, name);
    const outside = rowsOutside(values, least, most).filter((row) => complete[row]);
    const where = nameEpisodes(scratch, table, outside);
    demand(outside.length === 0, `${name} must be ${rule}, but is ${values[outside[0] as number]}; see ${where}`);
  }
}

function list(scratch: Scratch, table: Episodes, rows: Uint32Array): EpisodeName[] {
  const ids = table.columns.episode_id && valuesAt(scratch, table, 'episode_id', rows);
  const seeds = valuesAt(scratch, table, 'seed', rows);
  return valuesAt(scratch, table, 'scenario_id', rows).map((scenario_id, at) => {
    return { episode_id: ids?.[at], scenario_id, seed: String(seeds[at]) };
  });
}
