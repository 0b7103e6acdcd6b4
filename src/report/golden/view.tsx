import type { GoldenSummary, PromptResult } from '../../../schemas/gates/golden-report.ts';
import { WHOLE_SET } from '../../gates/golden/findings.ts';
import { percent } from '../../text/numbers.ts';
import { Facts } from '../parts/layout.tsx';
import type { FigureProps, GateView, Html } from '../view.ts';
import { count } from '../words.ts';
import { Drift } from './drift.tsx';
import { Drops, Losses } from './drops.tsx';
import { History } from './history.tsx';
import { failedPrompts, readPrompts } from './prompts.tsx';
import { changeTable } from './table.ts';

export const goldenView: GateView<GoldenSummary, PromptResult> = {
  advice: {
    new_candidate: "Compare the candidate's answers with the baseline's, and fix the model or its prompt.",
    more_cases: 'Take more samples a prompt, or add prompts, and run it again.',
  },
  // A segment is held to the margin by its drop, and the whole set by its bound.
  rooms: ({ summary: { comparisons, margin } }) =>
    comparisons.flatMap(({ upper_bound, segments }) => [
      { subject: WHOLE_SET, measure: "the drop's bound", room: margin - upper_bound },
      ...segments.map(({ segment, drop }) => ({ subject: segment, measure: 'drop', room: margin - drop })),
    ]),
  table: changeTable,
  Figures,
  listing: failedPrompts,
};

async function Figures({ report, objects, withText, baselines }: FigureProps<GoldenSummary>): Promise<Html> {
  const { summary } = report;
  const { comparisons, drift } = summary;
  const lost = [...new Set(comparisons.flatMap(({ losses }) => losses.map(({ id }) => id)))].slice(0, 10);
  const moved = drift?.most_moved.filter(({ distance }) => distance > 0).map(({ id }) => id) ?? [];
  const prompts = objects ? await readPrompts([...lost, ...moved], report, objects) : new Map<string, PromptResult>();
  const among = (ids: string[]): PromptResult[] => ids.flatMap((id) => prompts.get(id) ?? []);
  const facts = {
    'Pass rate': percent(summary.pass_rate),
    Prompts: count(summary.prompts),
    'Samples a prompt': summary.samples,
    'Critical failures': count(summary.critical_failures),
    Unanswered: count(summary.unanswered),
  };
  return (
    <>
      <Facts large facts={facts} />
      {comparisons.length > 0 && <Drops summary={summary} />}
      <Losses prompts={among(lost)} withText={withText} />
      {drift && <Drift drift={drift} prompts={among(moved)} withText={withText} />}
      {baselines && <History history={baselines} margin={summary.margin} />}
    </>
  );
}
