import { round } from '../stats/rounding.ts';

const MOST_NAMED = 5;

/** The share of each segment's calls that needed another try. */
export type RetriedShares = { segment: string; share: number }[];

export interface RetryNotes {
  /** The segments with the largest shares, and how many have any. */
  retried: { most: RetriedShares; count: number };
}

export function retriedShares(counts: { segment: string; calls: number; retried: number }[]): RetriedShares {
  return counts.map(({ segment, calls, retried }) => ({ segment, share: round(retried / (calls || 1), 6) }));
}

/** A server that fails now and then can pass by being asked again, which a reviewer should know. */
export function retryNotes(shares: RetriedShares): { code: 'retried'; figures: RetryNotes['retried'] }[] {
  const some = shares.filter(({ share }) => share > 0).sort((a, b) => b.share - a.share);
  return some.length > 0 ? [{ code: 'retried', figures: { most: some.slice(0, MOST_NAMED), count: some.length } }] : [];
}
