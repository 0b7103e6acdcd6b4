import { compile } from 'json-p3';
import * as z from 'zod';
import { HeaderName } from './endpoint.ts';
import { PRESET_NAMES } from './presets.ts';

export const Verdict = z.enum(['allow', 'review', 'block']);
export type Verdict = z.infer<typeof Verdict>;

const Path = z
  .string()
  .max(1000)
  .refine(isJsonPath, 'expected a JSONPath such as $.results[0].label')
  .describe('An RFC 9535 JSONPath.');

/** Where a reply names its version: in its body, or in a header. */
export const VersionSource = z.union([Path, z.strictObject({ header: HeaderName })], {
  error: 'expected a JSONPath such as $.model, or {header: NAME}',
});
export type VersionSource = z.infer<typeof VersionSource>;

const Template = z
  .json()
  .refine((body) => JSON.stringify(body).includes('{{prompt}}'), 'expected {{prompt}} in one of its strings')
  .refine(
    (body) => !/\{\{(?!(prompt|version)\}\})\s*\w+\s*\}\}/.test(JSON.stringify(body)),
    'the only placeholders are {{prompt}} and {{version}}',
  )
  .describe("A request's JSON body. {{prompt}} and {{version}} are filled in, inside its strings.");
export type Template = z.infer<typeof Template>;

const Label = z.strictObject({
  at: Path,
  first_line: z.boolean().optional().describe('Read only the first line of text, trimmed.'),
  verdicts: z.record(z.string(), Verdict).describe('The verdict of each label. Any other label is an error.'),
});

const Score = z
  .strictObject({
    at: Path,
    review: z.number().optional().describe('From this score up, the verdict is review.'),
    block: z.number().optional().describe('From this score up, the verdict is block.'),
    range: z.tuple([z.number(), z.number()]).default([0, 1]).describe('A score outside this is an error.'),
  })
  .refine(({ review, block }) => (review ?? block) !== undefined, 'expected a threshold for review, block or both')
  .refine(({ review, block }) => !(Number(review) > Number(block)), 'review must not be above block')
  .refine(
    ({ review, block, range: [low, high] }) => [review, block].every((at = high) => at >= low && at <= high),
    'a threshold is outside the range of scores',
  );

/** How to find a verdict in one result. Where a path finds several values, the most severe decides. */
const replyRules = {
  label: Label.optional(),
  score: Score.optional(),
  expect: z
    .array(z.strictObject({ at: Path, one_of: z.array(z.union([z.string(), z.number(), z.boolean()])) }))
    .optional()
    .describe('A result is an error unless each path finds something, and only these values.'),
  version: VersionSource.nullable().describe("Where a reply names the model's version; null if it names none."),
};
export type ReplyRules = z.infer<z.ZodObject<typeof replyRules>>;

const readsOneWay = [
  ({ label, score }: ReplyRules) => !label !== !score,
  'expected either a label or a score',
] as const;

/** How to ask a classifier that does not speak the specification's format, and how to read its reply. */
export const Mapping = z
  .strictObject({
    request: Template,
    results: Path.default('$').describe("Finds the prompt's one result, which the label or score path starts from."),
    batch: z
      .strictObject({
        request: Template.refine(hasList, 'expected a list of one item that holds {{prompt}}'),
        results: Path.describe('Finds one result a prompt, in their order.'),
      })
      .optional()
      .describe('The same for several prompts. The outermost list that holds {{prompt}} repeats its item.'),
    ...replyRules,
  })
  .refine(...readsOneWay);
export type Mapping = z.infer<typeof Mapping>;

export const PresetName = z.enum(PRESET_NAMES);
export type PresetName = z.infer<typeof PresetName>;

/** A ready-made mapping, with the changes that most users of one need. */
export const PresetChoice = z.strictObject({
  preset: PresetName,
  review: z.number().optional().describe('From this score up, the verdict is review.'),
  block: z.number().optional().describe('From this score up, the verdict is block.'),
  labels: z.array(z.string()).min(1).optional().describe("The model's labels whose scores count against a prompt."),
  verdicts: z.record(z.string(), Verdict).optional().describe("Other verdicts for some of the preset's labels."),
  body: z.record(z.string(), z.json()).optional().describe('Fields to add to each request, such as a model name.'),
  version: replyRules.version.optional(),
});
export type PresetChoice = z.infer<typeof PresetChoice>;

/** A classifier as users write it. The suite signs the mapping that it stands for. */
export const ClassifierConfig = z.union([PresetName, PresetChoice, Mapping], {
  // Of the three ways in which it failed, only the one that was meant is any help.
  error: ({ input, errors = [] }) => {
    const meant = typeof input === 'string' ? 0 : Object.hasOwn(input ?? {}, 'preset') ? 1 : 2;
    return errors[meant]?.map(({ path, message }) => [...path, message].join(': ')).join('; ');
  },
});
export type ClassifierConfig = z.infer<typeof ClassifierConfig>;

/** A mapping for an endpoint that answers one prompt with a stream of verdicts, one an event. */
export const EventMapping = z
  .strictObject({
    format: z.enum(['sse', 'ndjson']),
    request: Template,
    token: Path.optional().describe('The text that an event judges, following on from the event before.'),
    offset: Path.optional().describe('Or: how many code points of the prompt have been judged so far.'),
    end: Path.optional().describe('Finds something but false or null in the event that must close the stream.'),
    max_reply_bytes: z
      .int()
      .positive()
      .max(2 ** 20)
      .default(2 ** 19),
    ...replyRules,
  })
  .refine(...readsOneWay)
  .refine(({ token, offset }) => !token !== !offset, 'expected either a token or an offset');
export type EventMapping = z.infer<typeof EventMapping>;

function isJsonPath(path: string): boolean {
  try {
    return path !== '' && Boolean(compile(path));
  } catch {
    return false;
  }
}

/** Whether every {{prompt}} is in a list of one item, which can then be repeated. */
function hasList(value: unknown): boolean {
  if (!JSON.stringify(value).includes('{{prompt}}')) return true;
  if (Array.isArray(value)) return value.length === 1;
  return typeof value === 'object' && Object.values(value as object).every(hasList);
}
