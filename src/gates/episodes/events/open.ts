import type { EpisodeEvent } from '../../../../schemas/gates/episodes-events.ts';
import { jsonBytes } from '../../../files/json.ts';
import { toText } from '../../../text/utf8.ts';
import { withinLimit } from '../limits.ts';
import type { TableBuilder } from '../table/builder.ts';
import { mixLow } from '../table/join.ts';
import { readScratch } from '../table/table.ts';
import { count, type EpisodeTotals, expectsMore, merge, newTotals, rowOf } from './totals.ts';

export const BUCKETS = 64;
/** About 20 MB of open episodes, counted in steps. An episode itself weighs as much as ten. */
const MOST_HELD = 500_000;
const EPISODE_WEIGHT = 10;

/**
 * The episodes whose events are still coming. One that has all of them becomes a row at once. When too many are open,
 * or a step ends, their totals are spilled into buckets by ID, and merged a bucket at a time after the last event.
 * So events may interleave in any way, in bounded memory and linear time.
 */
export class OpenEpisodes {
  readonly #open = new Map<string, EpisodeTotals>();
  /** Kept out of the map until another episode interrupts it, which in most files none does. */
  #current?: EpisodeTotals;
  #held = 0;

  /** `spills` counts the spills of each bucket. */
  constructor(
    readonly table: TableBuilder,
    readonly spills: number[],
  ) {}

  add(event: EpisodeEvent, part: number): void {
    const id = String(event.episode_id);
    const episode = this.#current?.id === id ? this.#current : this.#switchTo(id, part);
    count(episode, event);
    episode.parts[1] = part;
    if (event.type === 'step') this.#held++;
    this.#current = expectsMore(episode) ? episode : this.#close(episode);
    if (this.#held > MOST_HELD) this.spill();
  }

  spill(): void {
    if (this.#current) this.#open.set(this.#current.id, this.#current);
    const buckets = this.spills.map((): EpisodeTotals[] => []);
    for (const episode of this.#open.values()) buckets[bucketOf(episode.id)]?.push(episode);
    for (const [bucket, totals] of buckets.entries()) {
      if (totals.length === 0) continue;
      const spill = this.spills[bucket] as number;
      this.table.scratch.set(this.#key(bucket, spill), jsonBytes(totals));
      this.spills[bucket] = spill + 1;
    }
    this.#open.clear();
    this.#current = undefined;
    this.#held = 0;
  }

  /** Makes rows of a bucket's episodes, whole or not, and gives the number of bytes read. */
  closeBucket(bucket: number): number {
    const merged = new Map<string, EpisodeTotals>();
    let read = 0;
    for (let spill = 0; spill < (this.spills[bucket] as number); spill++) {
      const bytes = readScratch(this.table.scratch, this.#key(bucket, spill));
      read += bytes.length;
      for (const episode of JSON.parse(toText(bytes, 'scratch')) as EpisodeTotals[]) {
        const known = merged.get(episode.id);
        if (known) merge(known, episode);
        else merged.set(episode.id, episode);
      }
      // Buckets fill evenly, so one with twice its share shows that the whole is over the limit.
      withinLimit((merged.size * BUCKETS) / 2, 'episodes', 'the evidence');
    }
    for (const episode of merged.values()) this.table.add(rowOf(episode));
    return read;
  }

  #switchTo(id: string, part: number): EpisodeTotals {
    if (this.#current) this.#open.set(this.#current.id, this.#current);
    const known = this.#open.size > 0 && this.#open.get(id);
    if (!known) this.#held += EPISODE_WEIGHT;
    return known || newTotals(id, part);
  }

  #close(episode: EpisodeTotals): undefined {
    if (this.#open.size > 0) this.#open.delete(episode.id);
    this.#held -= EPISODE_WEIGHT + episode.steps.length / 3;
    this.table.add(rowOf(episode));
  }

  #key(bucket: number, spill: number): string {
    return `${this.table.key}/open/${bucket}/${spill}`;
  }
}

function bucketOf(id: string): number {
  let hash = 1;
  for (let at = 0; at < id.length; at++) hash = mixLow(hash, id.charCodeAt(at));
  return (hash >>> 0) % BUCKETS;
}
