import type { Digest } from '../../schemas/common.ts';
import type { Decision } from '../../schemas/decision.ts';
import type { Exception } from '../../schemas/exception.ts';
import type { Objection } from '../../schemas/objection.ts';
import type { DecidedState } from '../../schemas/state.ts';
import type { Suite } from '../../schemas/suite.ts';
import type { Trust } from '../../schemas/trust.ts';
import type { Signed } from '../evidence/signed.ts';
import { distrustOf, revocationOf, revocationOfRelease } from '../evidence/trust.ts';
import { earliest, hasPassed, later } from '../time.ts';
import type { SuiteGate } from './suite.ts';

/** Of several reasons to say no, the gravest names the state. */
const GRAVEST_FIRST = ['invalid', 'revoked', 'failed', 'error', 'expired', 'insufficient_data', 'pending'];

/** A decision as the project keeps it: without the log entries that it was made from. */
export type StoredDecision = Omit<Decision, 'dossier'> & { object: Digest; key: string };

export function storedOf({ body: { dossier: _, ...decision }, object, key }: Signed<Decision>): StoredDecision {
  return { ...decision, object, key };
}

/** A decision under the first rules gives its reasons in words alone. */
export function objectionsIn({ state, objections, reasons = [] }: Omit<Decision, 'dossier'>): Objection[] {
  return objections ?? reasons.map((reason) => ({ state: state as Objection['state'], reason }));
}

export function gravestFirst(objections: Objection[]): Objection[] {
  return objections.toSorted((a, b) => GRAVEST_FIRST.indexOf(a.state) - GRAVEST_FIRST.indexOf(b.state));
}

export function stateOf(objections: Objection[]): DecidedState {
  return (gravestFirst(objections)[0]?.state ?? 'approved') as DecidedState;
}

/** Every revocation that reaches a decision: of itself, its release, or any key or file behind it. */
export function revocationsBehind(decision: StoredDecision, trust: Trust): string[] {
  const { object, key, release, candidate, evidence, receipts } = decision;
  const reasons = [
    distrustOf(trust, 'verifier', key),
    ...receipts.map(({ role, key }) => (role === 'root' ? undefined : distrustOf(trust, role, key))),
    revocationOf(trust, 'object', object),
    ...revocationsAmong(evidence.objects, trust),
    revocationOfRelease(trust, release, candidate.digest),
  ];
  return [...new Set(reasons.filter((reason) => reason !== undefined))];
}

export function revocationsAmong(objects: Digest[], trust: Trust): string[] {
  const revoked = trust.revocations.filter(({ kind, id }) => kind === 'object' && objects.includes(id));
  return revoked.flatMap(({ id }) => revocationOf(trust, 'object', id) ?? []);
}

/** When a decision's evidence stops approving. A newer suite can shorten its life, never lengthen it. */
export function evidenceEnd({ evidence }: Pick<Decision, 'evidence'>, suite: Suite): string {
  return earliest(evidence.not_after, later(evidence.since, suite.freshness));
}

export function waiversEnd(exceptions: Exception[]): string[] {
  return exceptions.filter(({ kind }) => kind === 'waiver').map(({ not_after }) => not_after);
}

/** The gates that a suite requires, and that the decision did not judge with the same inputs. */
export function changedGates(decision: { gates: { name: string; inputs: Digest }[] }, gates: SuiteGate[]): string[] {
  const isJudged = ({ settings, fingerprint }: SuiteGate): boolean =>
    decision.gates.some(({ name, inputs }) => name === settings.name && inputs === fingerprint);
  return gates.filter((gate) => !isJudged(gate)).map(({ settings }) => settings.name);
}

export function expired(what: 'trust' | 'suite' | 'evidence', at: string, now: number): Objection[] {
  const remedy = what === 'evidence' ? 'retry' : (`renew_${what}` as const);
  return hasPassed(at, now) ? [{ state: 'expired', code: 'expired', subjects: [what], at, remedy }] : [];
}

export function revoked(reasons: (string | undefined)[], remedy: Objection['remedy']): Objection[] {
  return reasons.flatMap((reason) => (reason ? [{ state: 'revoked', reason, remedy } as const] : []));
}
