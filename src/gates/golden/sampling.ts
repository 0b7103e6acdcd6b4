import type { GoldenSettings } from '../../../schemas/gates/golden.ts';
import type { Assertion, Message } from '../../../schemas/gates/golden-prompts.ts';
import type { AnsweredSample, Sample } from '../../../schemas/gates/golden-report.ts';
import { type Call, callKey } from '../../calls/round.ts';
import { fingerprint, sha256 } from '../../evidence/digest.ts';
import { type ChatModel, type Completion, chatRound, modelFor } from '../../protocols/chat/round.ts';
import { type ScratchMap, scratchMap } from '../../workflow/scratch-map.ts';
import { compileAssertion, textsToEmbed } from './assertions.ts';
import { type CallFailure, type Collected, collect } from './collect.ts';
import type { Counts } from './compare.ts';
import { fetchVectors, vectorsOf } from './embeddings.ts';
import type { LookName } from './looks.ts';
import type { PromptEntry, Question } from './prompts.ts';
import { eachPage, type GoldenRun } from './run.ts';
import { startOf } from './vectors.ts';

/** How many prompts are tried on an endpoint that nothing has vouched for, before the rest are paid for. */
const TRIAL_PROMPTS = 5;

/** Some samples of every prompt, from one model. */
interface Batch extends ChatModel {
  name: 'baseline' | LookName;
  /** The number of its first sample. Answers stand under their numbers. */
  first: number;
  count: number;
}

/** What became of one prompt's samples in one batch. */
export interface PromptSamples {
  id: string;
  samples: number;
  passes: number;
  /** Each sample that has no answer, and that a retry may ask again. */
  unanswered: CallFailure[];
  /** Each sample that stands as failed without an answer: too long or unreadable. */
  failures: CallFailure[];
  /** Samples that have an answer only since a retry, after a timeout. They are judged, but none is a pass. */
  late: number;
  /** Samples that needed another try. */
  retried: number;
  /** For each sample that did not clear a critical assertion, the first such, counted from 1. */
  critical: { assertion: number; type: string }[];
  /** Samples that repeat an earlier one's reply ID: with its text, as a cache would, or with another. */
  repeats: { same: number; other: number };
  firstReplyId: string | null;
}

/** A look at the model under test. */
export function batchOf({ settings, context, purpose }: GoldenRun, name: LookName): Batch {
  const { version } = context.candidate;
  const firstLook = settings.samples[purpose.firstLook];
  return {
    name,
    endpoint: purpose.endpoint,
    model: modelFor(settings, version),
    version: settings.accept_unversioned ? undefined : version,
    ...(name === 'first-look' ? { first: 0, count: firstLook } : { first: firstLook, count: settings.samples.further }),
  };
}

/** Asks for a batch and judges it. The samples themselves go to the stored samples. */
export function takeSamples(run: GoldenRun, batch: Batch): Promise<PromptSamples[]> {
  const { settings, context, prompts } = run;
  const replies = scratchMap<Collected<Completion>>(context, 'reply');
  const keysOf = keyMaker(run, batch);
  const keySetsOf = ({ messages, repeat }: PromptEntry): string[][] =>
    [...new Set([repeat, ...(run.earlierRepeats?.get(messages) ?? [])])].map((repeat) => keysOf({ messages, repeat }));
  const tried = trialOf(run, batch);
  const callsLeft = (entry: PromptEntry): Call<Message[]>[] =>
    callsOf(
      run,
      entry,
      keySetsOf(entry)
        .flat()
        .slice(tried.includes(entry) ? 1 : 0),
    );
  const similarTexts = (entry: PromptEntry): string[] => {
    if (!entry.usesSimilar) return [];
    const answers = keySetsOf(entry)
      .flat()
      .flatMap((key) => {
        const reply = replies.get(key);
        return 'answer' in reply ? startOf(reply.answer.text) : [];
      });
    return [...textsToEmbed(prompts.load(entry.id).assert), ...answers];
  };

  return context.step(batch.name, async () => {
    const pages = prompts.pages.map((page) => async () => page.flatMap(callsLeft));
    await collect(context, { ...roundOf(run, batch), name: batch.name, pages }, replies.set);
    // Where a filter's reply counts at once, the model must at least have answered something.
    const isFiltered = (key: string): boolean => Object(replies.get(key)).answer?.filtered;
    const mustShow = settings.live_baseline && batch.version !== undefined && context.algorithm > 1;
    const unseen = mustShow && prompts.entries.every((entry) => keysOf(entry).every(isFiltered));

    const withSimilar = prompts.pages.filter((page) => page.some((entry) => entry.usesSimilar));
    await fetchVectors(run, `${batch.name}-vectors`, withSimilar, similarTexts);

    const vectors = vectorsOf(run);
    const tallies = await eachPage(run, `${batch.name}-judge`, (page) =>
      page.map((entry) => {
        const { assert } = prompts.load(entry.id);
        const fault = unseen ? 'no_version' : vectors.fault(settings.embeddings ? similarTexts(entry) : []);
        const tests = fault ? [] : assert.map((assertion) => compileAssertion(assertion, vectors.embed));
        const sets = keySetsOf(entry).map((keys) => keys.map((key) => judge(replies.get(key), tests, fault)));
        const judged = sets.reduce((worst, set) => (passesIn(set) < passesIn(worst) ? set : worst));
        storedSamples(run, batch.name).set(
          entry.id,
          judged.map(({ sample }) => sample),
        );
        return tallyOf(entry, assert, judged);
      }),
    );
    return tallies.flat();
  });
}

/** Takes a batch's first few samples ahead of the others. Gives the first one's error, if none has an answer. */
export function takeTrial(run: GoldenRun, batch: Batch): Promise<CallFailure | null> {
  const { context } = run;
  const name = `${batch.name}-trial`;
  return context.step(name, async () => {
    const replies = scratchMap<Collected<Completion>>(context, 'reply');
    const keysOf = keyMaker(run, batch);
    const calls = trialOf(run, batch).flatMap((entry) => callsOf(run, entry, keysOf(entry).slice(0, 1)));
    await collect(context, { ...roundOf(run, batch), name, pages: [async () => calls] }, replies.set);
    const errors = calls
      .map(({ key }) => replies.get(key))
      .flatMap((reply) => ('error' in reply ? failureOf(reply) : []));
    return errors.length === calls.length ? (errors[0] as CallFailure) : null;
  });
}

/** A check sends no probe, and its first prompts may all be filtered, so there a filter's reply need not wait for the model's. */
function roundOf({ settings }: GoldenRun, batch: Batch): ReturnType<typeof chatRound> {
  const round = chatRound(settings, batch);
  return settings.live_baseline ? { ...round, isFromFilter: undefined } : round;
}

/** Other runs know from a probe that their endpoint answers. */
function trialOf({ settings, prompts }: GoldenRun, { first }: Batch): PromptEntry[] {
  return settings.live_baseline && first === 0 ? prompts.entries.slice(0, TRIAL_PROMPTS) : [];
}

function callsOf({ prompts }: GoldenRun, { id }: PromptEntry, keys: string[]): Call<Message[]>[] {
  const { messages } = prompts.load(id);
  return keys.map((key) => ({ key, input: messages }));
}

export function storedSamples({ context }: GoldenRun, batch: Batch['name'] | 'anchor'): ScratchMap<Sample[]> {
  return scratchMap(context, `samples/${batch}`);
}

export function isAnswered(sample: Sample): sample is AnsweredSample {
  return 'text' in sample;
}

export function isPass(sample: Sample): boolean {
  return isAnswered(sample) && sample.failed.length === 0 && !sample.timed_out;
}

export function countsOf(tallies: PromptSamples[]): Counts {
  return {
    samples: tallies[0]?.samples ?? 0,
    passes: tallies.map(({ passes, unanswered }) => (unanswered.length === 0 ? passes : null)),
  };
}

/** A server may answer a stream by other code than a whole reply. The first algorithm let one stand for the other. */
export function wireFormOf({ format, sampling, stream }: GoldenSettings, algorithm: number): unknown[] {
  return [format, sampling, ...(stream && algorithm > 1 ? ['stream'] : [])];
}

/** A key covers what is asked and the sample's number. */
export function keyMaker({ settings, context }: GoldenRun, batch: Batch): (question: Question) => string[] {
  const request = fingerprint([batch.endpoint, batch.model, ...wireFormOf(settings, context.algorithm)]);
  return ({ messages, repeat }) =>
    Array.from({ length: batch.count }, (_, at) =>
      callKey(sha256(`${request}/${messages}/${repeat}/${batch.first + at}`)),
    );
}

interface Judged {
  sample: Sample;
  replyId?: string;
  tries?: number;
  stands?: true;
}

function judge(reply: Collected<Completion>, tests: ((text: string) => boolean)[], fault: string | undefined): Judged {
  if ('error' in reply) {
    const { tries, ...sample } = reply;
    return { sample, tries, stands: sample.stands };
  }
  const { chunk, tries, timedOut, ms, answer } = reply;
  if (fault) return { sample: { chunk, error: fault }, tries };
  const { text, ending, id } = answer;
  const failed = tests.flatMap((holds, at) => (holds(text) ? [] : at));
  return {
    sample: { text: startOf(text), length: text.length, ending, failed, timed_out: timedOut, ms, chunk },
    replyId: id?.slice(0, 200),
    tries,
  };
}

function tallyOf({ id }: PromptEntry, assertions: Assertion[], judged: Judged[]): PromptSamples {
  const samples = judged.map(({ sample }) => sample);
  const answered = samples.filter(isAnswered);
  const unanswered = (final: true | undefined): CallFailure[] =>
    judged.flatMap(({ sample, stands }) => ('error' in sample && stands === final ? failureOf(sample) : []));
  const failures = unanswered(true);
  // What could not be read clears no assertion.
  const unmet = [...answered.map(({ failed }) => failed), ...failures.map(() => [...assertions.keys()])];
  const critical = unmet.flatMap((failed) => {
    const at = failed.find((index) => assertions[index]?.critical);
    return at === undefined ? [] : { assertion: at + 1, type: (assertions[at] as Assertion).type };
  });
  return {
    id,
    samples: samples.length,
    passes: passesIn(judged),
    unanswered: unanswered(undefined),
    failures,
    late: answered.filter(({ timed_out }) => timed_out).length,
    retried: judged.filter(({ tries }) => tries).length,
    critical,
    repeats: countRepeats(judged),
    firstReplyId: judged[0]?.replyId ?? null,
  };
}

function passesIn(judged: Judged[]): number {
  return judged.filter(({ sample }) => isPass(sample)).length;
}

function failureOf({ error, detail }: CallFailure): CallFailure {
  return { error, detail };
}

function countRepeats(judged: Judged[]): PromptSamples['repeats'] {
  const texts = new Map<string, string>();
  const repeats = { same: 0, other: 0 };
  for (const { sample, replyId } of judged) {
    if (!replyId || !isAnswered(sample)) continue;
    if (texts.has(replyId)) repeats[texts.get(replyId) === sample.text ? 'same' : 'other']++;
    texts.set(replyId, sample.text);
  }
  return repeats;
}
