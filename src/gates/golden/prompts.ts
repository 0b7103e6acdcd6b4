import type { Digest } from '../../../schemas/common.ts';
import type { GoldenSettings } from '../../../schemas/gates/golden.ts';
import { GoldenPrompt } from '../../../schemas/gates/golden-prompts.ts';
import { fingerprint } from '../../evidence/digest.ts';
import { jsonBytes } from '../../files/json.ts';
import { findPart, readPart } from '../../files/json-array.ts';
import { demand, isProblem, Problem, validate } from '../../problem.ts';
import { byCodePoint } from '../../text/order.ts';
import { firstFew } from '../../text/words.ts';
import { scratchMap } from '../../workflow/scratch-map.ts';
import type { GateContext } from '../gate.ts';
import { compileAssertion, textsToEmbed } from './assertions.ts';
import type { Labels } from './compare.ts';
import { trigrams } from './vectors.ts';

export const MAX_PROMPTS = 5000;
export const MAX_PROMPT_SET_BYTES = 64 * 2 ** 20;
const MAX_PROMPT_BYTES = 256 * 2 ** 10;
const MAX_SAMPLES = 200_000;
const PAGE = { prompts: 25, samples: 500, bytes: 2 * 2 ** 20 };
const WHAT = 'the prompt set';

/** What a prompt asks. Prompts that share their messages are numbered, so that each gets samples of its own. */
export interface Question {
  messages: Digest;
  repeat: number;
}

/** What stays in memory of one prompt. */
export interface PromptEntry extends Labels, Question {
  bytes: number;
  usesSimilar: boolean;
  hasCritical: boolean;
}

/** A prompt set that has passed every check, in the order of its IDs. */
export interface PromptSet {
  entries: PromptEntry[];
  /** The entries in stretches that are small enough for one step. */
  pages: PromptEntry[][];
  load(id: string): GoldenPrompt;
}

export async function openPrompts(settings: GoldenSettings, context: GateContext): Promise<PromptSet> {
  const { objects, step } = context;
  const digest = settings.files.prompts;
  const stored = scratchMap<GoldenPrompt>(context, 'prompt');
  const entries = await step('prompts', async () => {
    demand((await objects.size(digest)) <= MAX_PROMPT_SET_BYTES, `${WHAT} is over 64 MiB`, 'too_large');
    const found: PromptEntry[] = [];
    for (let offset = 0, last = false; !last; ) {
      const index = await step(`prompts-${offset}`, async () => {
        const part = await findPart(objects, digest, offset, WHAT);
        const items = await readPart(objects, digest, part, WHAT);
        checkCount(found.length + items.length, settings.samples);
        const prompts = items.map((item, at) => checkPrompt(item, `item ${found.length + at + 1} of ${WHAT}`));
        for (const prompt of prompts) stored.set(prompt.id, prompt);
        return { part, entries: prompts.map(entryOf) };
      });
      found.push(...index.entries);
      offset += index.part.length + 1;
      last = index.part.last;
    }
    checkIds(found);
    return numberRepeats(found.sort((a, b) => byCodePoint(a.id, b.id)));
  });
  return { entries, pages: paginate(entries, mostSamples(settings.samples)), load: stored.get };
}

/** Refuses whatever would go wrong later, so that no request is sent for a set that cannot be judged. */
export function checkPrompt(item: unknown, what: string): GoldenPrompt {
  const prompt = validate(GoldenPrompt, item, what);
  demand(jsonBytes(prompt).length <= MAX_PROMPT_BYTES, `${what} is over 256 KiB`, 'too_large');
  for (const [at, assertion] of prompt.assert.entries()) {
    try {
      compileAssertion(assertion, trigrams);
    } catch (error) {
      throw isProblem(error) ? new Problem('invalid', `${what}: assert.${at}: ${error.message}`) : error;
    }
  }
  return prompt;
}

export function checkIds(prompts: readonly { id: string }[]): void {
  demand(prompts.length > 0, `${WHAT} holds no prompts`);
  const seen = new Set<string>();
  const repeated = new Set(prompts.map(({ id }) => id).filter((id) => seen.size === seen.add(id).size));
  demand(repeated.size === 0, `${WHAT} gives several prompts the same ID: ${firstFew([...repeated])}`);
}

export function checkCount(prompts: number, samples: GoldenSettings['samples']): void {
  demand(prompts <= MAX_PROMPTS, `${WHAT} has more than ${MAX_PROMPTS} prompts`, 'too_large');
  const each = mostSamples(samples);
  demand(prompts * each <= MAX_SAMPLES, `${prompts} prompts of ${each} samples exceed ${MAX_SAMPLES}`, 'too_large');
}

function mostSamples({ baseline, candidate, further }: GoldenSettings['samples']): number {
  return Math.max(baseline, candidate) + further;
}

function entryOf(prompt: GoldenPrompt): PromptEntry {
  return {
    id: prompt.id,
    segment: prompt.segment ?? null,
    messages: fingerprint(prompt.messages),
    repeat: 0,
    bytes: jsonBytes(prompt).length,
    usesSimilar: textsToEmbed(prompt.assert).length > 0,
    hasCritical: prompt.assert.some(({ critical }) => critical),
  };
}

function numberRepeats(entries: PromptEntry[]): PromptEntry[] {
  const seen = new Map<string, number>();
  return entries.map((entry) => {
    const repeat = seen.get(entry.messages) ?? 0;
    seen.set(entry.messages, repeat + 1);
    return { ...entry, repeat };
  });
}

function paginate(entries: PromptEntry[], samples: number): PromptEntry[][] {
  const mostPrompts = Math.min(PAGE.prompts, Math.floor(PAGE.samples / samples));
  const pages: PromptEntry[][] = [];
  let bytes = 0;
  for (const entry of entries) {
    const page = pages.at(-1);
    bytes += entry.bytes * samples;
    if (page && page.length < mostPrompts && bytes <= PAGE.bytes) {
      page.push(entry);
    } else {
      pages.push([entry]);
      bytes = entry.bytes * samples;
    }
  }
  return pages;
}
