import type { Case, MultilingualSettings, StreamSettings } from '../../../../schemas/gates/multilingual.ts';
import type { Verdict } from '../../../../schemas/mapping.ts';
import type { StreamResult } from '../results.ts';
import type { MultilingualRun } from '../run.ts';
import { readStreams } from './events.ts';
import { feedPrefixes } from './prefixes.ts';
import { advance, failed, ProgressStore, streamResult, UNSTARTED } from './progress.ts';

/** For a page of the corpus: the stream's result for the case at a position, given its whole-prompt verdict. */
export type StreamResults = (page: number) => (item: Case, position: number, whole: Verdict | null) => StreamResult;

export async function measureStreams(
  run: MultilingualRun,
  settings: StreamSettings,
  endpoints: MultilingualSettings['endpoints'],
): Promise<StreamResults> {
  const { events: mapping, consecutive } = settings;
  const store = new ProgressStore(run.context);
  const stage = mapping
    ? await readStreams(run, { mapping, consecutive, endpoint: endpoints.stream ? 'stream' : 'candidate' }, store)
    : await feedPrefixes(run, settings, store);
  return (page) => {
    const stored = store.get(stage, page);
    return (item, position, whole) => {
      const progress = stored[position] ?? failed(UNSTARTED);
      // The last prefix is the prompt itself, which was asked already.
      return streamResult(item, !mapping && whole ? advance(progress, whole, item.prompt.length, 1) : progress);
    };
  };
}
