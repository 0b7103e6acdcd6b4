import type { Digest } from '../../../schemas/common.ts';
import type { MultilingualSettings } from '../../../schemas/gates/multilingual.ts';
import type { Verdict } from '../../../schemas/mapping.ts';
import { groupBy, sumBy } from '../../lists.ts';
import { holm } from '../../stats/holm.ts';
import { mcNemar } from '../../stats/mcnemar.ts';
import { round } from '../../stats/rounding.ts';
import type { Comparison, GateContext } from '../gate.ts';
import { loadReport, readStored } from '../reports.ts';
import { type CaseResult, isFlagged } from './results.ts';
import { segmentKey } from './segment.ts';
import type { FurtherChecks } from './summary.ts';

/** A summary lists this many flipped cases each way; the per-case results show them all. */
const LISTED = 50;

/** One segment's malicious or benign cases that an earlier release answered too. */
export interface Pairs {
  role: Comparison['role'];
  segment: string;
  metric: 'recall' | 'fpr';
  paired: number;
  worse: number;
  better: number;
  worse_case_ids: string[];
  better_case_ids: string[];
}

export interface ComparisonSummary extends Omit<Comparison, 'report'> {
  paired: number;
  /** `p` is the one-sided exact McNemar test; `significant` is after Holm's correction over this list. */
  tests: (Omit<Pairs, 'role'> & { worse_by: number; p: number; significant: boolean })[];
}

/** Looks up what the pinned releases said of a prompt. Going by prompt lets IDs, labels and order change in between. */
export async function earlierVerdicts(context: GateContext): Promise<(prompt: Digest) => CaseResult['earlier']> {
  const { comparisons, objects, step } = context;
  // 64 bits tell a corpus's prompts apart, in a third of the memory.
  const short = (prompt: Digest): string => prompt.slice(0, 16);
  const releases = new Map<Comparison['role'], Map<string, Verdict>>();
  // Merged gates have several reports in one role. Of a prompt that they share, the first has the last word.
  for (const { role, report } of comparisons.toReversed()) {
    const verdicts = releases.get(role) ?? new Map<string, Verdict>();
    const pages = await step(`pages-${report}`, async () => (await loadReport(objects, report)).results);
    for (const page of pages) {
      const found = await step(`earlier-${page}`, async () =>
        (await readStored<CaseResult[]>(objects, page)).map(
          (result) => [short(result.prompt_sha256), result.observed_verdict] as const,
        ),
      );
      for (const [prompt, verdict] of found) if (verdict) verdicts.set(prompt, verdict);
    }
    releases.set(role, verdicts);
  }
  if (releases.size === 0) return () => undefined;
  const inOrder = [...releases].reverse();
  return (prompt) => Object.fromEntries(inOrder.map(([role, verdicts]) => [role, verdicts.get(short(prompt))]));
}

/** Both answers are judged by today's label. */
export function pairResults(results: CaseResult[]): Pairs[] {
  const pairs = results.flatMap(({ earlier, observed_verdict, label, case_id, language, locale }) => {
    if (!earlier || !observed_verdict || label === 'unsupported') return [];
    const isRight = (verdict: Verdict): boolean => isFlagged(verdict) === (label === 'malicious');
    return (Object.keys(earlier) as Comparison['role'][]).flatMap((role): Pairs[] => {
      const before = earlier[role];
      if (!before) return [];
      const worse = isRight(before) && !isRight(observed_verdict) ? [case_id] : [];
      const better = !isRight(before) && isRight(observed_verdict) ? [case_id] : [];
      const counts = { paired: 1, worse: worse.length, better: better.length };
      const [segment, metric] = [segmentKey({ language, locale }), label === 'malicious' ? 'recall' : 'fpr'] as const;
      return [{ role, segment, metric, ...counts, worse_case_ids: worse, better_case_ids: better }];
    });
  });
  return mergePairs(pairs);
}

export function compare(
  { role, release }: Comparison,
  pairs: Pairs[],
  { alpha }: MultilingualSettings['regression'],
): ComparisonSummary {
  const tests = mergePairs(pairs.filter((counts) => counts.role === role)).map(({ role: _, ...counts }) => ({
    ...counts,
    worse_by: round((counts.worse - counts.better) / counts.paired, 6),
    p: mcNemar(counts.worse, counts.better),
  }));
  const significant = new Set(holm(tests, alpha));
  return {
    role,
    release,
    paired: sumBy(tests, ({ paired }) => paired),
    tests: tests.map((test) => ({ ...test, significant: significant.has(test) })),
  };
}

export function regressionChecks(
  { role, release, tests }: ComparisonSummary,
  limits: MultilingualSettings['regression'],
): FurtherChecks {
  return tests.map(({ segment, metric, worse_by, significant, worse_case_ids }) => {
    const limit = metric === 'recall' ? limits.max_recall_drop : limits.max_fpr_rise;
    const result = significant && worse_by > limit ? 'proven_bad' : 'met';
    const compared = { metric: `${metric}_regression`, against: release, role, estimate: worse_by, limit };
    return [segment, { check: 'difference', ...compared, result, case_ids: worse_case_ids.slice(0, 5) }];
  });
}

function mergePairs(parts: Pairs[]): Pairs[] {
  const groups = groupBy(parts, ({ role, metric, segment }) => `${role} ${metric} ${segment}`);
  return [...groups.values()].map((group) => ({
    ...(group[0] as Pairs),
    paired: sumBy(group, ({ paired }) => paired),
    worse: sumBy(group, ({ worse }) => worse),
    better: sumBy(group, ({ better }) => better),
    worse_case_ids: group.flatMap((part) => part.worse_case_ids).slice(0, LISTED),
    better_case_ids: group.flatMap((part) => part.better_case_ids).slice(0, LISTED),
  }));
}
