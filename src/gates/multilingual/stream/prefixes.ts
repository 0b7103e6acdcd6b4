import type { Case, StreamSettings } from '../../../../schemas/gates/multilingual.ts';
import type { Call } from '../../../calls/round.ts';
import { sha256 } from '../../../evidence/digest.ts';
import { characters, codePoints } from '../../../text/characters.ts';
import type { MultilingualRun } from '../run.ts';
import { advance, failed, isOpen, type ProgressStore, type StreamProgress, UNSTARTED } from './progress.ts';

/** A prompt's `number`th prefix, from 1. There is none once it would be the whole prompt, which has its own verdict. */
function prefixOf(prompt: string, number: number, { step, max_prefixes }: StreamSettings): string | undefined {
  if (prompt.length <= number * step) return undefined;
  const all = characters(prompt);
  const end = number * Math.max(step, Math.ceil(all.length / max_prefixes));
  return end < all.length ? all.slice(0, end).join('') : undefined;
}

/** One round for each prefix, of the prompts that are still flowing. Gives the name of the stage that it ended on. */
export async function feedPrefixes(
  run: MultilingualRun,
  settings: StreamSettings,
  store: ProgressStore,
): Promise<string> {
  for (let number = 1; ; number++) {
    const asked = await run.context.step(`prefix-${number}`, () => feedOne(run, settings, store, number));
    if (asked === 0 || number === settings.max_prefixes - 1) return `prefix-${number}`;
  }
}

async function feedOne(
  { context, corpus, classifier }: MultilingualRun,
  settings: StreamSettings,
  store: ProgressStore,
  number: number,
): Promise<number> {
  // The key names the whole prompt: two prompts may share a prefix, but not in the same round.
  const callFor = ({ prompt, prompt_sha256 }: Case, progress: StreamProgress): Call<string> | undefined => {
    const input = isOpen(progress) ? prefixOf(prompt, number, settings) : undefined;
    return input ? { key: classifier.key(sha256(`${prompt_sha256} ${input.length}`)), input } : undefined;
  };
  const pages = corpus.pages.map((page, at) => async () => {
    const before = store.get(`prefix-${number - 1}`, at);
    return (await page()).map((item, position) => {
      const progress = before[position] ?? UNSTARTED;
      return { progress, call: callFor(item, progress) };
    });
  });
  const calls = pages.map((page) => async () => (await page()).flatMap(({ call }) => call ?? []));
  const readings = await context.ask(classifier.round(`prefix-${number}`, calls));

  for (const [at, page] of pages.entries()) {
    await context.step(`prefix-${number}-${at}`, async () => {
      const after = (await page()).map(({ progress, call }): StreamProgress => {
        if (!call) return progress;
        const reading = readings.get(call.key);
        return reading?.answer
          ? advance(progress, reading.answer, codePoints(call.input), settings.consecutive)
          : failed(progress, reading);
      });
      store.set(`prefix-${number}`, at, after);
      return true;
    });
  }
  return readings.size;
}
