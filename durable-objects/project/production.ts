import type { Production, Sighting, SightingSummary } from '../../schemas/production.ts';
import { fingerprint } from '../../src/evidence/digest.ts';
import { SIGHTING } from '../../src/evidence/formats.ts';
import { demand } from '../../src/problem.ts';
import { alertOn, watchedGates } from '../../src/production/sighting.ts';
import { checkDates } from '../../src/releases/admission.ts';
import type { Ledger } from './ledger.ts';
import type { Intake } from './statements.ts';

export const SIGHTINGS: Intake<Sighting> = {
  format: SIGHTING,
  check({ body, object }, ledger, _local, now) {
    const last = lastSighting(ledger, body.gate);
    if (last?.object === object) return 'known';
    checkDates('sighting', body, now);
    const promotion = ledger.log.latest('promotion');
    const isCurrent = promotion?.seq === body.promotion && promotion.release === body.release;
    demand(isCurrent, 'the sighting is not about the last promotion', 'conflict');
    const { candidate } = ledger.evaluations.release(body.release);
    demand(fingerprint(candidate) === fingerprint(body.candidate), 'the sighting is about another candidate');
    demand(!last || Date.parse(last.issued_at) <= Date.parse(body.issued_at), 'there is a newer sighting', 'conflict');
    return 'new';
  },
  commit({ body, object, key }, ledger, now) {
    const { project: _project, seen: _seen, ...summary } = body;
    const { gate, release, promotion, result, detail } = summary;
    const last = lastSighting(ledger, gate);
    ledger.kv.put(`sighting/${gate}`, { ...summary, object } satisfies SightingSummary);

    // The log takes changes only, so that one fault raises one alert.
    const sameVersion = result !== 'other_version' || last?.detail === detail;
    if (last?.promotion === promotion && last.result === result && sameVersion) return;
    const watched = watchedGates(ledger.currentSuite().body).map(({ name }) => name);
    ledger.log.append({ type: 'sighting', gate, watched, release, result, object, key }, now);
    const message = alertOn(body);
    if (message) ledger.log.append({ type: 'alert', release, message }, now);
  },
};

export function productionOf(ledger: Ledger): Production {
  const promotion = ledger.log.latest('promotion');
  const gates = (ledger.suite ? watchedGates(ledger.suite.body) : []).map(({ name }) => {
    const sighting = lastSighting(ledger, name);
    return { name, sighting: sighting?.promotion === promotion?.seq ? sighting : undefined };
  });
  const candidate = promotion && ledger.evaluations.release(promotion.release).candidate;
  return { release: promotion?.release, candidate, gates };
}

/** Whether the verifier has yet to read production back after the last promotion. */
export function awaitsSighting(ledger: Ledger): boolean {
  const { release, gates } = productionOf(ledger);
  return release !== undefined && gates.some(({ sighting }) => !sighting);
}

function lastSighting({ kv }: Ledger, gate: string): SightingSummary | undefined {
  return kv.get(`sighting/${gate}`);
}
