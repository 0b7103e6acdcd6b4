import type { Digest } from '../../schemas/common.ts';
import type { Decision } from '../../schemas/decision.ts';
import type { Envelope } from '../../schemas/envelope.ts';
import type { Exception } from '../../schemas/exception.ts';
import type { Suite } from '../../schemas/suite.ts';
import { fingerprint } from '../../src/evidence/digest.ts';
import { DECISION, EXCEPTION, type Format, type Issued, SUITE } from '../../src/evidence/formats.ts';
import { open, type Signed } from '../../src/evidence/signed.ts';
import { revocationOf } from '../../src/evidence/trust.ts';
import { demand } from '../../src/problem.ts';
import { checkDates, checkSuite } from '../../src/releases/admission.ts';
import { storedOf } from '../../src/releases/decision.ts';
import type { SuiteGate } from '../../src/releases/suite.ts';
import { bucketOf, type Env } from '../env.ts';
import { isLocal } from '../settings.ts';
import type { Ledger, RootedTrust } from './ledger.ts';

const MOST_FILES = 2000;

/** How a project takes in one kind of signed statement. */
export interface Intake<Body extends Issued> {
  format: Format<Body>;
  /** Refuses the statement, or says that the project has it already. */
  check(signed: Signed<Body>, ledger: Ledger, local: boolean, now: number): 'new' | 'known';
  /** The objects that must have been uploaded first. */
  files?(body: Body): Digest[];
  commit(signed: Signed<Body>, ledger: Ledger, now: number): void;
}

/** Stores a statement in R2 and then commits it. Other events may run in between, so it is checked on both sides. */
export async function admit<Body extends Issued>(
  intake: Intake<Body>,
  envelope: Envelope,
  ledger: Ledger,
  env: Env,
): Promise<Signed<Body>> {
  const judgedBy = ledger.trust;
  const signed = open(intake.format, envelope, judgedBy.body, Date.now());
  if (intake.check(signed, ledger, isLocal(env), Date.now()) === 'known') return signed;

  const bucket = bucketOf(env, ledger.project);
  const files = [...new Set(intake.files?.(signed.body))];
  demand(files.length <= MOST_FILES, `the ${intake.format.name} names over ${MOST_FILES} files`, 'too_large');
  for (const file of files) demand(await bucket.has(file), `the file ${file} has not been uploaded`);
  await bucket.keepSigned(signed);

  const now = Date.now();
  if (ledger.trust !== judgedBy) open(intake.format, envelope, ledger.trust.body, now);
  if (intake.check(signed, ledger, isLocal(env), now) === 'new') intake.commit(signed, ledger, now);
  return signed;
}

export function commitTrust(trust: RootedTrust, previous: RootedTrust | undefined, ledger: Ledger, now: number): void {
  ledger.trust = trust;
  ledger.log.append({ type: 'trust', revision: trust.body.revision, object: trust.object }, now);
  for (const revocation of trust.body.revocations) {
    const known = previous && revocationOf(previous.body, revocation.kind, revocation.id);
    if (!known) ledger.log.append({ type: 'revocation', revocation }, now);
  }
}

export const SUITES: Intake<Suite> = {
  format: SUITE,
  check({ body, object }, ledger, local, now) {
    if (object === ledger.suite?.object) return 'known';
    checkSuite(body, ledger.suite?.body, ledger.trust.body, local);
    checkDates('suite', body, now);
    return 'new';
  },
  files: ({ gates }) => gates.flatMap(({ files, anchor }) => [...Object.values(files), ...(anchor ? [anchor] : [])]),
  commit(suite, ledger, now) {
    ledger.putSuite(suite);
    ledger.log.append({ type: 'suite', revision: suite.body.revision, object: suite.object }, now);
  },
};

export const EXCEPTIONS: Intake<Exception> = {
  format: EXCEPTION,
  check(signed, ledger, _local, now) {
    const { body } = signed;
    if (isLogged(signed, ledger)) return 'known';
    checkDates('exception', body, now);
    gateNamed(body.gate, ledger);
    // Otherwise one signature would forgive failures that have not happened yet.
    demand(body.kind === 'waiver' || body.through <= ledger.log.head().size, 'the fresh start reaches past the log');
    return 'new';
  },
  commit({ body, object, key }, ledger, now) {
    const { settings, ofKind } = gateNamed(body.gate, ledger);
    const terms = { kind: settings.kind, gates: ofKind };
    ledger.log.append({ type: 'exception', digest: body.digest, exception: body, object, key, ...terms }, now);
  },
};

export const DECISIONS: Intake<Decision> = {
  format: DECISION,
  check({ body, object }, ledger, local, now) {
    const release = ledger.evaluations.get(body.release);
    if (release.decision === object) return 'known';
    const awaited = release.stage === 'verifying' && release.evaluated === body.dossier.evaluated;
    demand(awaited, `the release ${release.id} is not waiting for this decision`, 'conflict');
    checkDates('decision', { issued_at: body.issued_at }, now);
    const same = (a: unknown, b: unknown): boolean => fingerprint(a) === fingerprint(b);
    demand(same(body.candidate, release.candidate), 'the decision is about another candidate');
    demand(
      body.suite.object === release.suite && body.purpose === release.purpose,
      'the decision is about another run',
    );
    demand(same(body.dossier.log, ledger.log.head(body.dossier.log.size)), 'the decision was made from another log');
    demand(
      body.drill === ledger.trust.body.drill && (local || !body.local),
      'the decision is from a drill or local mode',
    );
    return 'new';
  },
  commit(signed, ledger, now) {
    const decision = storedOf(signed);
    const { release, candidate, state, object } = decision;
    ledger.evaluations.keepDecision(decision);
    ledger.evaluations.save({
      ...ledger.evaluations.get(release),
      stage: 'decided',
      decision: object,
      stalled: undefined,
    });
    const gates = Object.fromEntries(decision.gates.map((gate) => [gate.name, gate.state]));
    ledger.log.append({ type: 'decision', digest: candidate.digest, release, state, gates, object }, now);
  },
};

export function isLogged({ body, object }: Signed<{ digest: string }>, ledger: Ledger): boolean {
  return ledger.log.about(body.digest).some((entry) => 'object' in entry && entry.object === object);
}

export function gateNamed(name: string, ledger: Ledger): SuiteGate {
  const gate = ledger.currentSuite().gates.find(({ settings }) => settings.name === name);
  demand(gate, `the suite has no gate ${name}`);
  return gate;
}
