import type { Digest } from '../../../schemas/common.ts';
import type { GoldenPrompt } from '../../../schemas/gates/golden-prompts.ts';
import type { AnsweredSample, PromptResult, Sample } from '../../../schemas/gates/golden-report.ts';
import { jsonBytes } from '../../files/json.ts';
import { groupBy } from '../../lists.ts';
import type { Reference } from './compare.ts';
import type { MeasuredDrift } from './drift.ts';
import type { PromptEntry } from './prompts.ts';
import { eachPage, type GoldenRun } from './run.ts';
import { isAnswered, isPass, storedSamples } from './sampling.ts';
import { startOf } from './vectors.ts';

const BASELINE_EXAMPLES = 5;

/** The pages of results. They serve the report's reader, and are all that a later run reads of a baseline. */
export function keepResults(
  run: GoldenRun,
  samplesOf: (entry: PromptEntry) => Sample[],
  references: readonly Reference[],
  drift: MeasuredDrift['byPrompt'],
): Promise<Digest[]> {
  const { context, prompts } = run;
  const places = new Map(prompts.entries.map(({ id }, at) => [id, at]));
  const moved = new Map(drift.map(({ id, distance, p }) => [id, { distance, p }]));
  const countsIn = (role: 'baseline' | 'anchor', id: string): PromptResult['anchor'] => {
    const reference = references.find(({ roles }) => roles.includes(role));
    return reference ? { passes: reference.passes[places.get(id) as number] ?? null, of: reference.samples } : null;
  };

  const resultOf = (entry: PromptEntry): PromptResult => {
    const { id, segment } = entry;
    const prompt = prompts.load(id);
    const samples = samplesOf(entry);
    const passes = samples.filter(isPass).length;
    const baseline = countsIn('baseline', id);
    return {
      id,
      segment,
      prompt: startOf(lastMessage(prompt)),
      assertions: prompt.assert.map(({ type, critical = false }) => ({ type, critical })),
      passed: passes === samples.length,
      passes,
      samples,
      baseline: baseline && { ...baseline, examples: mostFrequent(storedSamples(run, 'baseline').get(id)) },
      anchor: countsIn('anchor', id),
      drift: moved.get(id) ?? null,
    };
  };
  return eachPage(run, 'results', (page) => context.keep(jsonBytes(page.map(resultOf))));
}

function lastMessage({ messages }: GoldenPrompt): string {
  const content = messages.at(-1)?.content ?? '';
  return typeof content === 'string' ? content : content.map(({ type, text }) => text ?? `[${type}]`).join('\n');
}

export function mostFrequent(samples: Sample[]): AnsweredSample[] {
  const alike = groupBy(samples.filter(isAnswered), ({ text }) => text);
  return [...alike.values()]
    .sort((a, b) => b.length - a.length)
    .slice(0, BASELINE_EXAMPLES)
    .flatMap((group) => group.slice(0, 1));
}
