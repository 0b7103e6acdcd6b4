import * as z from 'zod';
import { Count, Digest, Rate, Time } from '../common.ts';
import { GateStatus } from '../report.ts';

/** The candidate against one reference, over the whole set or a segment. A gain is a negative drop. */
export const Change = z.object({
  prompts: Count.describe('Prompts with every sample answered on both sides.'),
  reference_pass_rate: Rate,
  pass_rate: Rate,
  drop: z.number(),
  upper_bound: z.number().describe('One-sided, 95% over both looks together.'),
  p: Rate.describe('The chance of so large a drop from an unchanged model.'),
  significant: z.boolean(),
});
export type Change = z.infer<typeof Change>;

const PromptLoss = z.object({
  id: z.string(),
  reference_passes: Count,
  passes: Count,
  p: Rate,
  significant: z.boolean(),
});
export type PromptLoss = z.infer<typeof PromptLoss>;

export const GoldenComparison = Change.extend({
  roles: z.array(z.enum(['baseline', 'anchor'])).describe('Both, while the current baseline is the anchor.'),
  name: z.string(),
  report: Digest.nullable().describe("The reference's own report; null when it was sampled in this run."),
  reference_samples: Count,
  samples_needed: Count.nullable().describe('When undecided: samples a prompt, on each side, that would settle it.'),
  segments: z.array(Change.extend({ segment: z.string() })).describe('Largest drop first.'),
  losses: z.array(PromptLoss).describe('Every prompt that is significantly worse, then the next worst.'),
});
export type GoldenComparison = z.infer<typeof GoldenComparison>;

const Traits = z.object({
  mean_length: z.number(),
  refusal_rate: Rate,
  cut_off_rate: Rate,
  tool_call_rate: Rate,
  median_ms: Count,
  p95_ms: Count,
});
export type Traits = z.infer<typeof Traits>;

const Distance = z.object({ distance: z.number(), p: Rate });

export const GoldenDrift = Distance.extend({
  significant: z.boolean(),
  max_distance: z.number().nullable(),
  vectors: z.string().describe('`trigrams`, or the embeddings model.'),
  permutations: Count,
  seed: Count,
  baseline: Traits,
  candidate: Traits,
  most_moved: z.array(Distance.extend({ id: z.string(), page: Count.describe('An index into `results`.') })),
});
export type GoldenDrift = z.infer<typeof GoldenDrift>;

export const GoldenSummary = z.object({
  gate_status: GateStatus,
  purpose: z.enum(['release', 'capture', 'renewal']),
  version: z.string(),
  sampled_at: Time,
  setup: Digest.describe('Covers the prompts, assertions and sampling settings. Only equal setups are compared.'),
  margin: z.number(),
  timeout: z.string().optional(),
  prompts: Count,
  samples: Count.describe('For each prompt, both looks together.'),
  looks: Count,
  pass_rate: Rate.nullable().describe('An unanswered sample counts as not passed.'),
  unanswered: Count,
  critical_failures: Count,
  retried: z
    .array(z.object({ segment: z.string(), share: Rate }))
    .default([])
    .describe("The share of each segment's samples that needed another try."),
  comparisons: z.array(GoldenComparison),
  drift: GoldenDrift.nullable().describe('From the baseline. Null when there was nothing to compare.'),
  first_ids: z.array(z.string()).describe('The first prompt of each page of results; IDs are in code point order.'),
});
export type GoldenSummary = z.infer<typeof GoldenSummary>;

export const Ending = z.enum(['complete', 'cut_off', 'refusal', 'tool_call']);
export type Ending = z.infer<typeof Ending>;

export const AnsweredSample = z.object({
  text: z.string().describe('The start of the answer. The chunk holds all of it, and all of it was judged.'),
  length: Count,
  ending: Ending,
  failed: z.array(Count).describe('Indexes of the assertions that did not hold.'),
  timed_out: z
    .literal(true)
    .optional()
    .describe('Set when an earlier attempt at this sample timed out, so it is no pass.'),
  ms: Count,
  chunk: Digest,
});
export type AnsweredSample = z.infer<typeof AnsweredSample>;

export const FailedCall = z.object({
  error: z.string(),
  detail: z.string().optional().describe('The version that answered in place of the expected one.'),
  stands: z.literal(true).optional().describe("Set when the reply is the candidate's failure, which no retry clears."),
  chunk: Digest,
});
export type FailedCall = z.infer<typeof FailedCall>;

export const Sample = z.union([AnsweredSample, FailedCall]);
export type Sample = z.infer<typeof Sample>;

const ReferenceResult = z.object({ passes: Count.nullable(), of: Count });

/** One item of a page of results. Unlike the summary, it holds prompt and answer text. */
export const PromptResult = z.object({
  id: z.string(),
  segment: z.string().nullable(),
  prompt: z.string().describe('The start of the last message.'),
  assertions: z.array(z.object({ type: z.string(), critical: z.boolean() })),
  passed: z.boolean().describe('Whether every sample passed.'),
  passes: Count,
  samples: z.array(Sample),
  baseline: ReferenceResult.extend({
    examples: z.array(AnsweredSample).describe('Its most frequent answers.'),
  }).nullable(),
  anchor: ReferenceResult.nullable(),
  drift: Distance.nullable(),
});
export type PromptResult = z.infer<typeof PromptResult>;
