import type { Digest } from '../../../schemas/common.ts';
import type { GoldenSettings } from '../../../schemas/gates/golden.ts';
import type { GateContext } from '../gate.ts';
import type { PromptEntry, PromptSet } from './prompts.ts';
import type { PurposeRules } from './purposes.ts';

/** What every stage of one evaluation works from. */
export interface GoldenRun {
  settings: GoldenSettings;
  context: GateContext;
  prompts: PromptSet;
  /** By messages, the repeats that were sampled under other prompt files. A prompt is held to the worst of them. */
  earlierRepeats?: Map<Digest, number[]>;
  purpose: PurposeRules;
}

/** One step for each page of prompts. */
export async function eachPage<Result>(
  { context, prompts }: GoldenRun,
  name: string,
  work: (page: PromptEntry[], number: number) => Result | Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const [number, page] of prompts.pages.entries()) {
    results.push(await context.step(`${name}-${number}`, async () => work(page, number)));
  }
  return results;
}
