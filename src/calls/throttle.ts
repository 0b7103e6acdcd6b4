const LONGEST_PAUSE_MS = 10 * 60_000;
const GROWTH_A_SECOND = 0.1;
const REPORTS_AGREE_MS = 500;

/** How many requests a whole run may have open: halved when the endpoint pushes back, and slowly regained. */
export class Throttle {
  #allowance: number;
  #pausedUntil = 0;
  #grownAt = 0;
  #halvedAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly cap: number) {
    this.#allowance = cap;
  }

  pushBack(pauseMs: number, now: number): void {
    // Every lane reports the same overload, which should count once, however short the pause that was asked for.
    if (now >= Math.max(this.#pausedUntil, this.#halvedAt + REPORTS_AGREE_MS)) {
      this.#allowance = Math.max(1, this.allowance(now) / 2);
      this.#halvedAt = now;
    }
    this.#pausedUntil = Math.max(this.#pausedUntil, now + Math.min(pauseMs, LONGEST_PAUSE_MS));
    this.#grownAt = this.#pausedUntil;
  }

  pauseMs(now: number): number {
    return Math.max(0, this.#pausedUntil - now);
  }

  allowance(now: number): number {
    const seconds = Math.max(0, now - this.#grownAt) / 1000;
    this.#grownAt = Math.max(this.#grownAt, now);
    this.#allowance = Math.min(this.cap, this.#allowance + seconds * Math.max(1, this.#allowance * GROWTH_A_SECOND));
    return Math.floor(this.#allowance);
  }
}

/**
 * The first moment after `after` at which this lane may start a request. The run's rate is a grid of moments that
 * the lanes take in turn, so they keep to it together without talking.
 */
export function nextTurn(after: number, lane: number, lanes: number, requestsPerSecond: number): number {
  const gap = 1000 / requestsPerSecond;
  return (Math.floor((after / gap - lane) / lanes + 1e-6) + 1) * lanes * gap + lane * gap;
}
