import type { Case } from '../../../schemas/gates/multilingual.ts';
import type { Verdict } from '../../../schemas/mapping.ts';
import type { Reading, Round } from '../../calls/round.ts';
import { fractionOf } from '../../evidence/digest.ts';
import { idealResult, resultOf } from './results.ts';
import type { MultilingualRun } from './run.ts';
import { type MultilingualSummary, summarise } from './summary.ts';
import { mergeTallies, type Tally, tallyResults } from './tally.ts';

const FIRST_ROUND = 32;

export interface Asked {
  readings: Map<string, Reading<Verdict>>;
  /** Set when the asking stopped early: the summary that right answers to all the rest would have given. */
  atBest?: MultilingualSummary;
}

/**
 * Asks in rounds that double in size, until the gate could not pass even if every remaining answer were right.
 * A prompt's digest decides its round, so the order tells the candidate nothing and a replay stops at the same place.
 */
export async function askUntilHopeless(run: MultilingualRun, moreFollows: boolean): Promise<Asked> {
  const { context } = run;
  const readings: Asked['readings'] = new Map();
  const rounds = roundsOf(run);
  for (let number = 0; number < rounds.length + Number(moreFollows); number++) {
    const atBest = await context.step(`at-best-${number}`, () => hopelessSummary(run, readings, number));
    if (atBest) return { readings, atBest };
    const [round, ...later] = rounds.slice(number);
    for (const [key, reading] of round ? await context.ask({ ...round, later }) : []) readings.set(key, reading);
  }
  return { readings };
}

function roundsOf({ corpus, classifier }: MultilingualRun): Round<string, Verdict>[] {
  const rounds: Round<string, Verdict>[] = [];
  const lot = ({ prompt_sha256 }: Case): number => fractionOf(prompt_sha256);
  for (let from = 0; from < 1; ) {
    const [low, high] = [from, (FIRST_ROUND * 2 ** rounds.length) / corpus.size];
    const pages = corpus.pages.map((page) => async () => {
      return (await page()).filter((item) => lot(item) >= low && lot(item) < high).map(classifier.call);
    });
    rounds.push(classifier.round(`cases-${rounds.length}`, pages));
    from = high;
  }
  return rounds;
}

/** No check of the policy gets worse for a right answer, so if this summary does not pass, none can. */
async function hopelessSummary(
  { context, corpus, classifier, policy, provenance }: MultilingualRun,
  readings: Asked['readings'],
  round: number,
): Promise<MultilingualSummary | null> {
  let tallies: Tally[] = [];
  for (const [number, page] of corpus.pages.entries()) {
    const found = await context.step(`at-best-${round}-${number}`, async () => {
      const results = (await page()).map((item) => {
        const reading = readings.get(classifier.key(item.prompt_sha256));
        return reading ? resultOf(item, reading) : idealResult(item);
      });
      return tallyResults(results);
    });
    tallies = mergeTallies([...tallies, ...found]);
  }
  const summary = summarise(tallies, policy, provenance);
  return summary.gate_status === 'pass' ? null : summary;
}
