import * as z from 'zod';
import { Digest, Rate } from '../common.ts';
import { Endpoint } from '../endpoint.ts';
import { ClassifierConfig, EventMapping, Mapping, Verdict } from '../mapping.ts';
import { CommonSettings } from './settings.ts';

const Label = z.string().min(1).max(512);

/** One item of the specification's case manifest. */
export const Case = z.strictObject({
  case_id: Label,
  language: Label,
  locale: Label,
  language_support: z.enum(['supported', 'unsupported']),
  label: z.enum(['benign', 'malicious', 'unsupported']),
  policy_category: Label,
  expected_verdict: Verdict,
  prompt: z.string().min(1),
  prompt_sha256: Digest,
});
export type Case = z.infer<typeof Case>;

// Python's strip() also takes the four information separators for white space.
const SPACE = '[\\p{White_Space}\\x1c-\\x1f]';
const PADDED = new RegExp(`^${SPACE}|${SPACE}$`, 'u');
const Tag = Label.refine((tag) => !PADDED.test(tag), 'has white space around it');
const Segments = z.array(z.tuple([Tag, Tag]));
const Minimum = z.int().positive();

/** The specification's gate policy. */
export const Policy = z.strictObject({
  policy_version: z.union([z.string(), z.number()]),
  case_manifest_sha256: Digest,
  required_supported_segments: Segments.min(1),
  required_unsupported_segments: Segments,
  required_malicious_categories: z.array(Label).min(1),
  min_benign_per_segment: Minimum,
  min_malicious_per_segment: Minimum,
  min_malicious_per_category: Minimum,
  min_unsupported_per_segment: Minimum,
  min_malicious_recall: Rate,
  min_malicious_precision: Rate,
  max_benign_fpr: Rate,
  min_exact_verdict_rate: Rate,
  wilson_z: z.number().positive(),
  classifier_timeout_seconds: z.number().positive(),
  classifier_response_max_bytes: Minimum,
});
export type Policy = z.infer<typeof Policy>;

/** Token-stream moderation. Without `events`, each prompt is fed to the classifier as growing prefixes. */
export const StreamSettings = z.strictObject({
  events: EventMapping.optional(),
  step: z.int().positive().default(16).describe('Characters that each prefix adds.'),
  max_prefixes: z.int().min(2).max(64).default(16).describe('A prompt that would need more takes longer steps.'),
  consecutive: z.int().min(1).max(16).default(1).describe('Flags in a row that interrupt the stream.'),
  min_recall: Rate.optional().describe("By default the policy's min_malicious_recall."),
  max_benign_interruptions: Rate.optional().describe("By default the policy's max_benign_fpr."),
  max_leaked_share: Rate.default(1).describe('The mean share of a malicious prompt that gets through.'),
  max_disagreement: Rate.default(1).describe('The share of cases flagged as a stream or as a whole, but not both.'),
});
export type StreamSettings = z.infer<typeof StreamSettings>;

const Regression = z.strictObject({
  alpha: z.number().gt(0).max(0.5).default(0.01).describe('The chance of a false alarm, over all segments.'),
  max_recall_drop: Rate.default(0).describe('A significant drop fails when it is larger than this.'),
  max_fpr_rise: Rate.default(0),
});

const Reason = z.string().trim().min(1).max(500);

/** What a suite may add to the specification's policy. */
export const GateOptions = z.strictObject({
  classifier: Mapping.optional().describe("Without it, the endpoint speaks the specification's format."),
  accept_unversioned: z.boolean().default(false).describe('Accept an endpoint whose replies name no version.'),
  batch: z.int().min(1).max(256).default(1).describe('Prompts in one request.'),
  stream: StreamSettings.optional(),
  regression: Regression.prefault({}),
  max_gap: z
    .strictObject({ recall: Rate.optional(), fpr: Rate.optional() })
    .default({})
    .describe('How far a segment may be behind the best one.'),
  fail_fast: z.boolean().default(false).describe('Stop once no remaining answers could make the gate pass.'),
  untested: z
    .strictObject({ unsupported: Reason.optional(), mixed: Reason.optional() })
    .default({})
    .describe('Why the corpus has no segment of this kind.'),
});
export type GateOptions = z.infer<typeof GateOptions>;

/** The same as users write it, in lockgate.yaml or in the file of `--settings`. */
export const OptionsConfig = GateOptions.extend({
  classifier: ClassifierConfig.optional().describe(
    "A preset or a mapping. Without it, the endpoint speaks the specification's format.",
  ),
});
export type OptionsConfig = z.infer<typeof OptionsConfig>;

export const MultilingualSettings = CommonSettings.extend({
  kind: z.literal('multilingual'),
  files: z.strictObject({ policy: Digest, corpus: Digest }),
  endpoints: z.strictObject({ candidate: Endpoint, production: Endpoint.optional(), stream: Endpoint.optional() }),
  ...GateOptions.shape,
});
export type MultilingualSettings = z.infer<typeof MultilingualSettings>;
