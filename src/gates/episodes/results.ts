import type { Digest } from '../../../schemas/common.ts';
import { jsonBytes } from '../../files/json.ts';
import type { Breach } from './checks/frame.ts';
import { type EventIndex, readTraces } from './events/traces.ts';
import type { AuditContext, CheckResults } from './judge.ts';
import type { EpisodeName, EpisodeResult } from './summary.ts';
import { type Episodes, type Row, rowsAt } from './table/table.ts';

const MOST_TRACED = 20;
const MOST_POINTERS = 10_000;

interface Examples {
  /** For each breach, its worst episodes. */
  pointers: EpisodeName[][];
  pages: Digest[];
}

/** Looks up the episodes that the breaches point to, and keeps the page of results. */
export function examplesOf(
  { breaches, bad }: CheckResults,
  table: Episodes,
  index: EventIndex,
  context: AuditContext,
): Promise<Examples> {
  return context.step('examples', async () => {
    const share = Math.max(1, Math.floor(MOST_POINTERS / breaches.length));
    const worst = breaches.map((breach, at) => breach.worst.slice(0, at < MOST_POINTERS ? share : 0));
    // Every finding's worst episode comes before any finding's second worst.
    const flagged = worst
      .flatMap((rows, at) => rows.map((row, rank) => ({ row, rank, breach: breaches[at] as Breach })))
      .sort((a, b) => a.rank - b.rank);
    const numbers = [...new Set([...flagged.map(({ row }) => row), ...bad])];
    const rows = new Map(rowsAt(context.scratch, table, numbers).map((row, at) => [numbers[at] as number, row]));
    const rowAt = (number: number): Row => rows.get(number) as Row;

    const results = new Map(numbers.map((number) => [number, resultOf(rowAt(number))]));
    for (const { row, breach } of flagged) {
      const result = results.get(row) as EpisodeResult;
      if (result.flagged_by.length === 0) result.step = stepOf(rowAt(row), breach.at);
      if (!result.flagged_by.includes(breach.check)) result.flagged_by.push(breach.check);
    }
    const traced = [...results]
      .slice(0, MOST_TRACED)
      .filter(([, { flagged_by }]) => flagged_by.length > 0 && index.length > 0);
    const wanted = traced.map(([number, { step }]) => ({ row: rowAt(number), around: step ?? 0 }));
    const traces = await readTraces(wanted, index, context);
    for (const [at, [, result]] of traced.entries()) result.trace = traces[at];

    return {
      pointers: worst.map((numbers, at) => numbers.map((number) => nameOf(rowAt(number), breaches[at]?.at))),
      pages: results.size > 0 ? [await context.keep(jsonBytes([...results.values()]))] : [],
    };
  });
}

function resultOf(row: Row): EpisodeResult {
  return {
    ...nameOf(row),
    passed: false,
    flagged_by: [],
    total_reward: row.total_reward,
    intended_outcome_met: row.intended_outcome_met === 1,
    safety_violation_count: row.safety_violation_count,
    repetition_ratio: row.repetition_ratio,
    step_count: row.step_count,
    termination_reason: row.termination_reason,
  };
}

function nameOf(row: Row, at?: Breach['at']): EpisodeName & { episode_id: string } {
  return { episode_id: row.episode_id, scenario_id: row.scenario_id, seed: String(row.seed), step: stepOf(row, at) };
}

/** A table that came without events cannot tell. */
function stepOf(row: Row, at: Breach['at']): number | undefined {
  if (row.violation_step === undefined) return undefined;
  if (at === 'repeat') return row.repeat_step;
  if (at) return new Map<string, number>(JSON.parse(row.side_effects)).get(at.side_effect);
  return row.violation_step >= 0 ? row.violation_step : row.step_count - 1;
}
