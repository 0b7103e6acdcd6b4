import { milliseconds } from '../schemas/common.ts';

export function timeOf(unixMs: number): string {
  return new Date(unixMs).toISOString();
}

export function later(time: string, duration: string): string {
  return timeOf(Date.parse(time) + milliseconds(duration));
}

export function earliest(first: string, ...others: (string | undefined)[]): string {
  return others.reduce<string>((min, time) => (time && Date.parse(time) < Date.parse(min) ? time : min), first);
}

export function latest(first: string, second = first): string {
  return Date.parse(second) > Date.parse(first) ? second : first;
}

/** When it has, in words. */
export function expiryOf(what: string, notAfter: string, now: number): string | undefined {
  return hasPassed(notAfter, now) ? `${what} expired at ${notAfter}` : undefined;
}

/** An unreadable time counts as passed. */
export function hasPassed(time: string, now: number): boolean {
  return !(now < Date.parse(time));
}

export function sleep(ms: number): Promise<void> {
  return new Promise((wake) => setTimeout(wake, ms));
}

/** Doubles with each failure, up to a ceiling. Jitter keeps callers that failed together from returning together. */
export function backoff(failures: number, firstMs: number, longestMs: number): number {
  return Math.min(longestMs, firstMs * 2 ** (failures - 1)) * (0.75 + Math.random() / 2);
}

/** How far two machines' clocks may differ before a time counts as false. */
export const CLOCK_SKEW_MS = 5 * 60_000;
