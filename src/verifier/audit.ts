import type { Digest } from '../../schemas/common.ts';
import type { Decision } from '../../schemas/decision.ts';
import type { Envelope } from '../../schemas/envelope.ts';
import type { Report } from '../../schemas/report.ts';
import type { Trust } from '../../schemas/trust.ts';
import { findSigner } from '../evidence/dsse.ts';
import { DECISION } from '../evidence/formats.ts';
import type { PublicKey } from '../evidence/keys.ts';
import { bytesObjects, eitherObjects, type Objects } from '../evidence/objects.ts';
import { open, openTrust, peek, readEnvelope, type Signed } from '../evidence/signed.ts';
import { demand } from '../problem.ts';
import { memoryWorkspace } from '../workflow/workspace.ts';
import { checkedObjects, type UncheckedObjects } from './checked-objects.ts';
import { type Replayer, RULES } from './input.ts';
import { contradiction } from './recompute.ts';
import { abandon, replay } from './replay.ts';

/** A decision that has been made again from its evidence, and came out the same. */
export interface Audited {
  decision: Signed<Decision>;
  /** From the replay, since a decision under the first rules lists none. */
  caveats: Decision['caveats'];
  trust: Trust;
  reports: Map<string, Report>;
  /** The evidence, with the reports and pages of results that the replay made. */
  objects: Objects;
}

/** Checks a decision with nothing but its evidence and the root public key, as of the moment that it was made. */
export async function auditDecision(
  envelope: Envelope,
  source: UncheckedObjects,
  roots: PublicKey[],
): Promise<Audited> {
  const workspace = memoryWorkspace();
  const objects = checkedObjects(source, workspace);
  const { dossier } = peek(DECISION, envelope);
  const trustFile = await readEnvelope(objects, dossier.trust);
  const root = findSigner(trustFile, roots)?.signer;
  demand(root, "the decision's trust file has no valid signature by the root key");
  const trust = openTrust(trustFile, root, dossier.project).body;
  const decision = open(DECISION, envelope, trust);
  const { issued_at, local, gates, objections = [], rules = 1 } = decision.body;
  demand(rules <= RULES, `the decision was made under version ${rules} of the rules; upgrade Lockgate`, 'unavailable');

  const made = new Map<Digest, Uint8Array>();
  const reports = new Map<string, Report>();
  const replayer: Replayer = {
    rules,
    objects,
    workspace,
    root,
    local,
    now: Date.parse(issued_at),
    // What the live endpoint said again is the one thing that rests on the verifier's word.
    spotCheck: ({ name }) => ({ result: () => gates.find((gate) => gate.name === name)?.spot_check }),
    keep: (bytes, digest) => made.set(digest, bytes),
    async onReport(gate, report, stored) {
      reports.set(gate, report);
      // Read so that a bundle holds them: a later Lockgate may add fields to its own, and must then compare.
      for (const page of stored?.results ?? []) await objects.read(page);
    },
  };
  const stalled = objections.find(({ code }) => code === 'unverified');
  const replayed = await (stalled ? abandon(dossier, replayer, stalled.reason ?? '') : replay(dossier, replayer));
  demand(replayed, 'the verifier gave up before the deadline');
  checkSame(decision.body, replayed);
  const remade = bytesObjects(made);
  return {
    decision,
    caveats: replayed.caveats,
    trust,
    reports,
    objects: eitherObjects((digest) => (made.has(digest) ? remade : objects)),
  };
}

function checkSame(signed: Decision, replayed: Decision): void {
  const differs = signed.rules ? contradiction(factsOf(signed), replayed, 'decision') : lessStrict(signed, replayed);
  const fault = replayed.objections?.find(({ state }) => state === 'invalid')?.reason;
  const how = fault ?? `they differ in ${differs}`;
  demand(!differs, `the decision says ${signed.state}, and its replay gives ${replayed.state}: ${how}`);
}

/** Objections, findings and notes explain a state and advise on it. A later Lockgate may do that otherwise. */
function factsOf({ objections: _objections, caveats: _caveats, dossier: _dossier, gates, ...facts }: Decision): object {
  return { ...facts, gates: gates.map(({ findings: _findings, notes: _notes, ...gate }) => gate) };
}

/** The first rules let a waiver cover less, so what they blocked need not be blocked now. Its records must still replay. */
function lessStrict(signed: Decision, replayed: Decision): string | undefined {
  const { release, purpose, candidate, drill, suite, state, not_after } = signed;
  const approval = state === 'approved' && { state, not_after };
  const facts = contradiction({ release, purpose, candidate, drill, suite, ...approval }, replayed, 'decision');
  return facts ?? (replayed.state === 'invalid' && state !== 'invalid' ? 'decision.state' : undefined);
}
