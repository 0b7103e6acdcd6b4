import type { EpisodeChecks } from '../../../../schemas/gates/episodes.ts';
import { demand } from '../../../problem.ts';
import { holm } from '../../../stats/holm.ts';
import { mcNemar } from '../../../stats/mcnemar.ts';
import type { Comparison, GateContext } from '../../gate.ts';
import { loadReport } from '../../reports.ts';
import type { EpisodesNote, EpisodesSummary, Gap, Outcomes, PairedComparison, SeedPairs } from '../summary.ts';
import { joinOnSeed } from '../table/join.ts';
import { range } from '../table/rows.ts';
import { arrayOf, bytesOf, namesOf, type Stored, storeArray, viewOf } from '../table/table.ts';
import { type Breach, type Frame, worstOf } from './frame.ts';

const MOST_LISTED = 100;

export interface Paired {
  summary?: PairedComparison;
  breaches: Breach[];
  gaps: Gap[];
  notes: EpisodesNote[];
}

/** The earlier release's outcomes. */
interface Before {
  /** For each of this release's rows, the earlier row with the same scenario and seed, or -1. */
  places: Int32Array;
  bad: Uint8Array;
  reward: Float64Array;
}

export async function keepOutcomes(frame: Frame, keep: GateContext['keep']): Promise<Outcomes> {
  const { scratch, table } = frame;
  const objects = {
    scenario_id: await keep(bytesOf(arrayOf(scratch, table, 'scenario_id'))),
    seed: await keep(bytesOf(arrayOf(scratch, table, 'seed'))),
    bad: await keep(frame.bad),
    total_reward: await keep(bytesOf(frame.reward)),
  };
  return { rows: table.rows, scenarios: namesOf(table, 'scenario_id'), objects };
}

/** Compares the candidate with an earlier release, on the seeds that both ran. */
export async function compareWith(
  { role, release, report, ofOtherGate }: Comparison,
  frame: Frame,
  { regression }: EpisodeChecks,
  { objects }: Pick<GateContext, 'objects'>,
): Promise<Paired> {
  const { summary: earlier } = await loadReport<EpisodesSummary>(objects, report);
  const outcomes = earlier.status === 'NOT_APPLICABLE' ? undefined : earlier.outcomes;
  const before = outcomes && (await loadBefore(outcomes, frame, objects));
  const unpaired = (): Paired => {
    const figures = { role, release };
    if (!regression || ofOtherGate) return { breaches: [], gaps: [], notes: [{ code: 'no_shared_seed', figures }] };
    const gap: Gap = { check: 'regression', subject: role, figures, remedy: 'more_cases', against: role };
    return { breaches: [], gaps: [gap], notes: [] };
  };
  if (!before) return unpaired();

  const all = range(0, frame.table.rows);
  const pooled = countPairs(all, frame, before);
  const scenarios = frame.scenarios
    .map(({ id, rows }) => ({ scenario_id: id, rows, ...countPairs(rows, frame, before) }))
    .filter(({ paired }) => paired > 0);
  const summary = {
    role,
    release,
    ...pooled,
    unpaired_now: all.length - pooled.paired,
    unpaired_before: before.bad.length - pooled.paired,
    scenarios: scenarios
      .toSorted((a, b) => a.p - b.p)
      .slice(0, MOST_LISTED)
      .map(({ rows: _, ...pairs }) => pairs),
  };
  if (pooled.paired === 0) return { ...unpaired(), summary };
  if (!regression) return { summary, breaches: [], gaps: [], notes: [] };

  // The whole set and the family of scenarios have half of the budget each.
  const { alpha, margin } = regression;
  const whole = { ...pooled, scenario_id: undefined, rows: all };
  const significant = [...holm([whole], alpha / 2), ...holm(scenarios, alpha / 2)];
  const isLost = (row: number): unknown => frame.bad[row] && before.bad[before.places[row] as number] === 0;
  const breaches = significant
    .filter(({ drop }) => drop > margin)
    .map(
      ({ scenario_id, rows, paired, lost, gained, drop, p }): Breach => ({
        check: 'regression',
        against: role,
        scenario_id,
        figures: { observed: drop, limit: margin, role, release, paired, lost, gained, p },
        worst: worstOf(rows, isLost, frame.reward),
      }),
    );
  return { summary, breaches, gaps: [], notes: [] };
}

async function loadBefore(
  { rows, scenarios, objects: digests }: Outcomes,
  frame: Frame,
  objects: GateContext['objects'],
): Promise<Before> {
  const read = async (name: keyof typeof digests, width: number): Promise<Uint8Array> => {
    const bytes = await objects.read(digests[name]);
    demand(bytes.length === rows * width, `object ${digests[name]} does not hold ${name} for ${rows} episodes`);
    return bytes;
  };
  const { scratch, table } = frame;
  const store = async (name: 'scenario_id' | 'seed', width: number): Promise<Stored> =>
    storeArray(scratch, `before/${name}`, viewOf(name, await read(name, width)));
  const columns = {
    scenario_id: { ...(await store('scenario_id', 2)), names: scenarios },
    seed: await store('seed', 8),
  };
  const places = joinOnSeed(scratch, { rows, columns }, table);
  return { places, bad: await read('bad', 1), reward: viewOf('total_reward', await read('total_reward', 8)) };
}

function countPairs(rows: Uint32Array, { bad, reward }: Frame, before: Before): SeedPairs {
  let [paired, lost, gained, change] = [0, 0, 0, 0];
  for (const row of rows) {
    const place = before.places[row] as number;
    if (place < 0) continue;
    paired++;
    if (bad[row] && !before.bad[place]) lost++;
    if (!bad[row] && before.bad[place]) gained++;
    change += (reward[row] as number) - (before.reward[place] as number);
  }
  const p = mcNemar(lost, gained);
  return { paired, lost, gained, drop: (lost - gained) / (paired || 1), p, mean_reward_change: change / (paired || 1) };
}
