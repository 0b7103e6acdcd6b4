import { dirname } from 'node:path';
import * as z from 'zod';
import { MAX_PROMPTS } from '../../gates/golden/prompts.ts';
import { demand, validate } from '../../problem.ts';
import { listOf, normaliseAssertion, type Resolve, Scalar } from './assertions.ts';
import { type Located, readDocuments } from './documents.ts';
import { readCsvTests } from './promptfoo-csv.ts';
import {
  dereference,
  isFileReference,
  type PromptTemplate,
  pathOf,
  readTemplates,
  render,
  type Vars,
} from './templates.ts';

/** Strict, since what else promptfoo allows here (transform, threshold, provider) would change the result. */
const Test = z.strictObject({
  id: Scalar.optional(),
  description: Scalar.optional(),
  segment: Scalar.optional(),
  metadata: z.record(z.string(), z.unknown()).optional(),
  vars: z.union([z.record(z.string(), z.unknown()), z.string()]).nullish(),
  assert: z.unknown().optional(),
  options: z
    .strictObject({
      prefix: z.string().optional(),
      suffix: z.string().optional(),
      disableVarExpansion: z.boolean().optional(),
    })
    .optional(),
});

const Config = z.looseObject({
  scenarios: z.never({ error: 'not supported; list the tests' }).optional(),
  extensions: z.never({ error: 'not supported, since no code is run' }).optional(),
  assertionTemplates: z.record(z.string(), z.unknown()).optional(),
});

/** What a promptfoo file says for all of its tests. */
export interface Shared {
  folder: string;
  templates: PromptTemplate[];
  defaults: z.infer<typeof Test>;
  named: Record<string, unknown>;
}

/** A `template` given apart from the file takes the place of its `prompts`. */
export async function readShared(raw: unknown, path: string, template: string | undefined): Promise<Shared> {
  const { prompts, defaultTest, assertionTemplates = {} } = validate(Config, raw, path);
  const folder = dirname(path);
  const templates: PromptTemplate[] = [];
  for (const [at, entry] of listOf(template ?? prompts).entries()) {
    templates.push(...(await readTemplates(entry, folder, template ? 'the template' : `${path}: prompts.${at}`)));
  }
  const defaults = validate(Test, await dereference(defaultTest ?? {}, folder), `${path}: defaultTest`);
  return { folder, templates, defaults, named: assertionTemplates };
}

/** The entries of `tests`, with each `file://` replaced by the tests in that file. */
export async function listTests(tests: unknown, path: string): Promise<Located[]> {
  const listed: Located[][] = [];
  for (const [at, value] of listOf(tests).entries()) {
    if (isFileReference(value)) listed.push(await readTests(pathOf(value, dirname(path))));
    else listed.push([{ value, where: `${path} test ${at + 1}` }]);
  }
  return listed.flat();
}

/** The rows of a table, or the items of documents that are each one item or a list of them. */
export async function readTests(path: string): Promise<Located[]> {
  if (/\.[ct]sv$/i.test(path)) return readCsvTests(path);
  return (await readDocuments(path)).flatMap(({ value, where }) => {
    if (!Array.isArray(value)) return { value, where };
    return value.map((item, at) => ({ value: item, where: `${where} item ${at + 1}` }));
  });
}

/** One prompt for each template and each combination of list variables. `name` gives the test's ID from its description. */
export async function expandTest(
  { value, where }: Located,
  shared: Shared,
  name: (description: string | undefined) => string,
): Promise<unknown[]> {
  const test = validate(Test, value, where);
  const { defaults, folder } = shared;
  const { prefix = '', suffix = '', disableVarExpansion } = { ...defaults.options, ...test.options };
  const vars = { ...(await readVars(defaults.vars, folder, where)), ...(await readVars(test.vars, folder, where)) };
  const metadata = { ...defaults.metadata, ...test.metadata };
  const segment = test.segment ?? defaults.segment ?? Scalar.safeParse(metadata.segment ?? metadata.category).data;

  const prompts = [];
  for (const choice of disableVarExpansion ? [vars] : combinationsOf(vars, where)) {
    const filled = fillVars(choice);
    const resolve = async (raw: unknown): Promise<unknown> => render(await dereference(raw, folder), filled, where);
    const assert = await assertionsOf(test.assert, shared, where, resolve);
    for (const template of templatesFor(shared, vars, where)) {
      demand(prompts.length < MAX_PROMPTS, `${where} expands to over ${MAX_PROMPTS} prompts`, 'too_large');
      prompts.push({ segment, messages: render(surround(template, prefix, suffix, where), filled, where), assert });
    }
  }
  const id = test.id ?? name(test.description);
  return prompts.map((prompt, at) => ({ id: prompts.length > 1 ? `${id}/${at + 1}` : id, ...prompt }));
}

/** The file's default assertions, then the item's own. */
export async function assertionsOf(raw: unknown, shared: Shared, where: string, resolve?: Resolve): Promise<unknown[]> {
  const assertions = [];
  for (const [at, item] of [...listOf(shared.defaults.assert), ...listOf(raw)].entries()) {
    assertions.push(await normaliseAssertion(followRef(item, shared, where), `${where}: assert.${at}`, resolve));
  }
  return assertions;
}

function templatesFor({ templates }: Shared, vars: Vars, where: string): PromptTemplate[] {
  if (templates.length > 0) return templates;
  // A spreadsheet's header is often capitalised.
  const name = 'prompt' in vars ? 'prompt' : Object.keys(vars).find((each) => each.toLowerCase() === 'prompt');
  demand(
    name,
    `${where} has no \`prompt\` or \`messages\`, and there is no template for its vars; give one with --template`,
  );
  return [[{ role: 'user', content: `{{${name}}}` }]];
}

function surround(template: PromptTemplate, prefix: string, suffix: string, where: string): PromptTemplate {
  if (!prefix && !suffix) return template;
  const only = z.tuple([z.looseObject({ content: z.string() })]).safeParse(template).data?.[0];
  demand(only, `${where}: a prefix or suffix needs a template of plain text`);
  return [{ ...only, content: prefix + only.content + suffix }];
}

async function readVars(raw: unknown, folder: string, where: string): Promise<Vars> {
  const vars = validate(z.record(z.string(), z.unknown()), await dereference(raw ?? {}, folder), `${where}: vars`);
  const read = (value: unknown): Promise<unknown> =>
    Array.isArray(value) ? Promise.all(value.map(read)) : dereference(value, folder);
  return Object.fromEntries(
    await Promise.all(Object.entries(vars).map(async ([key, item]) => [key, await read(item)])),
  );
}

/** A variable may quote another by name. Any other braces in it are its own text. */
function fillVars(vars: Vars): Vars {
  const fill = (text: string): string =>
    text.replace(/{{\s*(\w+)\s*}}/g, (whole, name) => Scalar.safeParse(vars[name]).data ?? whole);
  return Object.fromEntries(
    Object.entries(vars).map(([key, item]) => [key, typeof item === 'string' ? fill(item) : item]),
  );
}

/** As in promptfoo, a list of texts means one test for each. */
function combinationsOf(vars: Vars, where: string): Vars[] {
  let combinations = [vars];
  for (const [key, choices] of Object.entries(vars)) {
    if (!Array.isArray(choices) || typeof choices[0] !== 'string') continue;
    demand(
      combinations.length * choices.length <= MAX_PROMPTS,
      `${where} expands to over ${MAX_PROMPTS} prompts`,
      'too_large',
    );
    combinations = combinations.flatMap((earlier) => choices.map((choice) => ({ ...earlier, [key]: choice })));
  }
  return combinations;
}

function followRef(assertion: unknown, { named }: Shared, where: string): unknown {
  const reference = z.strictObject({ $ref: z.string() }).safeParse(assertion).data?.$ref;
  if (reference === undefined) return assertion;
  const name = reference.replace('#/assertionTemplates/', '');
  demand(Object.hasOwn(named, name), `${where}: ${reference} is not one of the file's assertionTemplates`);
  return named[name];
}
