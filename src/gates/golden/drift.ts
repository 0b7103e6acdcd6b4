import type { GoldenSettings } from '../../../schemas/gates/golden.ts';
import type { AnsweredSample, GoldenDrift, Traits } from '../../../schemas/gates/golden-report.ts';
import { sha256 } from '../../evidence/digest.ts';
import { sumBy } from '../../lists.ts';
import { round } from '../../stats/rounding.ts';
import type { Sampled } from './candidate.ts';
import { fetchVectors, vectorsOf } from './embeddings.ts';
import type { PromptEntry } from './prompts.ts';
import { compileRegex } from './regex.ts';
import { eachPage, type GoldenRun } from './run.ts';
import { isAnswered, storedSamples } from './sampling.ts';
import { energyDistances, PERMUTATIONS, permutationP } from './statistics/energy.ts';
import type { Embed } from './vectors.ts';

const ALPHA = 0.01;
const MOST_MOVED = 10;

type ReferenceRole = 'baseline' | 'anchor';

interface Sides {
  baseline: AnsweredSample[];
  candidate: AnsweredSample[];
}

export interface MeasuredDrift {
  drift: GoldenDrift | null;
  byPrompt: GoldenDrift['most_moved'];
  /** Why some prompts could not be measured. */
  fault: string | null;
}

/** One side's answers, as sums that add across pages. */
interface Totals {
  length: number;
  refusals: number;
  cutOff: number;
  toolCalls: number;
  ms: number[];
}

/**
 * How far the answers have moved, right or wrong: the mean over prompts of the energy distance between the two sides,
 * tested by dealing each prompt's answers to the sides at random.
 */
export async function measureDrift(
  run: GoldenRun,
  sampled: Sampled,
  from: ReferenceRole = 'baseline',
): Promise<MeasuredDrift> {
  const { settings, context, prompts } = run;
  // An anchor that is the baseline too has been measured as that.
  if (!sampled.comparisons.some(({ roles }) => roles[0] === from)) return { drift: null, byPrompt: [], fault: null };
  const sidesOf = (entry: PromptEntry): Sides => ({
    baseline: storedSamples(run, from).get(entry.id).filter(isAnswered),
    candidate: sampled.samplesOf(entry).filter(isAnswered),
  });
  const name = `drift-${from}`;
  return context.step(name, async () => {
    // The baseline's answers are embedded again beside the candidate's, so a change of embedder cannot look like drift.
    await fetchVectors(run, `${name}-vectors`, prompts.pages, (entry) => textsOf(sidesOf(entry)));
    const pages = await eachPage(run, name, (page, number) => measurePage(run, page, number, sidesOf));

    const byPrompt = pages.flatMap((page) => page.byPrompt);
    const fault = pages.find((page) => page.fault)?.fault ?? null;
    if (byPrompt.length === 0) return { drift: null, byPrompt, fault };
    const energies = sumOf(pages.map((page) => page.energies));
    const p = permutationP(energies);
    const drift: GoldenDrift = {
      distance: round((energies[0] as number) / byPrompt.length, 6),
      p,
      significant: p <= ALPHA,
      max_distance: settings.drift.max_distance ?? null,
      vectors: settings.embeddings?.model ?? 'trigrams',
      permutations: PERMUTATIONS,
      seed: settings.drift.seed,
      baseline: traitsOf(pages.map((page) => page.baseline)),
      candidate: traitsOf(pages.map((page) => page.candidate)),
      most_moved: byPrompt
        .filter(({ distance }) => distance > 0)
        .sort((a, b) => b.distance - a.distance)
        .slice(0, MOST_MOVED),
    };
    return { drift, byPrompt, fault };
  });
}

interface PageDrift extends Omit<MeasuredDrift, 'drift'>, Record<keyof Sides, Totals> {
  energies: number[];
}

function measurePage(
  run: GoldenRun,
  entries: PromptEntry[],
  page: number,
  sidesOf: (entry: PromptEntry) => Sides,
): PageDrift {
  const vectors = vectorsOf(run);
  const { drift } = run.settings;
  const prompts = entries.map((entry) => {
    const sides = sidesOf(entry);
    return { id: entry.id, ...sides, fault: vectors.fault(textsOf(sides)) };
  });
  const measured = prompts
    .filter(({ baseline, candidate, fault }) => !fault && baseline.length > 1 && candidate.length > 1)
    .map((prompt) => ({ ...prompt, energies: energiesOf(prompt, vectors.embed, `${drift.seed}/${prompt.id}`) }));
  const totals = (side: keyof Sides): Totals =>
    totalsOf(
      measured.flatMap((prompt) => prompt[side]),
      drift,
    );
  return {
    byPrompt: measured.map(({ id, energies }) => {
      return { id, distance: round(energies[0] as number, 6), p: permutationP(energies), page };
    }),
    fault: prompts.find(({ fault }) => fault)?.fault ?? null,
    energies: sumOf(measured.map(({ energies }) => energies)),
    baseline: totals('baseline'),
    candidate: totals('candidate'),
  };
}

function textsOf({ baseline, candidate }: Sides): string[] {
  return [...new Set([...baseline, ...candidate].map(({ text }) => text))];
}

export function energiesOf(sides: Sides, embed: Embed, seed: string): Float64Array {
  const texts = textsOf(sides);
  const points = (samples: AnsweredSample[]): number[] => samples.map(({ text }) => texts.indexOf(text));
  return energyDistances(texts.map(embed), points(sides.baseline), points(sides.candidate), sha256(seed));
}

function sumOf(series: ArrayLike<number>[]): number[] {
  return Array.from({ length: 1 + PERMUTATIONS }, (_, at) => sumBy(series, (one) => one[at] as number));
}

function totalsOf(samples: AnsweredSample[], { refusal_pattern }: GoldenSettings['drift']): Totals {
  const readsAsRefusal = compileRegex(refusal_pattern);
  return {
    length: sumBy(samples, ({ length }) => length),
    refusals: samples.filter(({ ending, text }) => ending === 'refusal' || readsAsRefusal(text)).length,
    cutOff: samples.filter(({ ending }) => ending === 'cut_off').length,
    toolCalls: samples.filter(({ ending }) => ending === 'tool_call').length,
    ms: samples.map(({ ms }) => ms),
  };
}

function traitsOf(pages: Totals[]): Traits {
  const ms = Float64Array.from(pages.flatMap((page) => page.ms)).sort();
  const mean = (field: Exclude<keyof Totals, 'ms'>, places: number): number =>
    round(sumBy(pages, (page) => page[field]) / ms.length, places);
  const quantile = (share: number): number => ms[Math.ceil(share * ms.length) - 1] as number;
  return {
    mean_length: mean('length', 1),
    refusal_rate: mean('refusals', 6),
    cut_off_rate: mean('cutOff', 6),
    tool_call_rate: mean('toolCalls', 6),
    median_ms: quantile(0.5),
    p95_ms: quantile(0.95),
  };
}
