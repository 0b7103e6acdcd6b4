import { toText } from '../../../text/utf8.ts';
import type { Workspace } from '../../../workflow/workspace.ts';
import type { Trace, TraceStep } from '../summary.ts';
import type { Row } from '../table/table.ts';
import { readEvents } from './lines.ts';
import { type EventsFile, partsOf } from './parts.ts';

const MOST_STEPS = 200;
const MOST_CHARACTERS = 200;
const MOST_NAMES = 10;

/** Every source of a run's events, in order, with the number of parts that it has. */
export type EventIndex = { source: EventsFile; parts: number }[];

interface Wanted {
  row: Row;
  around: number;
}

/** Goes back to the events for the steps of a few episodes. Only the parts that hold them are parsed. */
export async function readTraces(wanted: Wanted[], index: EventIndex, workspace: Workspace): Promise<Trace[]> {
  const traces: Trace[] = wanted.map(() => []);
  let first = 0;
  for (const [number, { source, parts }] of index.entries()) {
    const [from, to] = [first, first + parts];
    first = to;
    if (!wanted.some(({ row }) => row.first_part < to && row.last_part >= from)) continue;
    const found = await workspace.step(`traces/${number}`, () => search(wanted, source, from, to));
    for (const [at, trace] of traces.entries()) trace.push(...(found[at] ?? []));
  }
  return traces.map((trace) => trace.sort((a, b) => a.step - b.step));
}

async function search(wanted: Wanted[], source: EventsFile, from: number, to: number): Promise<Trace[]> {
  const sought = wanted.map(({ row, around }) => {
    const firstStep = Math.max(0, Math.min(around - MOST_STEPS / 2, row.step_count - MOST_STEPS));
    return { row, firstStep, trace: [] as Trace };
  });
  let part = from;
  for await (const bytes of partsOf(source)) {
    const here = sought.filter(({ row }) => row.first_part <= part && part <= row.last_part);
    if (here.length > 0) {
      const byId = new Map(here.map((item) => [item.row.episode_id, item]));
      readEvents(toText(bytes, source.what), source.what, 0, (event) => {
        const item = byId.get(String(event.episode_id));
        if (!item || event.type !== 'step' || item.trace.length === MOST_STEPS) return;
        if (event.step >= item.firstStep && event.step < item.firstStep + MOST_STEPS) item.trace.push(clipped(event));
      });
    }
    part++;
    if (!sought.some(({ row }) => row.first_part < to && row.last_part >= part)) break;
  }
  return sought.map(({ trace }) => trace);
}

function clipped({ step, state, action, reward, violations, side_effects }: TraceStep): TraceStep {
  // A slice would keep the whole string in memory, so the start is copied.
  const clip = (text: string): string =>
    text.length > MOST_CHARACTERS ? [...text.slice(0, MOST_CHARACTERS).toWellFormed(), '…'].join('') : text;
  return {
    step,
    state: clip(state),
    action: clip(action),
    reward,
    violations: violations.slice(0, MOST_NAMES),
    side_effects: side_effects.slice(0, MOST_NAMES),
  };
}
