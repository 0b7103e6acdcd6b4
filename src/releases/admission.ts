import type { Candidate } from '../../schemas/candidate.ts';
import type { Objection } from '../../schemas/objection.ts';
import type { GateSettings, Suite } from '../../schemas/suite.ts';
import type { Trust } from '../../schemas/trust.ts';
import { credentialsOf, endpointsOf } from '../calls/destination.ts';
import { sha256 } from '../evidence/digest.ts';
import type { Signed } from '../evidence/signed.ts';
import { distrustOf, revocationOf } from '../evidence/trust.ts';
import { demand } from '../problem.ts';
import { CLOCK_SKEW_MS, hasPassed } from '../time.ts';
import { checkWebhooks } from '../webhooks/admission.ts';
import { expired, revoked } from './decision.ts';

const SOME_CANDIDATE: Candidate = { digest: `sha256:${'0'.repeat(64)}`, version: 'v' };

/** What a suite must meet, beyond its signature, to come into force. */
export function checkSuite(suite: Suite, current: Suite | undefined, trust: Trust, local: boolean): void {
  const stale = `the suite has revision ${suite.revision}, but revision ${current?.revision} is in force`;
  demand(suite.revision > (current?.revision ?? 0), stale, 'conflict');
  checkWebhooks(suite, trust, local);
  for (const settings of suite.gates) {
    checkEndpoints(settings, local);
    checkCredentials(settings, trust);
    const [revocation] = revokedInputs(settings, trust);
    demand(!revocation, revocation?.reason ?? '');
  }
}

/** Why nothing can be evaluated or approved under the suite in force. */
export function suiteObjections({ body, key, object }: Signed<Suite>, trust: Trust, now: number): Objection[] {
  const distrust = distrustOf(trust, 'policy', key) ?? revocationOf(trust, 'object', object);
  return [
    ...revoked([distrust && `the current suite cannot be used: ${distrust}`], 'publish'),
    ...body.gates.flatMap((settings) => revokedInputs(settings, trust)),
    ...expired('suite', body.not_after, now),
  ];
}

function revokedInputs({ name: gate, files, anchor }: GateSettings, trust: Trust): Objection[] {
  return Object.entries({ ...files, anchor }).flatMap(([name, digest = '']): Objection[] => {
    const revocation = revocationOf(trust, 'object', digest);
    const reason = `the ${name} of the gate ${gate} cannot be used: ${revocation}`;
    return revocation ? [{ state: 'revoked', gate, reason, subjects: [name], remedy: 'publish' }] : [];
  });
}

export function checkEndpoints(settings: GateSettings, local: boolean): void {
  endpointsOf(settings, SOME_CANDIDATE, local);
}

/** Projects share a Worker's secrets, so only the root key can give one to a project. */
export function checkCredentials(settings: GateSettings, trust: Trust): void {
  const foreign = credentialsOf(settings).find((name) => !trust.credentials.some((granted) => granted === name));
  demand(!foreign, `the gate ${settings.name} uses ${foreign}, which the trust file does not grant to this project`);
}

export function checkCandidate(candidate: Candidate, settings: GateSettings, local: boolean): void {
  endpointsOf(settings, candidate, local);
  const { digest, reference } = candidate;
  demand(!reference || digest === `sha256:${sha256(reference)}`, `the digest is not the SHA-256 of ${reference}`);
  const { sandbox_images: allowed, name } = settings;
  const image = candidate.sandbox_image;
  demand(!allowed || image, `the gate ${name} needs the candidate's sandbox image`);
  demand(!allowed || allowed.includes(image ?? ''), `the gate ${name} does not allow the sandbox image ${image}`);
}

/** A statement dated ahead would stay fresh for longer than the suite allows. */
export function checkDates(what: string, body: { issued_at: string; not_after?: string }, now: number): void {
  demand(hasPassed(body.issued_at, now + CLOCK_SKEW_MS), `the ${what} is dated ${body.issued_at}, in the future`);
  demand(!body.not_after || !hasPassed(body.not_after, now), `the ${what} expired at ${body.not_after}`);
}
