import * as z from 'zod';
import { Candidate } from './candidate.ts';
import { Count, Digest, Name, ReleaseId, Time } from './common.ts';
import { Exception } from './exception.ts';
import { Entry, Head } from './log.ts';
import { Caveat, Objection } from './objection.ts';
import { Outcome, Purpose } from './record.ts';
import { Finding, Note } from './report.ts';
import { DecidedState } from './state.ts';
import { KeyId, Role } from './trust.ts';

const reasons = z.array(z.string()).optional().describe('Only under the first rules, which signed sentences.');

/** Everything that a replay starts from. The rest it reads by digest. */
export const ReplayInput = z.strictObject({
  project: Name,
  trust: Digest,
  log: Head,
  evaluated: Count.describe('The log entry that says the evaluation is over.'),
  history: z.array(Entry).describe('The entries about this candidate, with those of others that bear on it.'),
});
export type ReplayInput = z.infer<typeof ReplayInput>;

/** One signature that the verifier checked. */
export const Receipt = z.strictObject({
  what: z.string(),
  object: Digest,
  role: z.enum([...Role.options, 'root']),
  key: KeyId,
  signed_at: Time,
});
export type Receipt = z.infer<typeof Receipt>;

export const GateResult = z.strictObject({
  name: Name,
  kind: z.string(),
  inputs: Digest.describe("A fingerprint of the gate's signed settings, without its run limits."),
  state: DecidedState,
  reasons,
  findings: z.array(Finding).optional().describe('The worst of those that no waiver covers.'),
  notes: z.array(z.union([z.string(), Note])),
  record: Digest.optional(),
  report: Digest.optional(),
  spot_check: z.strictObject({ calls: Count, disagreements: Count }).optional(),
});
export type GateResult = z.infer<typeof GateResult>;

export const AttemptSummary = z.strictObject({
  attempt: Count,
  release: ReleaseId,
  gate: Name,
  started_at: Time,
  status: Outcome.shape.status.optional(),
  record: Digest.optional(),
  changed_since_failure: z.array(z.string()).optional(),
});
export type AttemptSummary = z.infer<typeof AttemptSummary>;

/** The verifier's word on a release, after replaying its records. */
export const Decision = z.strictObject({
  project: Name,
  release: ReleaseId,
  purpose: Purpose,
  candidate: Candidate,
  rules: Count.optional().describe('The version of the rules that it was made under. Absent for the first.'),
  state: DecidedState,
  reasons,
  objections: z.array(Objection).optional().describe('Gravest first. An approval has none.'),
  caveats: z.array(Caveat).optional(),
  issued_at: Time,
  not_after: Time.describe('When the evidence, a waiver, the suite or the trust file ends, whichever is first.'),
  local: z.boolean(),
  drill: z.boolean(),
  suite: z.strictObject({ object: Digest, revision: Count }),
  evidence: z.strictObject({
    since: Time,
    not_after: Time.describe('When the evidence or a waiver ends. Renewing the suite does not move this.'),
    objects: z.array(Digest).describe('Revoking any of these ends the approval.'),
  }),
  gates: z.array(GateResult),
  attempts: z.array(AttemptSummary),
  exceptions: z.array(Exception),
  receipts: z.array(Receipt),
  dossier: ReplayInput,
});
export type Decision = z.infer<typeof Decision>;
