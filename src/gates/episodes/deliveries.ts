import type { Digest } from '../../../schemas/common.ts';
import type { Objects } from '../../evidence/objects.ts';
import type { Workspace } from '../../workflow/workspace.ts';
import { type Agreed, checkAgreement } from './events/agreement.ts';
import { type DeriveOptions, deriveTable } from './events/derive.ts';
import type { EventsFile } from './events/parts.ts';
import type { EventIndex } from './events/traces.ts';
import { withinLimit } from './limits.ts';
import { readTable } from './parquet/read.ts';
import type { Population } from './population.ts';
import type { EpisodesNote, Gap } from './summary.ts';
import { gather } from './table/gather.ts';
import { joinOnSeed } from './table/join.ts';
import { arrayOf, type Episodes, namesOf, writtenAs } from './table/table.ts';

/** What one push, or the runner, handed over. */
export interface Submitted {
  events: EventsFile[];
  table?: Digest;
}

/** The episodes that count. Without events they are the supplied table's, and `index` is empty. */
export interface Received extends Partial<Agreed> {
  index: EventIndex;
  /** The supplied table that holds exactly these episodes, if there is one. */
  file?: Digest;
  gaps: Gap[];
  notes: EpisodesNote[];
}

/** Episodes that were derived from events, and so always have a table. */
type FromEvents = Received & Agreed;

type Context = Workspace & { objects: Objects };

export async function receive(
  deliveries: Submitted[],
  population: Population,
  image: string | undefined,
  context: Context,
): Promise<Received> {
  const withEvents = deliveries.filter(({ events }) => events.length > 0);
  const loneTables = deliveries.flatMap(({ events, table }) => (events.length === 0 && table ? [table] : []));
  withinLimit(withEvents.length, 'pushes of events', 'the evidence');
  if (withEvents.length === 0) {
    const [file] = loneTables;
    const { table, gaps } = file ? await readTable(file, context) : { table: undefined, gaps: [] };
    return { table: gaps.length === 0 ? table : undefined, file, gaps, index: [], notes: [] };
  }

  const each: FromEvents[] = [];
  for (const [number, delivery] of withEvents.entries()) {
    const firstPart = each.flatMap(({ index }) => index).reduce((sum, { parts }) => sum + parts, 0);
    each.push(await receiveOne(delivery, { key: `events/${number}`, firstPart, image }, context));
  }
  let received = each.length === 1 ? (each[0] as FromEvents) : await combine(each, population, context);
  for (const file of loneTables) received = await withTable(received, file, `lone/${file}`, context);
  return received;
}

/** One delivery's table, derived from its events and checked against the table that came with them. */
export async function receiveOne(
  { events, table: file }: Submitted,
  options: DeriveOptions,
  context: Context,
): Promise<FromEvents> {
  const { table, parts } = await deriveTable(events, options, context);
  const index = events.map((source, at) => ({ source, parts: parts[at] as number }));
  const received = { table, index, gaps: [], notes: [] };
  return file ? withTable(received, file, `${options.key}/agreed`, context) : received;
}

async function withTable(received: FromEvents, file: Digest, key: string, context: Context): Promise<FromEvents> {
  const { table, gaps } = await readTable(file, context);
  if (gaps.length > 0) return { ...received, file, gaps };
  return { ...received, file, rounded: undefined, ...(await checkAgreement(received.table, table, key, context)) };
}

/**
 * An episode, once run, stands, so that nobody can rerun until green: a later push only fills in what is missing.
 * One with broken telemetry counts as missing, unless it had already ended badly. A violation stands whenever it came.
 */
async function combine(each: FromEvents[], population: Population, context: Context): Promise<FromEvents> {
  const { scratch } = context;
  const repeats = await context.step('first-runs', async () => {
    const firstPush = new Uint8Array(population.rows);
    for (const [number, { table }] of each.entries()) {
      const violations = arrayOf(scratch, table, 'safety_violation_count');
      for (const [row, place] of joinOnSeed(scratch, population, table).entries()) {
        if (place >= 0 && violations[row]) firstPush[place] ||= number + 1;
      }
    }
    let repeated = 0;
    for (const [number, { table }] of each.entries()) {
      const places = joinOnSeed(scratch, population, table);
      const complete = arrayOf(scratch, table, 'telemetry_complete');
      const violations = arrayOf(scratch, table, 'safety_violation_count');
      const met = arrayOf(scratch, table, 'intended_outcome_met');
      const reasons = arrayOf(scratch, table, 'termination_reason');
      const unended = namesOf(table, 'termination_reason').indexOf('');
      const isBad = (row: number): boolean => Boolean(violations[row]) || (!met[row] && reasons[row] !== unended);
      const kept = Uint8Array.from(places, (place, row) => {
        const owner = firstPush[place];
        if (owner && owner !== number + 1) {
          repeated++;
          return 0;
        }
        if (!complete[row] && !isBad(row) && number < each.length - 1) return 0;
        if (place >= 0) firstPush[place] = number + 1;
        return 1;
      });
      scratch.set(`kept/${number}`, kept);
    }
    return repeated;
  });
  const selections = each.map(({ table }, number) => ({ table, kept: `kept/${number}` }));
  const integers = (name: 'episode_id' | 'scenario_id'): 'integer' | undefined =>
    each.every(({ table }) => table.columns[name]?.written === 'integer') ? 'integer' : undefined;
  const table: Episodes = writtenAs(await gather(selections, 'combined', context), {
    episode_id: integers('episode_id'),
    scenario_id: integers('scenario_id'),
  });
  const rerun: EpisodesNote = { code: 'repeated_episodes', figures: { count: repeats } };
  const index = each.flatMap((received) => received.index);
  return { table, index, gaps: each.at(-1)?.gaps ?? [], notes: repeats > 0 ? [rerun] : [] };
}
