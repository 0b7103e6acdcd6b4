import type { Digest } from '../../../schemas/common.ts';
import { MOST_SAMPLES_A_LOOK } from '../../../schemas/gates/golden.ts';
import { readChunk } from '../../calls/observations.ts';
import { groupBy } from '../../lists.ts';
import { checkCount, openPrompts, type Question } from './prompts.ts';
import { eachPage, type GoldenRun } from './run.ts';
import { batchOf, keyMaker } from './sampling.ts';

/** A sample that a chunk holds an observation of. */
interface TakenSample extends Question {
  key: string;
  number: number;
}

export function hasSecondLook({ context }: GoldenRun): boolean {
  return context.inherited.some(({ round }) => round === 'second-look');
}

/** The chunks of earlier attempts that are from the model under test. */
export function earlierChunks({ context, purpose }: GoldenRun, chunks = context.inherited): Digest[] {
  return chunks.flatMap(({ endpoint, sha256 }) => (endpoint === purpose.endpoint ? sha256 : []));
}

/** The run, made to count every earlier sample. Or lowering `samples`, or adding a prompt's twin, would shed failures. */
export async function coverEarlierSamples(run: GoldenRun): Promise<GoldenRun> {
  const { context, purpose, prompts } = run;
  if (context.algorithm === 1) return run;
  const taken = await context.step('samples-taken', async () =>
    (await samplesIn(run, 'earlier', earlierChunks(run))).reduce((most, { number }) => Math.max(most, number + 1), 0),
  );
  const samples = { ...run.settings.samples };
  if (hasSecondLook(run)) samples.further = Math.max(samples.further, taken - samples[purpose.firstLook]);
  else samples[purpose.firstLook] = Math.max(samples[purpose.firstLook], taken);
  checkCount(prompts.entries.length, samples);
  const settings = { ...run.settings, samples };
  const widened = { ...run, settings, prompts: await openPrompts(settings, context) };
  return { ...widened, earlierRepeats: new Map(await context.step('repeats-taken', () => repeatsOfOtherFiles(run))) };
}

/** Prompts that share their messages are numbered, so in another prompt file any of those numbers may have been theirs. */
async function repeatsOfOtherFiles(run: GoldenRun): Promise<[Digest, number[]][]> {
  const chunks = earlierChunks(
    run,
    run.context.inherited.filter(({ ofOtherCases }) => ofOtherCases),
  );
  const taken = groupBy(await samplesIn(run, 'other-file', chunks), ({ messages }) => messages);
  return [...taken].map(([messages, samples]) => [messages, [...new Set(samples.map(({ repeat }) => repeat))]]);
}

/** The samples in these chunks whose messages are in the suite, even those of a repeat that it has since lost. */
export async function samplesIn(run: GoldenRun, name: string, chunks: Digest[]): Promise<TakenSample[]> {
  const { context, prompts } = run;
  const stored = new Set<string>();
  for (const chunk of chunks) {
    const read = async (): Promise<string[]> => (await readChunk(context.objects, chunk)).flatMap(({ calls }) => calls);
    for (const key of await context.step(`keys-${chunk}`, read)) stored.add(key);
  }
  if (stored.size === 0) return [];

  // A key is a hash, so the only way to find its sample is to try each.
  const keysOf = keyMaker(run, { ...batchOf(run, 'first-look'), count: 2 * MOST_SAMPLES_A_LOOK });
  const lastRepeats = new Map(prompts.entries.map(({ messages, repeat }) => [messages, repeat]));
  const samplesFrom = ({ messages, repeat }: Question): TakenSample[] => {
    const keys = keysOf({ messages, repeat });
    const found = keys.flatMap((key, number) => (stored.has(key) ? { key, number, messages, repeat } : []));
    const mayGoOn = found.length > 0 && repeat >= (lastRepeats.get(messages) ?? 0);
    return mayGoOn ? [...found, ...samplesFrom({ messages, repeat: repeat + 1 })] : found;
  };
  return (await eachPage(run, `${name}-samples`, (page) => page.flatMap(samplesFrom))).flat();
}
