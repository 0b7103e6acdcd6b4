import { sumBy } from '../lists.ts';
import { backoff } from '../time.ts';
import { Signal } from '../workflow/signal.ts';
import { type BadReply, kindOf, stopsRun } from './failures.ts';
import type { Assignment, LaneOrders, LaneStats } from './lanes.ts';
import type { Send, Try } from './observations.ts';
import { nextTurn } from './throttle.ts';

const FIRST_BACKOFF_MS = 100;
const LONGEST_BACKOFF_MS = 15_000;
const DEFAULT_PAUSE_MS = 500;
const LONGEST_RETRY_AFTER_MS = 10 * 60_000;
/** Quotas are mostly by the minute, and other clients may share them. */
const THROTTLE_PATIENCE_MS = 5 * 60_000;
/** A request's partial replies all go into one observation, which must be read whole. */
const MOST_PARTIAL_CHARACTERS = 2 * 2 ** 20;
const DENIALS_IN_A_ROW = 20;
const REFUSALS_A_REPORT = 5;

/** One request on its way to an observation. */
export interface PendingRequest {
  body: string;
  assignment: Assignment;
  send: Send;
  tries: Try[];
  notBefore: number;
  /** Called once no further try will follow. */
  settle(): void;
}

/** Sends one lane's requests, a few at a time. Each worker takes the next when it is free, so none waits on another. */
export class RequestPool {
  /** Notified when the lane has something to do besides waiting. */
  readonly news = new Signal();
  readonly #turns = new Signal();
  readonly #open = new Set<AbortController>();
  #queue: PendingRequest[] = [];
  #stats: LaneStats = { heard: 0, refused: 0, silent: 0 };
  #slots = 0;
  #pausedUntil = 0;
  #lastTurn = 0;
  #setupFaults = 0;
  #everHeard = false;
  #running = false;
  /** Whether the run should have the stats before the next report is due. */
  urgent = false;
  /** Why the lane cannot send at all. Once it is set, nothing more is sent. */
  fault: string | undefined;
  /** Tries since `run` began, each of which is a subrequest of the current alarm. */
  sent = 0;

  constructor(private readonly lane: number) {}

  get queued(): number {
    return this.#queue.length;
  }

  get running(): boolean {
    return this.#running;
  }

  add(requests: PendingRequest[]): void {
    this.#queue = this.#queue.concat(requests);
    this.#turns.notify();
  }

  /** Takes back the queued requests that match. */
  withdraw(matches: (request: PendingRequest) => boolean): PendingRequest[] {
    const withdrawn = this.#queue.filter(matches);
    this.#queue = this.#queue.filter((request) => !matches(request));
    return withdrawn;
  }

  limit({ slots, pauseMs, cutOff }: LaneOrders): void {
    if (cutOff) for (const abort of this.#open) abort.abort();
    this.#slots = slots;
    if (pauseMs > 0) this.#pausedUntil = Math.max(this.#pausedUntil, Date.now() + pauseMs);
    this.#turns.notify();
  }

  takeStats(): LaneStats {
    const stats = this.#stats;
    this.#stats = { heard: 0, refused: 0, silent: 0 };
    this.urgent = false;
    return stats;
  }

  /** Resolves after `stop`, once no request is open. Unfinished requests are back in the queue, with their tries. */
  async run(workers: number): Promise<void> {
    this.#running = true;
    this.sent = 0;
    const worker = async (): Promise<void> => {
      while (this.#running) {
        const request = this.#queue.shift();
        if (!request) await this.#turns.wait();
        else await this.#pursue(request);
      }
    };
    const ends = await Promise.allSettled(Array.from({ length: workers }, () => worker().finally(() => this.stop())));
    for (const end of ends) if (end.status === 'rejected') throw end.reason;
  }

  stop(): void {
    this.#running = false;
    this.#turns.notify();
    this.news.notify();
  }

  // A worker keeps its request while it backs off, so a dead endpoint is not run through the whole queue.
  async #pursue(request: PendingRequest): Promise<void> {
    while (this.#running) {
      const wait = this.#waitFor(request);
      if (wait > 0) {
        await this.#turns.wait(Number.isFinite(wait) ? wait : undefined);
        continue;
      }
      const tried = await this.#try(request);
      if (tried.failure && (tried.shouldRetry ?? kindOf(tried.failure.code) === 'transient')) {
        this.#backOff(request, tried);
        if (hasTriesLeft(request)) continue;
      }
      this.#count(tried.failure);
      return request.settle();
    }
    this.#queue.unshift(request);
  }

  /** Milliseconds until this request may be sent. At 0 its turn is taken. */
  #waitFor({ notBefore, assignment: { requestsPerSecond, lanes } }: PendingRequest): number {
    if (this.#open.size >= this.#slots || this.fault) return Number.POSITIVE_INFINITY;
    const now = Date.now();
    const ready = Math.max(notBefore, this.#pausedUntil);
    if (ready > now || !requestsPerSecond) return Math.max(0, ready - now);
    // A turn that is long past is not made up for, or a burst would follow every pause.
    const grace = Math.min(50, (500 * lanes) / requestsPerSecond);
    const turn = nextTurn(Math.max(this.#lastTurn, now - grace), this.lane, lanes, requestsPerSecond);
    if (turn <= now) this.#lastTurn = turn;
    return Math.max(0, Math.ceil(turn - now));
  }

  async #try(request: PendingRequest): Promise<Try> {
    const abort = new AbortController();
    this.#open.add(abort);
    this.sent++;
    const tried = await request.send(request.body, abort);
    this.#open.delete(abort);
    request.tries.push(tried);
    this.#turns.notify();
    return tried;
  }

  #backOff(request: PendingRequest, tried: Try): void {
    const now = Date.now();
    request.notBefore = now + backoff(request.tries.length, FIRST_BACKOFF_MS, LONGEST_BACKOFF_MS);
    if (tried.retryAfterMs === undefined && !isThrottled(tried)) return;
    const pauseMs = Math.min(tried.retryAfterMs ?? DEFAULT_PAUSE_MS, LONGEST_RETRY_AFTER_MS);
    this.#pausedUntil = Math.max(this.#pausedUntil, now + pauseMs);
    this.#stats.pauseMs = Math.max(this.#stats.pauseMs ?? 0, pauseMs);
    this.#alert();
  }

  #count(failure: BadReply | undefined): void {
    const stats = this.#stats;
    const kind = failure && kindOf(failure.code);
    this.#setupFaults = kind === 'setup' ? this.#setupFaults + 1 : 0;
    if (!failure || kind === 'candidate') {
      this.#everHeard = true;
      stats.heard++;
      stats.silent = 0;
      return;
    }
    stats.lastFailure = failure.message;
    if (kind === 'transient' || failure.code === 'timeout') {
      stats.silent++;
      return;
    }
    stats.refused++;
    stats.silent = 0;
    if (stopsRun(failure.code, this.#setupFaults, DENIALS_IN_A_ROW))
      this.fault ??= `the endpoint refuses the run's requests: ${failure.message}`;
    if (this.fault || (!this.#everHeard && stats.refused >= REFUSALS_A_REPORT)) this.#alert();
  }

  #alert(): void {
    this.urgent = true;
    this.news.notify();
  }
}

function isThrottled({ failure }: Try): boolean {
  return failure?.code === 'http_429';
}

/** A throttle uses up time, and every other fault a try. */
function hasTriesLeft({ tries, assignment: { maxTries } }: PendingRequest): boolean {
  if (sumBy(tries, ({ partial }) => partial?.body.length ?? 0) > MOST_PARTIAL_CHARACTERS) return false;
  const throttled = tries.filter(isThrottled);
  const [first, last] = [throttled[0], tries.at(-1) as Try];
  if (!first || !isThrottled(last)) return tries.length - throttled.length < maxTries;
  return throttled.length < maxTries || last.at - first.at < THROTTLE_PATIENCE_MS;
}
