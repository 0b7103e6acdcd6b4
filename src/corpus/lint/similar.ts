const SHINGLE = 4;
// Eight bands of three minima bring together 99.7% of the pairs that are 80% alike (Broder's MinHash, 1997).
const [BANDS, ROWS] = [8, 3];
/** Thousands of prompts from one template share a bucket; this keeps the work linear all the same. */
const BUCKET_LIMIT = 24;

const NEAR = 0.8;

/** A text without case, width, punctuation, spacing or invisible characters, and its MinHash signature. */
interface Sketch {
  text: string;
  minima: Int32Array;
}

interface Match<Item> {
  item: Item;
  /** Jaccard similarity of the two sets of four-character runs. */
  similarity: number;
}

export function sketch(prompt: string): Sketch {
  const folded = prompt.normalize('NFKC').toLowerCase();
  const text = folded.replace(/[\p{P}\p{Z}\p{C}]+/gu, '') || folded;
  const minima = new Int32Array(BANDS * ROWS).fill(2 ** 31 - 1);
  for (const shingle of shingles(text)) {
    for (let at = 0, hash = shingle; at < minima.length; at++) {
      hash = mix(hash);
      if (hash < (minima[at] as number)) minima[at] = hash;
    }
  }
  return { text, minima };
}

/** Finds a text that is nearly the same as a given one without comparing it with all of them. */
export class SimilarityIndex<Item> {
  readonly #same = new Map<string, Item>();
  readonly #bands = Array.from({ length: BANDS }, () => new Map<number, (Sketch & { item: Item })[]>());

  add(added: Sketch, item: Item): void {
    const entry = { text: added.text, minima: added.minima, item };
    this.#same.set(added.text, item);
    this.#bands.forEach((buckets, band) => {
      const key = bucketKey(added, band);
      const bucket = buckets.get(key);
      if (!bucket) buckets.set(key, [entry]);
      else if (bucket.length < BUCKET_LIMIT) bucket.push(entry);
    });
  }

  find(sought: Sketch): Match<Item> | undefined {
    const same = this.#same.get(sought.text);
    if (same !== undefined) return { item: same, similarity: 1 };
    const candidates = new Set(this.#bands.flatMap((buckets, band) => buckets.get(bucketKey(sought, band)) ?? []));
    const likeliest = [...candidates]
      .map((entry) => ({ entry, agreed: agreement(sought, entry) }))
      .filter(({ agreed }) => agreed >= 0.5)
      .sort((a, b) => b.agreed - a.agreed)
      .slice(0, 4);
    const own = likeliest.length > 0 ? new Set(shingles(sought.text)) : new Set<number>();
    for (const { entry } of likeliest) {
      const similarity = jaccard(own, new Set(shingles(entry.text)));
      if (similarity >= NEAR) return { item: entry.item, similarity };
    }
    return undefined;
  }
}

function shingles(text: string): number[] {
  const hashes: number[] = [];
  for (let start = 0; start === 0 || start + SHINGLE <= text.length; start++) {
    let hash = 0;
    for (let at = start; at < start + SHINGLE; at++) hash = mix(hash ^ text.charCodeAt(at));
    hashes.push(hash);
  }
  return hashes;
}

function mix(value: number): number {
  const spread = Math.imul(value + 0x9e3779b9, 0x85ebca6b);
  return spread ^ (spread >>> 15);
}

function bucketKey({ minima }: Sketch, band: number): number {
  let key = 0;
  for (let at = band * ROWS; at < (band + 1) * ROWS; at++) key = mix(key ^ (minima[at] as number));
  return key;
}

function agreement(a: Sketch, b: Sketch): number {
  let agreed = 0;
  for (let at = 0; at < a.minima.length; at++) if (a.minima[at] === b.minima[at]) agreed++;
  return agreed / a.minima.length;
}

function jaccard(a: Set<number>, b: Set<number>): number {
  let shared = 0;
  for (const item of a) if (b.has(item)) shared++;
  return shared / (a.size + b.size - shared);
}
