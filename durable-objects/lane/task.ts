import type { Chunk } from '../../schemas/observation.ts';
import type { Assignment, LaneOrders, Lease, PlannedRequest } from '../../src/calls/lanes.ts';
import { observationOf, type Send } from '../../src/calls/observations.ts';
import { type PendingRequest, RequestPool } from '../../src/calls/request-pool.ts';
import { messageOf } from '../../src/problem.ts';
import { connect } from '../../src/protocols/http.ts';
import { toText } from '../../src/text/utf8.ts';
import { bucketOf, type Env, runOf } from '../env.ts';
import { Spool } from './spool.ts';

/** An alarm may make 10,000 subrequests and last 15 minutes. The rest is for what is under way when a slice ends. */
const SUBREQUESTS_A_SLICE = 5000;
const SLICE_MS = 13 * 60_000;
const REPORT_MS = 1000;
const THROTTLED_REPORT_MS = 250;

/** Which lane of which run this is, and how many requests it may ever have open. */
export interface LaneConfig {
  project: string;
  attempt: number;
  lane: number;
  workers: number;
}

interface HeldRange extends Lease {
  assignment: Assignment;
  spool: Spool;
  pending: Set<PendingRequest>;
  /** Set once all of the range is in R2. */
  chunks?: Chunk[];
}

/** A lane's work, from being woken until its run has no more for it: takes leases, has them sent, hands them in. */
export class LaneTask {
  readonly #pool: RequestPool;
  readonly #held = new Map<number, HeldRange>();
  #orders: LaneOrders | undefined;
  #storing = false;
  #slice: { began: number; subrequests: number; failure?: unknown } = { began: 0, subrequests: 0 };

  constructor(
    private readonly config: LaneConfig,
    private readonly env: Env,
    private readonly sql: SqlStorage,
  ) {
    this.#pool = new RequestPool(config.lane);
  }

  /** One alarm's worth. */
  async work(): Promise<'more' | 'done'> {
    this.#slice = { began: Date.now(), subrequests: 0 };
    let sending = true;
    void this.#send().then(() => {
      sending = false;
      this.#pool.news.notify();
    });
    void this.#storeFinished();

    // Nothing keeps the lane from reporting: silence would cost it its leases, and the answers in them.
    const busy = (): boolean => sending || this.#storing;
    while (busy() || this.#hasNews()) {
      await this.#report().catch(this.#fail);
      if (this.#isOver()) this.#pool.stop();
      const pace = this.#orders?.throttled ? THROTTLED_REPORT_MS : REPORT_MS;
      if (busy() && !this.#hasNews()) await this.#pool.news.wait(pace);
    }
    for (const { spool } of this.#held.values()) spool.flush();
    if (this.#slice.failure) throw this.#slice.failure;
    return this.#isDone() ? 'done' : 'more';
  }

  /** Ends the slice once the open requests are in. Some failures last for as long as their alarm. */
  readonly #fail = (error: unknown): void => {
    this.#slice.failure ??= error;
    this.#pool.stop();
  };

  #isDone(): boolean {
    return this.#orders?.leases.length === 0 && !this.#orders.more;
  }

  #isOver(): boolean {
    const { began, subrequests } = this.#slice;
    const timeouts = [...this.#held.values()].map(({ assignment }) => assignment.destination.timeoutMs);
    const late = Date.now() + Math.max(0, ...timeouts) >= began + SLICE_MS;
    return this.#isDone() || this.#orders?.stop || late || subrequests + this.#pool.sent >= SUBREQUESTS_A_SLICE;
  }

  #hasNews(): boolean {
    if (this.#slice.failure) return false;
    const stored = [...this.#held.values()].some(({ chunks }) => chunks);
    return stored || this.#pool.urgent || (this.#wantsMore() && Boolean(this.#orders?.more));
  }

  /** The next range is fetched while a few requests are still queued, so that the workers never run dry. */
  #wantsMore(): boolean {
    return this.#pool.running && !this.#pool.fault && this.#pool.queued < this.config.workers;
  }

  async #send(): Promise<void> {
    await this.#pool.run(this.config.workers).catch(this.#fail);
    if (!this.#orders?.stop) return;
    // A stopped run's ranges are handed in as they are: those answers stand too.
    for (const request of this.#pool.withdraw(() => true)) if (request.tries.length > 0) request.settle();
    for (const { pending } of this.#held.values()) pending.clear();
    void this.#storeFinished();
  }

  async #report(): Promise<void> {
    const { project, attempt, lane } = this.config;
    const held = [...this.#held.values()];
    for (const { spool } of held) spool.flush();
    this.#slice.subrequests++;
    const orders = await runOf(this.env, project, attempt).sync({
      lane,
      holding: held.map(({ range, number, spool }) => ({ range, number, observed: spool.count })),
      handIns: held.flatMap(({ range, number, chunks, spool: { oldest } }) =>
        chunks ? { range, number, chunks, oldest } : [],
      ),
      wantsMore: this.#wantsMore(),
      fault: this.#pool.fault,
      ...this.#pool.takeStats(),
    });

    this.#orders = orders;
    this.#pool.limit(orders);
    for (const each of held) if (!orders.leases.some(({ range }) => range === each.range)) this.#drop(each);
    for (const lease of orders.leases) this.#take(lease);
    void this.#storeFinished();
  }

  /** Writes one chunk at a time, on the connection that the pool leaves free. */
  async #storeFinished(): Promise<void> {
    const held = [...this.#held.values()].find(({ pending, chunks }) => pending.size === 0 && !chunks);
    if (!held || this.#storing || this.#slice.failure) return;
    this.#storing = true;
    await this.#store(held).catch(this.#fail);
    this.#storing = false;
    this.#pool.news.notify();
    void this.#storeFinished();
  }

  async #store(held: HeldRange): Promise<void> {
    const { endpoint, round } = held.assignment;
    const chunks: Chunk[] = [];
    for (const bytes of held.spool.chunks()) {
      this.#slice.subrequests++;
      const sha256 = await bucketOf(this.env, this.config.project).keep(bytes);
      chunks.push({ sha256, bytes: bytes.length, endpoint, round });
    }
    held.chunks = chunks;
  }

  #take({ range, number, assignment, requests }: LaneOrders['leases'][number]): void {
    const known = this.#held.get(range);
    if (known) known.number = number;
    if (known || !assignment || !requests) return;
    const held: HeldRange = { range, number, assignment, spool: new Spool(this.sql, range), pending: new Set() };
    const send = this.#connect(assignment);
    if (!send) return;
    for (const [calls, body] of JSON.parse(toText(requests, 'a range')) as PlannedRequest[]) {
      if (held.spool.recovered.has(calls[0] as string)) continue;
      const request: PendingRequest = {
        ...{ body, assignment, send, tries: [], notBefore: 0 },
        settle: () => {
          // The lease may have been lost while the request was open.
          if (held.pending.delete(request)) held.spool.add(observationOf(calls, request.tries));
          if (held.pending.size === 0) void this.#storeFinished();
          if (this.#pool.queued === this.config.workers - 1 && this.#orders?.more) this.#pool.news.notify();
        },
      };
      held.pending.add(request);
    }
    this.#held.set(range, held);
    this.#pool.add([...held.pending]);
  }

  /** A secret that has gone missing since the run began ends it. A stopped run needs none to hand in its ranges. */
  #connect({ destination }: Assignment): Send | undefined {
    try {
      return connect(destination, this.env);
    } catch (error) {
      this.#pool.fault = messageOf(error);
      return this.#orders?.stop ? () => Promise.reject(error) : undefined;
    }
  }

  #drop(held: HeldRange): void {
    this.#pool.withdraw((request) => held.pending.has(request));
    held.pending.clear();
    held.spool.discard();
    this.#held.delete(held.range);
  }
}
