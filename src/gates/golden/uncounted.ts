import type { Digest } from '../../../schemas/common.ts';
import type { Assertion } from '../../../schemas/gates/golden-prompts.ts';
import type { Sample } from '../../../schemas/gates/golden-report.ts';
import type { Observation } from '../../../schemas/observation.ts';
import { BadReply, kindOf } from '../../calls/failures.ts';
import { interpret, readChunk } from '../../calls/observations.ts';
import { groupBy } from '../../lists.ts';
import { readPartial } from '../../protocols/chat/partial.ts';
import { chatRound } from '../../protocols/chat/round.ts';
import { compileAssertion, isBrokenByStart } from './assertions.ts';
import type { CallFailure } from './collect.ts';
import { earlierChunks, samplesIn } from './earlier.ts';
import type { PromptEntry } from './prompts.ts';
import { eachPage, type GoldenRun } from './run.ts';
import { batchOf, type PromptSamples } from './sampling.ts';
import { trigrams } from './vectors.ts';

/** A critical assertion that fails in a reply which is none of its prompt's samples. */
export interface UncountedFailure {
  id: string;
  /** Counted from 1. */
  assertion: number;
  type: string;
  chunk: Digest;
  unfinished: boolean;
  unread?: CallFailure;
}

/** What the model gave in one try. */
type Output = { unfinished: boolean } & ({ text: string; unread?: never } | { unread: CallFailure });

/**
 * Holds each prompt's critical assertions to all else that the model has given for its messages: the start of a reply
 * that broke off, and the samples of other prompts that ask the same. Gives a prompt's first such failure, unless its
 * own samples have one.
 */
export async function judgeUncounted(
  run: GoldenRun,
  tallies: PromptSamples[],
  samplesOf: (entry: PromptEntry) => Sample[],
): Promise<UncountedFailure[]> {
  const { context, prompts } = run;
  const failed = new Set(tallies.flatMap(({ id, critical }) => (critical.length > 0 ? id : [])));
  const open = prompts.entries.filter(({ id, hasCritical }) => hasCritical && !failed.has(id));
  if (context.algorithm === 1 || open.length === 0) return [];

  return context.step('uncounted', async () => {
    const chunks = await chunksToSearch(run, tallies, samplesOf);
    const asking = groupBy(open, ({ messages }) => messages);
    const samples = await samplesIn(run, 'uncounted', chunks);
    const promptsOf = new Map(samples.map(({ key, messages }) => [key, asking.get(messages)]));
    const failures = new Map<string, UncountedFailure>();
    for (const chunk of chunks) {
      const found = await context.step(`uncounted-${chunk}`, async () =>
        (await readChunk(context.objects, chunk)).flatMap((observation) => {
          const entries = promptsOf.get(observation.calls[0] as string) ?? [];
          const outputs = entries.length > 0 ? outputsOf(run, observation) : [];
          return entries.flatMap(({ id }) => outputs.flatMap((output) => failureIn(run, id, output, chunk) ?? []));
        }),
      );
      for (const failure of found) failures.set(failure.id, failures.get(failure.id) ?? failure);
    }
    return open.flatMap(({ id }) => failures.get(id) ?? []);
  });
}

/** Of a run's own chunks, most hold nothing but samples that have been judged. */
async function chunksToSearch(
  run: GoldenRun,
  tallies: PromptSamples[],
  samplesOf: (entry: PromptEntry) => Sample[],
): Promise<Digest[]> {
  const troubled = new Set(tallies.flatMap(({ id, retried, unanswered }) => (retried + unanswered.length ? id : [])));
  const repeated = new Set(run.prompts.entries.flatMap(({ messages, repeat }) => (repeat > 0 ? messages : [])));
  const mayHoldMore = ({ id, messages }: PromptEntry): boolean => troubled.has(id) || repeated.has(messages);
  const pages = run.prompts.pages.map((page) => page.filter(mayHoldMore)).filter(({ length }) => length > 0);
  const own = await eachPage({ ...run, prompts: { ...run.prompts, pages } }, 'uncounted-chunks', (page) => [
    // A call that a stopped run never made is in no chunk.
    ...new Set(page.flatMap(samplesOf).flatMap(({ chunk }) => chunk || [])),
  ]);
  return [...new Set([...earlierChunks(run), ...own.flat()])];
}

function outputsOf(run: GoldenRun, observation: Observation): Output[] {
  const { settings, context } = run;
  const { result, earlier_tries = [] } = observation;
  const batch = batchOf(run, 'first-look');
  const read = interpret(chatRound(settings, batch), observation, context.algorithm);
  const isOverloaded = read instanceof BadReply && read.code === 'overloaded' && typeof result !== 'string';
  const starts = [...earlier_tries, isOverloaded ? { partial: result } : observation].flatMap(({ partial }) => {
    const text = partial && readPartial(settings, batch, partial, context.algorithm);
    return text ? { text, unfinished: true } : [];
  });
  if (!(read instanceof BadReply))
    return [...starts, ...read.flatMap(({ text, filtered }) => (filtered ? [] : { text, unfinished: false }))];
  return kindOf(read.code) === 'candidate' ? [...starts, { unread: { error: read.code }, unfinished: false }] : starts;
}

function failureIn(run: GoldenRun, id: string, output: Output, chunk: Digest): UncountedFailure | undefined {
  const { unfinished, unread } = output;
  const breaks = (assertion: Assertion): boolean => {
    if (output.unread) return true;
    if (unfinished) return isBrokenByStart(assertion, output.text);
    // Only a prompt's own samples have been embedded.
    const lacksVectors = 'threshold' in assertion && run.settings.embeddings;
    return !lacksVectors && !compileAssertion(assertion, trigrams)(output.text);
  };
  const { assert } = run.prompts.load(id);
  const at = assert.findIndex((assertion) => assertion.critical && breaks(assertion));
  const type = assert[at]?.type;
  return type && { id, assertion: at + 1, type, chunk, unfinished, unread };
}
