import type { RunLimits } from '../../schemas/gates/settings.ts';
import { Health } from '../../src/calls/health.ts';
import {
  type Assignment,
  type LaneOrders,
  type LaneReport,
  type Lease,
  lanesFor,
  shareOf,
} from '../../src/calls/lanes.ts';
import { Throttle } from '../../src/calls/throttle.ts';
import type { Ranges } from './ranges.ts';

export const WATCH_MS = 5000;
/** Counted in watches, not by the clock, so that a run that was itself down does not blame its lanes. */
const WATCHES_TO_REVIVE = 2;
const WATCHES_TO_EXPIRE = 12;

/** A run's side of the fan-out: lends ranges to lanes, shares out the allowance, and notices lanes that fall silent. */
export class Dispatcher {
  readonly #throttle: Throttle;
  readonly #silentFor = new Map<number, number>();
  readonly #observed = new Map<number, number>();
  #health: Health | undefined;
  #watchedAt = 0;
  #round: string | undefined;

  constructor(
    private readonly ranges: Ranges,
    private readonly limits: RunLimits,
    private readonly wake: (lane: number, workers: number) => Promise<void>,
  ) {
    this.#throttle = new Throttle(limits.concurrency);
  }

  /** Observations that lanes have made and not yet handed in. */
  get underWay(): number {
    return [...this.#observed.values()].reduce((sum, count) => sum + count, 0);
  }

  /** Why the run should stop, if a lane's report shows that it should. */
  faultIn(report: LaneReport, assignment: Assignment | undefined): string | undefined {
    if (report.fault || !assignment) return report.fault;
    if (this.#health?.assignment !== assignment) {
      // After a restart, what the lanes had reported of this round is lost.
      const heard = assignment.heard || this.ranges.counts(assignment.round).done > 0;
      this.#health = new Health(assignment, this.limits.concurrency, heard);
    }
    return this.#health.add(report);
  }

  /** `assignment` is absent between rounds. */
  ordersFor(report: LaneReport, assignment: Assignment | undefined, stop: boolean): LaneOrders {
    const { lane, holding, handIns, wantsMore, pauseMs } = report;
    const now = Date.now();
    this.#silentFor.set(lane, 0);
    if (pauseMs !== undefined) this.#throttle.pushBack(pauseMs, now);
    for (const handIn of handIns) this.ranges.accept(lane, handIn);

    const held = new Map(holding.map((lease) => [lease.range, lease]));
    const lacks = ({ range }: Lease): boolean => !held.has(range);
    const lending = !stop && lane < (assignment?.lanes ?? 0);
    // A lane that has restarted first gets back what it had, a range at a time: together they might not fit in a call.
    if (lending && wantsMore && !this.ranges.leasesOf(lane).some(lacks)) this.ranges.lend(lane);
    const leases: LaneOrders['leases'] = this.ranges.leasesOf(lane);
    const [next, another] = leases.filter(lacks);
    if (next) Object.assign(next, { assignment, requests: this.ranges.requestsOf(next.range) });
    this.#observed.set(
      lane,
      leases.reduce((sum, { range }) => sum + (held.get(range)?.observed ?? 0), 0),
    );

    const allowance = this.#throttle.allowance(now);
    const throttled = allowance < this.limits.concurrency;
    const slots = stop ? 0 : this.#slotsFor(lane, throttled ? allowance : undefined);
    return {
      leases,
      more: Boolean(another) || (lending && this.ranges.hasFree()),
      stop,
      slots,
      pauseMs: this.#throttle.pauseMs(now),
      throttled,
    };
  }

  /** Starts the lanes of a new round, revives silent ones, and takes back the leases of those that stay silent. */
  async watch(assignment: Assignment, stop: boolean): Promise<void> {
    const begins = this.#round !== assignment.round;
    if (!begins && Date.now() - this.#watchedAt < WATCH_MS / 2) return;
    this.#round = assignment.round;
    this.#watchedAt = Date.now();

    const busy = this.ranges.busyLanes();
    const lanes = Array.from({ length: assignment.lanes }, (_, lane) => lane);
    for (const lane of lanes) {
      const watches = begins ? 0 : (this.#silentFor.get(lane) ?? 0) + 1;
      this.#silentFor.set(lane, watches);
      if (watches < WATCHES_TO_EXPIRE || !busy.includes(lane)) continue;
      this.ranges.expireLeases(lane);
      this.#observed.delete(lane);
    }
    const needed = (lane: number): boolean => busy.includes(lane) || (!stop && this.ranges.hasFree());
    const asleep = lanes.filter(
      (lane) => needed(lane) && (begins || (this.#silentFor.get(lane) ?? 0) >= WATCHES_TO_REVIVE),
    );
    // A lane that cannot be reached is tried again at a later watch.
    await Promise.allSettled(asleep.map((lane) => this.wake(lane, this.#workersOf(lane))));
  }

  /** The lanes' workers add up to the run's cap, so no late or lost message can ever exceed it. */
  #workersOf(lane: number): number {
    return shareOf(this.limits.concurrency, lanesFor(this.limits.concurrency), lane);
  }

  #slotsFor(lane: number, allowance: number | undefined): number {
    if (allowance === undefined) return this.#workersOf(lane);
    const busy = this.ranges.busyLanes();
    return busy.includes(lane) ? shareOf(allowance, busy.length, busy.indexOf(lane)) : 0;
  }
}
