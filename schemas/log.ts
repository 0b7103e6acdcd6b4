import * as z from 'zod';
import { Baseline } from './baseline.ts';
import { Candidate } from './candidate.ts';
import { Count, Digest, Duration, Name, ReleaseId, TaggedDigest, Time } from './common.ts';
import { Exception } from './exception.ts';
import { Objection } from './objection.ts';
import { Sighting } from './production.ts';
import { Outcome, Purpose } from './record.ts';
import { DecidedState } from './state.ts';
import { KeyId, Revocation } from './trust.ts';

const link = { seq: z.int().positive(), at: Time, previous: Digest.describe('The SHA-256 of the line before.') };

function entry<Type extends string, Shape extends z.ZodRawShape>(
  type: Type,
  shape: Shape,
): z.ZodObject<typeof link & { type: z.ZodLiteral<Type> } & Shape, z.core.$strict> {
  return z.strictObject({ ...link, type: z.literal(type), ...shape });
}

const digest = TaggedDigest;
const release = ReleaseId;

/** What a gate can be known by: its name, and some fingerprints. */
const GateTraits = z.strictObject({
  name: Name,
  cases: Digest.describe('Of its corpus, population or prompts.'),
  urls: Digest.describe('Of the URLs of its endpoints.'),
  options: Digest.describe('Of its settings but for its files and anchor.'),
  settings: Digest.describe('Of all that its result depends on.'),
});
export type GateTraits = z.infer<typeof GateTraits>;

const gates = z.array(GateTraits).optional().describe("The suite's gates of this kind at the time.");

/** One line of a project's log. Entries with a `digest` are that candidate's history. */
export const Entry = z.discriminatedUnion('type', [
  entry('trust', { revision: Count, object: Digest }),
  entry('revocation', { revocation: Revocation }),
  entry('suite', { revision: Count, object: Digest }),
  entry('release', {
    digest,
    release,
    purpose: Purpose,
    candidate: Candidate,
    gate: Name.optional().describe('The one gate that a sampling of production runs.'),
  }),
  entry('push', {
    digest,
    gate: Name,
    sandbox_image: TaggedDigest,
    issued_at: Time,
    since: Time.optional().describe('When some of its episodes were first pushed, if they have been before.'),
    freshness: Duration.optional(),
    gates,
    object: Digest,
    key: KeyId,
  }),
  entry('exception', {
    digest,
    exception: Exception,
    object: Digest,
    key: KeyId,
    gates,
    kind: z.string().optional(),
  }),
  entry('attempt', {
    digest,
    release,
    purpose: Purpose,
    gate: Name,
    kind: z.string(),
    target: Digest.describe(
      'A fingerprint of the version, endpoint and image that were measured, and of how they were asked.',
    ),
    inputs: z.record(z.string(), Digest),
    freshness: Duration,
    pushes: Count,
    pushed: z.array(Digest).optional().describe('Those pushes.'),
    gates,
    reply_form: Digest.optional().describe('Of the settings that tell an answer from a reply that is none.'),
    against: z
      .strictObject({ release, digest, version: z.string().optional().describe("A baseline's."), record: Digest })
      .optional()
      .describe('The promoted release or baseline.'),
  }),
  entry('record', { digest, attempt: Count, outcome: Outcome, object: Digest, key: KeyId }),
  entry('evaluated', {
    digest,
    release,
    cancelled: z.boolean(),
    gates: z.array(z.strictObject({ name: Name, attempt: Count.optional(), refusal: Objection.optional() })),
  }),
  entry('decision', {
    digest,
    release,
    state: DecidedState,
    gates: z.record(Name, DecidedState).optional(),
    object: Digest,
  }),
  entry('promotion', {
    digest,
    release,
    decision: Digest,
    gates: z.array(
      z.strictObject({
        name: Name,
        kind: z.string(),
        record: Digest,
        traits: GateTraits.optional(),
      }),
    ),
  }),
  entry('baseline', Baseline.shape),
  entry('sighting', {
    gate: Name,
    watched: z.array(Name).optional().describe('The gates that were read back at the time.'),
    release,
    result: Sighting.shape.result,
    object: Digest,
    key: KeyId,
  }),
  entry('pruned', { candidate: TaggedDigest, releases: z.array(ReleaseId), objects: Count, bytes: Count }),
  entry('alert', { release: release.optional(), message: z.string() }),
]);
export type Entry = z.infer<typeof Entry>;
export type EntryOf<Type extends Entry['type']> = Extract<Entry, { type: Type }>;

/** An entry before the log has numbered and chained it. */
export type LogEvent = { [Type in Entry['type']]: Omit<EntryOf<Type>, keyof typeof link> }[Entry['type']];

export const Head = z.strictObject({ size: Count, hash: Digest });
export type Head = z.infer<typeof Head>;

/** The evaluator's word that the log's first `size` lines end in the line with this hash. */
export const SignedHead = Head.extend({ project: Name, issued_at: Time });
export type SignedHead = z.infer<typeof SignedHead>;
