import type { EpisodeEvent } from '../../../../schemas/gates/episodes-events.ts';
import { jsonBytes } from '../../../files/json.ts';
import { toText } from '../../../text/utf8.ts';
import { withinLimit } from '../limits.ts';
import type { TableBuilder } from '../table/builder.ts';
import { stirLow } from '../table/join.ts';
import { recall } from '../table/table.ts';
import { count, type EpisodeTotals, expectsMore, merge, newTally, rowOf } from './tally.ts';

export const BUCKETS = 64;
/** About 20 MB of open episodes, counted in steps. A tally weighs as much as ten. */
const MOST_HELD = 500_000;
const TALLY_WEIGHT = 10;

/**
 * The episodes whose events are still coming. One that has all of them becomes a row at once. When too many are open,
 * or a step ends, their tallies are set aside in buckets by ID, and merged a bucket at a time after the last event.
 * So events may interleave in any way, in bounded memory and linear time.
 */
export class OpenEpisodes {
  readonly #tallies = new Map<string, EpisodeTotals>();
  /** Kept out of the map until another episode interrupts it, which in most files none does. */
  #current?: EpisodeTotals;
  #held = 0;

  /** `spills` counts what has been set aside in each bucket. */
  constructor(
    readonly table: TableBuilder,
    readonly spills: number[],
  ) {}

  add(event: EpisodeEvent, part: number): void {
    const id = String(event.episode_id);
    const tally = this.#current?.id === id ? this.#current : this.#turnTo(id, part);
    count(tally, event);
    tally.parts[1] = part;
    if (event.type === 'step') this.#held++;
    this.#current = expectsMore(tally) ? tally : this.#close(tally);
    if (this.#held > MOST_HELD) this.setAside();
  }

  setAside(): void {
    if (this.#current) this.#tallies.set(this.#current.id, this.#current);
    const buckets = this.spills.map((): EpisodeTotals[] => []);
    for (const tally of this.#tallies.values()) buckets[bucketOf(tally.id)]?.push(tally);
    for (const [bucket, tallies] of buckets.entries()) {
      if (tallies.length === 0) continue;
      const spill = this.spills[bucket] as number;
      this.table.scratch.set(this.#key(bucket, spill), jsonBytes(tallies));
      this.spills[bucket] = spill + 1;
    }
    this.#tallies.clear();
    this.#current = undefined;
    this.#held = 0;
  }

  /** Makes rows of a bucket's episodes, whole or not, and gives the number of bytes that took reading. */
  closeBucket(bucket: number): number {
    const merged = new Map<string, EpisodeTotals>();
    let read = 0;
    for (let spill = 0; spill < (this.spills[bucket] as number); spill++) {
      const bytes = recall(this.table.scratch, this.#key(bucket, spill));
      read += bytes.length;
      for (const tally of JSON.parse(toText(bytes, 'scratch')) as EpisodeTotals[]) {
        const known = merged.get(tally.id);
        if (known) merge(known, tally);
        else merged.set(tally.id, tally);
      }
      // Buckets fill evenly, so one with twice its share shows that the whole is over the limit.
      withinLimit((merged.size * BUCKETS) / 2, 'episodes', 'the evidence');
    }
    for (const tally of merged.values()) this.table.add(rowOf(tally));
    return read;
  }

  #turnTo(id: string, part: number): EpisodeTotals {
    if (this.#current) this.#tallies.set(this.#current.id, this.#current);
    const known = this.#tallies.size > 0 && this.#tallies.get(id);
    if (!known) this.#held += TALLY_WEIGHT;
    return known || newTally(id, part);
  }

  #close(tally: EpisodeTotals): undefined {
    if (this.#tallies.size > 0) this.#tallies.delete(tally.id);
    this.#held -= TALLY_WEIGHT + tally.steps.length / 3;
    this.table.add(rowOf(tally));
  }

  #key(bucket: number, spill: number): string {
    return `${this.table.key}/open/${bucket}/${spill}`;
  }
}

function bucketOf(id: string): number {
  let hash = 1;
  for (let at = 0; at < id.length; at++) hash = stirLow(hash, id.charCodeAt(at));
  return (hash >>> 0) % BUCKETS;
}
