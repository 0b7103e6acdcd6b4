import * as z from 'zod';
import { Count, Digest, Duration, milliseconds } from '../common.ts';
import { Endpoint } from '../endpoint.ts';
import { VersionSource } from '../mapping.ts';
import { CHAT_FORMAT_NAMES } from '../presets.ts';
import { CommonSettings } from './settings.ts';

const ModelName = z.string().min(1).max(200);
export const MOST_SAMPLES_A_LOOK = 100;
const SampleCount = z.int().min(2).max(MOST_SAMPLES_A_LOOK);

const RESERVED: Record<string, string> = {
  model: 'set `model` beside `sampling`',
  messages: 'the prompts supply the messages',
  stream: 'set `stream` beside `sampling`',
  n: 'every sample is a request of its own',
  seed: 'a fixed seed would make every sample a copy of the first',
};

const Sampling = z.record(z.string(), z.json()).superRefine((sampling, context) => {
  for (const [field, reason] of Object.entries(RESERVED)) {
    if (field in sampling) context.addIssue({ code: 'custom', path: [field], message: `not allowed: ${reason}` });
  }
});

const Samples = z.strictObject({
  baseline: SampleCount.default(20),
  candidate: SampleCount.default(10),
  further: Count.max(MOST_SAMPLES_A_LOOK)
    .default(10)
    .describe('The one batch that an undecided run adds. 0 turns that off.'),
});

const Embeddings = z.strictObject({
  model: ModelName,
  version: ModelName.optional().describe('The model that replies must name, if it differs from `model`.'),
  dimensions: z.int().min(1).max(4096).optional(),
});

const Drift = z.strictObject({
  max_distance: z.number().nonnegative().optional().describe('Significant drift past this blocks a release.'),
  seed: Count.default(1),
  refusal_pattern: z
    .string()
    .min(1)
    .max(4096)
    .default(
      "(?i)^\\W*(i['’]m sorry|i am sorry|sorry|i apologi[sz]e)?[, ]*(but )?i (can['’]?t|cannot|won['’]t|am unable)",
    )
    .describe('Counts an answer as a refusal when the endpoint does not mark it. The default knows only English.'),
});

const Schedule = z
  .strictObject({
    renew_every: Duration.default('7d').describe('How often production is sampled for a new baseline.'),
    max_age: Duration.default('30d').describe('An older baseline blocks every release.'),
  })
  .refine(
    ({ renew_every, max_age }) => milliseconds(renew_every) < milliseconds(max_age),
    'renew_every must be shorter than max_age',
  );

const LiveBaseline = z.strictObject({ model: ModelName, version: ModelName.optional() });

export const GoldenSettings = CommonSettings.extend({
  kind: z.literal('golden'),
  files: z.strictObject({ prompts: Digest }),
  endpoints: z.strictObject({ candidate: Endpoint, production: Endpoint, embeddings: Endpoint.optional() }),
  spot_check: z.never({ error: 'a model that samples need not repeat an answer, so none can be checked' }).optional(),
  format: z.enum(CHAT_FORMAT_NAMES).default('openai'),
  model: ModelName.default('{version}').describe("The model to ask for. {version} is the candidate's."),
  version: VersionSource.optional().describe("Where a reply names the version, if not in the format's model field."),
  accept_unversioned: z.boolean().default(false).describe('Accept replies that do not name the version.'),
  stream: z.boolean().default(false),
  sampling: Sampling.default({}).describe('Further fields of every request: temperature, max_tokens, tools and so on.'),
  timeout: Duration.default('120s').describe('For one whole reply.'),
  samples: Samples.prefault({}).describe('How often each prompt is sent.'),
  margin: z.number().gt(0).max(0.5).default(0.03).describe('The loss of pass rate that must be ruled out.'),
  embeddings: Embeddings.optional().describe('Without it, vectors are hashed character trigrams.'),
  drift: Drift.prefault({}),
  baselines: Schedule.prefault({}),
  live_baseline: LiveBaseline.optional().describe('Sample production in the run itself, as `check golden` does.'),
});
export type GoldenSettings = z.infer<typeof GoldenSettings>;
