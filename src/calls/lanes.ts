import type { EndpointRole } from '../../schemas/endpoint.ts';
import type { Chunk } from '../../schemas/observation.ts';
import type { Destination } from './destination.ts';

/** Cloudflare allows an object six connections at once. One stays free for R2. */
export const FETCHES_A_LANE = 5;

/** The keys of the calls that one request asks for, and its body. */
export type PlannedRequest = [calls: string[], body: string];

/** How the lanes are to work through one round. */
export interface Assignment {
  round: string;
  endpoint: EndpointRole;
  destination: Destination;
  requests: number;
  /** Whether the model has answered at this endpoint before, in this attempt or an earlier one. */
  heard: boolean;
  maxTries: number;
  lanes: number;
  requestsPerSecond?: number;
}

/** A range of requests, lent to one lane. `number` goes up each time the range is lent. */
export interface Lease {
  range: number;
  number: number;
}

export interface FinishedRange extends Lease {
  chunks: Chunk[];
  /** The time of its oldest observation. A range that was stopped early may have none. */
  oldest?: number;
}

/** What a lane has seen since it last reported. */
export interface LaneStats {
  /** Requests that ended in an answer, or in the candidate's own failure. */
  heard: number;
  /** Those that ended in a reply which no further try would change. */
  refused: number;
  /** Those that ended in a timeout or a transient fault, since the last one that did not. */
  silent: number;
  lastFailure?: string;
  /** Set when the endpoint asked for a pause. */
  pauseMs?: number;
}

export interface LaneReport extends LaneStats {
  lane: number;
  holding: (Lease & { observed: number })[];
  handIns: FinishedRange[];
  wantsMore: boolean;
  /** Why the lane cannot send at all. */
  fault?: string;
}

export interface LaneOrders {
  /** Every lease that the lane now has. The requests come with the first that it is not holding yet. */
  leases: (Lease & { assignment?: Assignment; requests?: Uint8Array })[];
  /** Whether any range is still to be lent, or to be given back to this lane. */
  more: boolean;
  stop: boolean;
  /** Set once the run is past its deadline, and will not wait for open requests. */
  cutOff?: boolean;
  slots: number;
  pauseMs: number;
  throttled: boolean;
}

export const NOTHING_TO_DO: LaneOrders = {
  leases: [],
  more: false,
  stop: true,
  slots: 0,
  pauseMs: 0,
  throttled: false,
};

/** The `index`th of `ways` nearly equal shares, which add up to `total`. */
export function shareOf(total: number, ways: number, index: number): number {
  return Math.floor(total / ways) + (index < total % ways ? 1 : 0);
}

export function lanesFor(concurrency: number): number {
  return Math.ceil(concurrency / FETCHES_A_LANE);
}
