import type { EpisodeEvent } from '../../../../schemas/gates/episodes-events.ts';
import { demand } from '../../../problem.ts';
import { toText } from '../../../text/utf8.ts';
import type { Workspace } from '../../../workflow/workspace.ts';
import { withinLimit } from '../limits.ts';
import { TableBuilder } from '../table/builder.ts';
import { gather } from '../table/gather.ts';
import { joinOnId } from '../table/join.ts';
import { repeatedRows } from '../table/rows.ts';
import { arrayOf, type Episodes, storeArray, writtenAs } from '../table/table.ts';
import { readEvents } from './lines.ts';
import { BUCKETS, OpenEpisodes } from './open.ts';
import { type EventsFile, PART_BYTES, partsOf } from './parts.ts';

const STEP_BYTES = 2 ** 27;
const STEP_SOURCES = 100;

/** A table made from events. Their parts are numbered on from one source to the next, and `parts` counts each one's. */
interface Derived {
  table: Episodes;
  parts: number[];
}

export interface DeriveOptions {
  key: string;
  firstPart: number;
  image?: string;
}

/** How far the reading has come. It is stored between steps. */
interface DeriveProgress {
  table?: Episodes;
  spills: number[];
  source: number;
  /** Of the current source. */
  parts: number;
  lines: number;
  nextPart: number;
  allLines: number;
  textual: { episode_id: boolean; scenario_id: boolean };
}

/** The table derived from the events: one row an episode ID, in no particular order. */
export async function deriveTable(
  sources: EventsFile[],
  options: DeriveOptions,
  workspace: Workspace,
): Promise<Derived> {
  const { key } = options;
  const { progress, parts } = await readAll(sources, options, workspace);
  let { table } = progress;
  for (let bucket = 0; bucket < BUCKETS; ) {
    ({ table, bucket } = await workspace.step(`${key}/close/${bucket}`, async () => {
      const open = new OpenEpisodes(new TableBuilder(workspace.scratch, key, table), progress.spills);
      let next = bucket;
      for (let read = 0; next < BUCKETS && read < STEP_BYTES / 4; ) read += open.closeBucket(next++);
      return { table: open.table.finish(), bucket: next };
    }));
  }
  const kindOf = (textual: boolean): 'integer' | undefined => (textual ? undefined : 'integer');
  const { episode_id, scenario_id } = progress.textual;
  const whole = await withoutStrays(table as Episodes, key, workspace);
  return { table: writtenAs(whole, { episode_id: kindOf(episode_id), scenario_id: kindOf(scenario_id) }), parts };
}

async function readAll(
  sources: EventsFile[],
  options: DeriveOptions,
  workspace: Workspace,
): Promise<{ progress: DeriveProgress; parts: number[] }> {
  const reader = new PartReader(sources, options, workspace);
  const parts: number[] = [];
  let progress: DeriveProgress = {
    spills: Array(BUCKETS).fill(0),
    source: 0,
    parts: 0,
    lines: 0,
    nextPart: options.firstPart,
    allLines: 0,
    textual: { episode_id: false, scenario_id: false },
  };
  try {
    for (let number = 0; progress.source < sources.length; number++) {
      const read = await workspace.step(`${options.key}/read/${number}`, () => reader.readStep(progress));
      parts.push(...read.parts);
      progress = read.progress;
    }
  } finally {
    await reader.close();
  }
  return { progress, parts };
}

/** Keeps its place from one step to the next. After a restart it unpacks the source again up to that place. */
class PartReader {
  #parts?: AsyncGenerator<Uint8Array>;

  constructor(
    readonly sources: EventsFile[],
    readonly options: DeriveOptions,
    readonly workspace: Workspace,
  ) {}

  async readStep(from: DeriveProgress): Promise<{ progress: DeriveProgress; parts: number[] }> {
    const progress = structuredClone(from);
    const table = new TableBuilder(this.workspace.scratch, this.options.key, progress.table);
    const open = new OpenEpisodes(table, progress.spills);
    const take = (event: EpisodeEvent): void => {
      if (event.type === 'start') this.#noteStart(event, progress);
      else if (typeof event.episode_id === 'string') progress.textual.episode_id = true;
      open.add(event, progress.nextPart);
    };
    const parts: number[] = [];
    // A step reads at least as much as a restart would unpack to reach it, so restarts keep the time linear.
    let budget = Math.max(STEP_BYTES, progress.parts * PART_BYTES);
    while (budget > 0 && parts.length < STEP_SOURCES && progress.source < this.sources.length) {
      const source = this.sources[progress.source] as EventsFile;
      this.#parts ??= partsOf(source, progress.parts);
      const { done, value } = await this.#parts.next();
      if (done) {
        parts.push(progress.parts);
        Object.assign(progress, { source: progress.source + 1, parts: 0, lines: 0 });
        this.#parts = undefined;
        continue;
      }
      const lines = readEvents(toText(value, source.what), source.what, progress.lines, take);
      progress.lines += lines;
      progress.allLines += lines;
      withinLimit(progress.allLines, 'lines of events', 'the evidence');
      progress.parts++;
      progress.nextPart++;
      budget -= value.length;
    }
    open.spill();
    return { progress: { ...progress, table: table.finish() }, parts };
  }

  async close(): Promise<void> {
    await this.#parts?.return(undefined);
  }

  #noteStart(event: EpisodeEvent & { type: 'start' }, { textual }: DeriveProgress): void {
    textual.episode_id ||= typeof event.episode_id === 'string';
    textual.scenario_id ||= typeof event.scenario_id === 'string';
    demand(event.candidate_sha256, 'candidate_sha256 is empty');
    const [named, { image }] = [event.sandbox_image, this.options];
    if (named && image) demand(named === image, `the episode ran in the sandbox image ${named}, not ${image}`);
  }
}

/** Events that follow an episode's last make a second row. Then it is one episode, and its telemetry is not complete. */
async function withoutStrays(table: Episodes, key: string, workspace: Workspace): Promise<Episodes> {
  const { scratch } = workspace;
  const marked = await workspace.step(`${key}/strays`, async () => {
    const firsts = joinOnId(scratch, table, table);
    const strays = repeatedRows(firsts);
    if (strays.length === 0) return null;
    const complete = arrayOf(scratch, table, 'telemetry_complete').slice();
    const violations = arrayOf(scratch, table, 'safety_violation_count').slice();
    for (const row of strays) {
      const first = firsts[row] as number;
      complete[first] = 0;
      violations[first] = (violations[first] as number) + (violations[row] as number);
    }
    const kept = Uint8Array.from(firsts, (first, row) => Number(first === row));
    scratch.set(`${key}/kept`, kept);
    return {
      telemetry_complete: storeArray(scratch, `${key}/marked/complete`, complete),
      safety_violation_count: storeArray(scratch, `${key}/marked/violations`, violations),
    };
  });
  if (!marked) return table;
  const selection = { table: { ...table, columns: { ...table.columns, ...marked } }, kept: `${key}/kept` };
  return gather([selection], `${key}/whole`, workspace);
}
