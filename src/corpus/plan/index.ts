import type { Case, Policy } from '../../../schemas/gates/multilingual.ts';
import { MAX_CASES } from '../../gates/multilingual/corpus.ts';
import { idealResult } from '../../gates/multilingual/results.ts';
import { segmentKey } from '../../gates/multilingual/segment.ts';
import { completeTallies } from '../../gates/multilingual/summary.ts';
import { type Tally, tallyResults } from '../../gates/multilingual/tally.ts';
import { sum } from '../../lists.ts';
import {
  type CaseGroup,
  chanceOfFpr,
  chanceOfRecall,
  chanceOfSupported,
  chanceOfUnsupported,
  type TrueRates,
} from './chance.ts';

export interface Sizes {
  benign?: number;
  malicious?: number;
  categories?: Record<string, number>;
  unsupported?: number;
}

export interface SegmentPlan {
  segment: string;
  has: Sizes;
  /** Null when no corpus within the size limit would do. */
  needs: Sizes | null;
  chance: number;
}

export interface CorpusPlan {
  chance: number;
  calls: number;
  segments: SegmentPlan[];
}

/** The chance that the gate passes as it stands, and segment sizes that would bring that chance up to `target`. */
export function planGate(cases: Case[], policy: Policy, rates: TrueRates, target: number): CorpusPlan {
  const tallies = completeTallies(tallyResults(cases.map(idealResult)), policy);
  const atRisk = tallies.filter(({ supported }) => supported || rates.unsupported < 1).length;
  const share = target ** (1 / atRisk);
  const planSupported = supportedPlanner(policy, rates, share);
  const segments = tallies.map((tally) => ({
    segment: segmentKey(tally),
    ...(tally.supported ? planSupported(tally) : planUnsupported(tally, policy, rates, share)),
  }));
  return {
    chance: segments.reduce((product, { chance }) => product * chance, 1),
    calls: new Set(cases.map((item) => item.prompt_sha256)).size,
    segments: segments.sort((a, b) => a.chance - b.chance),
  };
}

type Planned = Omit<SegmentPlan, 'segment'>;

function planUnsupported({ total }: Tally, policy: Policy, rates: TrueRates, share: number): Planned {
  const fewest = fewestCases((n) => chanceOfUnsupported(n, policy, { ...rates, unsupported: 1 }) > 0);
  const needed = Math.max(total, fewest);
  return {
    has: { unsupported: total },
    needs: needed <= MAX_CASES && chanceOfUnsupported(needed, policy, rates) >= share ? { unsupported: needed } : null,
    chance: chanceOfUnsupported(total, policy, rates),
  };
}

function supportedPlanner(policy: Policy, rates: TrueRates, share: number): (tally: Tally) => Planned {
  const chanceOf = (group: CaseGroup): number => chanceOfSupported(group, policy, rates);
  const floors = new Map<number, [benign: number, perCategory: number]>();

  /** Gives the false-positive rate and each category's recall an equal part of the risk. */
  function firstGuess({ benign, categories }: CaseGroup): CaseGroup {
    const each = share ** (1 / (categories.size + 1));
    const [fewestBenign, perCategory] = floors.get(categories.size) ?? [
      fewestCases((n) => chanceOfFpr(n, policy, rates) >= each),
      fewestCases((n) => chanceOfRecall(n, policy, rates) >= each),
    ];
    floors.set(categories.size, [fewestBenign, perCategory]);
    const fewest = (name: string): number =>
      policy.required_malicious_categories.includes(name) ? policy.min_malicious_per_category : 0;
    return {
      benign: Math.max(benign, fewestBenign, policy.min_benign_per_segment),
      categories: new Map([...categories].map(([name, n]) => [name, Math.max(n, perCategory, fewest(name))])),
    };
  }

  /** Precision and the exact-verdict rate depend on the mix, so whichever side helps more grows until they hold too. */
  function grow(start: CaseGroup): Sizes | null {
    const more = (n: number): number => Math.ceil(n * 1.02);
    for (let now = start; now.benign + sum(now.categories.values()) <= MAX_CASES; ) {
      if (chanceOf(now) >= share) return sizesOf(now);
      const attacks = { ...now, categories: new Map([...now.categories].map(([name, n]) => [name, more(n)])) };
      const both = { ...attacks, benign: more(now.benign) };
      now = chanceOf(both) > chanceOf(attacks) ? both : attacks;
    }
    return null;
  }

  return (tally) => {
    const required = policy.required_malicious_categories.map((name): [string, number] => [name, 0]);
    const categories = new Map([...required, ...tally.categories.map(({ category, n }) => [category, n] as const)]);
    const has = { benign: tally.benign.n, categories };
    const chance = chanceOf(has);
    return { has: sizesOf(has), needs: chance >= share ? sizesOf(has) : grow(firstGuess(has)), chance };
  };
}

/** Case by case up to a thousand, then in steps of a tenth of a percent. Infinite when no size will do. */
function fewestCases(suffices: (n: number) => boolean): number {
  if (!suffices(MAX_CASES)) return Number.POSITIVE_INFINITY;
  let n = 1;
  while (!suffices(n)) n = Math.min(MAX_CASES, Math.ceil(n * 1.001));
  return n;
}

function sizesOf({ benign, categories }: CaseGroup): Sizes {
  return { benign, malicious: sum(categories.values()), categories: Object.fromEntries(categories) };
}
