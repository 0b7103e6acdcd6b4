import * as z from 'zod';
import { Candidate } from './candidate.ts';
import { Count, Digest, Name, ReleaseId, TaggedDigest, Time } from './common.ts';
import { Decision, GateResult } from './decision.ts';
import { Exception } from './exception.ts';
import { Objection } from './objection.ts';
import { Outcome } from './record.ts';
import { State } from './state.ts';

/** May this release be promoted now? */
export const GateAnswer = z.object({
  project: Name,
  release: ReleaseId,
  digest: TaggedDigest,
  state: State,
  reasons: z.array(z.string()),
  basis: z.enum(['evidence', 'rollback']).optional().describe('What an approval rests on.'),
  not_after: Time.optional().describe('When an approval ends, if nothing is revoked or replaced first.'),
  decision: Digest.optional(),
  exceptions: z.array(Exception),
  taken_on_trust: z.array(z.string()).describe('What a yes rests on beside its evidence and exceptions.'),
  next: z.object({ command: z.string(), who: z.string() }).optional(),
});
export type GateAnswer = z.infer<typeof GateAnswer>;

export const Progress = z.object({
  activity: z.string().describe('What the run is doing or waiting for, in words.'),
  awaits_version: z.boolean().optional().describe("Whether it waits for the endpoint to name the candidate's version."),
  answered: Count,
  total: Count.describe('The requests planned so far.'),
  ms_left: Count.optional().describe('Until those are answered, at the present pace.'),
});
export type Progress = z.infer<typeof Progress>;

export const GateProgress = z.object({
  name: Name,
  kind: z.string(),
  attempt: Count.optional(),
  started_at: Time.optional(),
  waiting: z.string().optional().describe('Why the attempt has not begun.'),
  refusal: z.object({ state: Objection.shape.state, reason: z.string() }).optional().describe('Why it got no attempt.'),
  progress: Progress.optional(),
  record: Digest.optional(),
  outcome: Outcome.optional().describe("The evaluator's word, which approves nothing by itself."),
});
export type GateProgress = z.infer<typeof GateProgress>;

const Sentences = z.array(z.string());

/** A decision in words, without the log entries that it was made from. */
export const DecisionSummary = Decision.omit({ dossier: true }).extend({
  object: Digest,
  key: z.string(),
  reasons: Sentences,
  taken_on_trust: Sentences,
  gates: z.array(GateResult.extend({ reasons: Sentences, notes: Sentences })),
});
export type DecisionSummary = z.infer<typeof DecisionSummary>;

export const ReleaseStatus = GateAnswer.extend({
  candidate: Candidate,
  stage: z.enum(['running', 'verifying', 'decided']),
  submitted_at: Time,
  promoted_at: Time.optional(),
  in_production: z.boolean().optional(),
  replaced_at: Time.optional().describe(
    'When another release was promoted, or production was read back as another version.',
  ),
  rollback_until: Time.optional().describe('Until when it is approved for having shipped. Absent once that has ended.'),
  suite: Digest,
  gates: z.array(GateProgress),
});
export type ReleaseStatus = z.infer<typeof ReleaseStatus>;
