import type { Candidate } from '../../schemas/candidate.ts';
import type { Endpoint, EndpointRole } from '../../schemas/endpoint.ts';
import type { CommonSettings } from '../../schemas/gates/settings.ts';
import { demand } from '../problem.ts';
import type { Round, Transport } from './round.ts';
import { fillUrl } from './url.ts';

/**
 * The most of one reply that is ever kept, and the longest that it is waited for, whatever a policy allows. Quoted in
 * a chunk a reply may grow sixfold, and a chunk must be read whole.
 */
const MAX_REPLY_BYTES = 2 * 2 ** 20;
const MAX_TIMEOUT_MS = 10 * 60_000;

/** Where a round's requests go. It names credentials and holds none, so it can be stored and passed around. */
export interface Destination extends Transport {
  endpoint: Endpoint;
}

export type Endpoints = Partial<Record<EndpointRole, Endpoint>>;

/** A gate's endpoints for one candidate. */
export function endpointsOf(settings: CommonSettings, candidate: Candidate, local: boolean): Endpoints {
  const filled = Object.entries(settings.endpoints).flatMap(([role, endpoint]) => {
    return endpoint ? [[role, { ...endpoint, url: fillUrl(endpoint.url, candidate, local) }]] : [];
  });
  return Object.fromEntries(filled);
}

export function destinationOf(
  round: Transport & Pick<Round<never, never>, 'endpoint'>,
  endpoints: Endpoints,
): Destination {
  const endpoint = endpoints[round.endpoint];
  demand(endpoint, `the gate has no ${round.endpoint} endpoint`);
  const { headers, mediaTypes, filters, keepHeader, keepIf, keepsPartial, maxStreamBytes } = round;
  return {
    ...{ endpoint, headers, mediaTypes, filters, keepHeader, keepIf, keepsPartial, maxStreamBytes },
    timeoutMs: Math.min(round.timeoutMs, MAX_TIMEOUT_MS),
    maxReplyBytes: Math.min(round.maxReplyBytes, MAX_REPLY_BYTES),
  };
}

/** The names of the Worker secrets and bindings that a gate uses. */
export function credentialsOf({ endpoints }: CommonSettings): string[] {
  return Object.values(endpoints).flatMap((endpoint) => [
    ...(endpoint?.binding ? [endpoint.binding] : []),
    ...Object.values(endpoint?.headers ?? {}).flatMap((value) => (typeof value === 'string' ? [] : [value.secret])),
  ]);
}
