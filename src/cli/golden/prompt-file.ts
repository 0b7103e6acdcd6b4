import * as z from 'zod';
import type { GoldenPrompt } from '../../../schemas/gates/golden-prompts.ts';
import { jsonBytes } from '../../files/json.ts';
import { checkIds, checkPrompt, MAX_PROMPT_SET_BYTES, MAX_PROMPTS } from '../../gates/golden/prompts.ts';
import { demand, isProblem, validate } from '../../problem.ts';
import { byCodePoint } from '../../text/order.ts';
import { firstFew } from '../../text/words.ts';
import { Scalar } from './assertions.ts';
import type { Located } from './documents.ts';
import { assertionsOf, expandTest, listTests, readShared, readTests, type Shared } from './promptfoo.ts';

const PromptEntry = z
  .strictObject({
    id: Scalar,
    segment: Scalar.nullish(),
    prompt: Scalar.pipe(z.string().regex(/\S/, 'is empty')).optional(),
    messages: z.unknown().optional(),
    assert: z.unknown().optional(),
    description: z.unknown().optional(),
    metadata: z.unknown().optional(),
  })
  .refine((item) => (item.prompt === undefined) !== (item.messages === undefined), 'give either prompt or messages');

const MAX_DESCRIPTION_LENGTH = 180;

/**
 * Reads golden prompts or promptfoo tests, and gives the set as it is stored. Neither the file's format nor its order
 * shows in the result, so tidying a file does not call for a new anchor.
 */
export async function readPromptFile(path: string, template?: string): Promise<GoldenPrompt[]> {
  const { items, config } = await findItems(path);
  demand(items.length <= MAX_PROMPTS, `${path} has more than ${MAX_PROMPTS} prompts`, 'too_large');
  const shared = await readShared(config, path, template);
  const name = idMaker();

  const prompts: GoldenPrompt[] = [];
  const faults: string[] = [];
  let bytes = 0;
  for (const [at, found] of items.entries()) {
    const item = withId(found);
    try {
      const raw = isTest(item, shared)
        ? await expandTest(item, shared, (description) => name(description ?? `test-${at + 1}`))
        : [await normalisePrompt(item, shared)];
      const checked = raw.map((prompt) => checkPrompt(prompt, item.where));
      prompts.push(...checked);
      bytes += jsonBytes(checked).length;
    } catch (error) {
      if (!isProblem(error)) throw error;
      faults.push(error.message);
    }
    demand(prompts.length <= MAX_PROMPTS, `${path} expands to more than ${MAX_PROMPTS} prompts`, 'too_large');
    demand(bytes <= MAX_PROMPT_SET_BYTES, `${path} expands to over 64 MiB`, 'too_large');
  }
  demand(faults.length === 0, firstFew(faults, '\n'));
  checkIds(prompts);
  return prompts.sort((a, b) => byCodePoint(a.id, b.id));
}

/** A file is a list of items, a promptfoo configuration with `tests`, or a list under the key `prompts`. */
async function findItems(path: string): Promise<{ items: Located[]; config: object }> {
  const items = await readTests(path);
  const only = items.length === 1 ? items[0]?.value : undefined;
  if (has(only, 'tests')) return { items: await listTests(only.tests, path), config: only };
  if (!has(only, 'prompts')) return { items, config: {} };
  const { prompts, ...config } = only;
  return { items: await listTests(prompts, path), config };
}

function isTest({ value }: Located, { templates }: Shared): boolean {
  return !has(value, 'prompt') && !has(value, 'messages') && (has(value, 'vars') || templates.length > 0);
}

async function normalisePrompt({ value, where }: Located, shared: Shared): Promise<unknown> {
  const { id, segment, prompt, messages, assert } = validate(PromptEntry, value, where);
  return {
    id,
    segment: segment || shared.defaults.segment,
    messages: messages ?? [{ role: 'user', content: prompt }],
    assert: await assertionsOf(assert, shared, where),
  };
}

/** Adds the item's ID to its place, since that is what its author will search for. */
function withId({ value, where }: Located): Located {
  const id = has(value, 'id') && Scalar.safeParse(value.id).data?.slice(0, MAX_DESCRIPTION_LENGTH);
  return { value, where: id ? `${where} (${id})` : where };
}

/** Makes IDs of descriptions, which promptfoo lets repeat. */
function idMaker(): (description: string) => string {
  const seen = new Map<string, number>();
  return (description) => {
    const label = description.trim().slice(0, MAX_DESCRIPTION_LENGTH).toWellFormed();
    const count = (seen.get(label) ?? 0) + 1;
    seen.set(label, count);
    return count === 1 ? label : `${label} #${count}`;
  };
}

function has<Key extends string>(value: unknown, key: Key): value is Record<Key, unknown> {
  return typeof value === 'object' && value !== null && key in value;
}
