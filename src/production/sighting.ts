import type { Candidate } from '../../schemas/candidate.ts';
import type { Sighting } from '../../schemas/production.ts';
import type { GateSettings, Suite } from '../../schemas/suite.ts';
import type { Trust } from '../../schemas/trust.ts';
import { destinationOf, endpointsOf } from '../calls/destination.ts';
import { probeVersion } from '../calls/probe.ts';
import type { Round } from '../calls/round.ts';
import { gateFor } from '../gates/index.ts';
import { isPermanent } from '../problem.ts';
import { connect } from '../protocols/http.ts';
import { describeFailure } from '../protocols/version.ts';
import { checkCredentials } from '../releases/admission.ts';

/** The reply is signed and sent to the API whole, and decisions wait while it is asked for. */
const LIMITS = { timeoutMs: 30_000, maxReplyBytes: 2 ** 17 };

export type Seen = Pick<Sighting, 'result' | 'detail' | 'seen'>;

interface Observer {
  trust: Trust;
  bindings: object;
  local: boolean;
  /** The versions that the project has released, which may be named if production runs one. */
  versions?: string[];
}

/** The gates that have a production endpoint whose replies name a version. */
export function watchedGates({ gates }: Suite): GateSettings[] {
  return gates.filter((settings) => Reflect.get(settings.endpoints, 'production') && probeOf(settings, 'any'));
}

/** Asks a watched gate's production endpoint, once, whether it is this candidate. */
export async function look(
  settings: GateSettings,
  candidate: Candidate,
  { trust, bindings, local, versions = [] }: Observer,
): Promise<Seen> {
  const probe = probeOf(settings, candidate.version);
  const round = { ...probe, ...LIMITS, name: 'version', pages: [], endpoint: 'production' } as Round<unknown, unknown>;
  try {
    checkCredentials(settings, trust);
    const send = connect(destinationOf(round, endpointsOf(settings, candidate, local)), bindings);
    const { observation: seen, failure } = await probeVersion(round, send);
    if (!failure) return { result: 'confirmed', detail: `it reports ${candidate.version}`, seen };
    const result = failure.code === 'wrong_version' ? 'other_version' : 'no_answer';
    return { result, detail: describeFailure(failure, versions).slice(0, 500), seen };
  } catch (error) {
    if (!isPermanent(error)) throw error;
    return { result: 'no_answer', detail: `the verifier cannot ask: ${error.message}`.slice(0, 500) };
  }
}

export function alertOn({ result, gate, release, candidate, detail }: Omit<Sighting, 'project'>): string | undefined {
  if (result === 'confirmed') return undefined;
  const claim = result === 'other_version' ? 'is not running' : 'cannot be shown to run';
  return `production (${gate}) ${claim} the promoted release ${release}, version ${candidate.version}: ${detail}`;
}

function probeOf(settings: GateSettings, version: string): Partial<Round<unknown, unknown>> | undefined {
  return gateFor(settings.kind).versionProbe?.(settings, version);
}
