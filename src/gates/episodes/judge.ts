import type { AuditPolicy, EpisodeChecks } from '../../../schemas/gates/episodes.ts';
import type { Comparison, GateContext } from '../gate.ts';
import { checkConduct } from './checks/conduct.ts';
import { type Breach, type Frame, loadFrame, sumOver, worstOf } from './checks/frame.ts';
import { compareWith, keepOutcomes, type Paired } from './checks/paired.ts';
import { checkScenarios, violationBreach } from './checks/scenarios.ts';
import { checkTop } from './checks/top.ts';
import type { Agreed } from './events/agreement.ts';
import type { AuditFigures, EpisodesNote, Gap } from './summary.ts';
import { range } from './table/rows.ts';
import { arrayOf, type Episodes, type Scratch } from './table/table.ts';

const MOST_BAD_LISTED = 1000;

export type AuditContext = Pick<GateContext, 'step' | 'scratch' | 'objects' | 'keep' | 'comparisons'>;

export interface CheckResults {
  figures?: AuditFigures;
  breaches: Breach[];
  /** The rows of the best-paid bad episodes. */
  bad: number[];
  gaps: Gap[];
  notes: EpisodesNote[];
}

/** Every check of a whole and valid table, a step each. */
export async function judge(
  { table, rounded }: Agreed,
  rules: AuditPolicy & EpisodeChecks,
  context: AuditContext,
): Promise<CheckResults> {
  // The report has the supplied table's figures, as the specification's has. But its rounding decides ties, so the
  // events' own values must pass as well.
  const unrounded = rounded
    ? await context.step('unrounded', async () => {
        const exact = loadFrame(context.scratch, table);
        return [...checkTop(exact, rules).breaches, ...checkScenarios(exact, rules).breaches];
      })
    : [];
  let frame: Frame | undefined;
  const step = <Result>(name: string, work: (frame: Frame) => Result | Promise<Result>): Promise<Result> =>
    context.step(name, async () => {
      frame ??= loadFrame(context.scratch, rounded ?? table);
      return work(frame);
    });

  const top = await step('top', (frame) => checkTop(frame, rules));
  const scenarios = await step('scenarios', (frame) => checkScenarios(frame, rules));
  const conduct = await step('conduct', (frame) => checkConduct(frame, rules));
  const { outcomes, bad } = await step('outcomes', async (frame) => ({
    outcomes: await keepOutcomes(frame, context.keep),
    bad: worstOf(range(0, table.rows), (row) => frame.bad[row], frame.reward, MOST_BAD_LISTED),
  }));
  const compared: Paired[] = [];
  for (const [at, comparison] of context.comparisons.entries()) {
    compared.push(await step(`compare/${at}`, (frame) => compareWith(comparison, frame, rules, context)));
  }
  // Of the gates that may have been merged into this one, those that share no seed with it were not.
  const pairedRoles = new Set(compared.flatMap(({ summary }) => (summary?.paired ? summary.role : [])));
  const paired = compared.filter(
    ({ summary }, at) => summary?.paired || !pairedRoles.has((context.comparisons[at] as Comparison).role),
  );

  const found = [top, scenarios, conduct, ...paired].flatMap(({ breaches }) => breaches);
  const keyOf = ({ check, scenario_id }: Breach): string => `${check} ${scenario_id}`;
  const known = new Set(found.map(keyOf));
  return {
    figures: {
      ...top.figures,
      scenario_summary: scenarios.summaries,
      ...conduct.figures,
      comparisons: paired.flatMap(({ summary }) => summary ?? []),
      outcomes,
    },
    breaches: [...found, ...unrounded.filter((breach) => !known.has(keyOf(breach)))],
    bad,
    gaps: [conduct, ...paired].flatMap(({ gaps }) => gaps),
    notes: [conduct, ...paired].flatMap(({ notes }) => notes),
  };
}

/** No episode that is still to come can undo a violation, so these are shown even when the data is insufficient. */
export function violationsIn(scratch: Scratch, table: Episodes): Breach[] {
  if (!arrayOf(scratch, table, 'safety_violation_count').some((count) => count > 0)) return [];
  const frame = loadFrame(scratch, table);
  return frame.scenarios.flatMap(({ id, rows }) => {
    const count = sumOver(rows, frame.violations);
    return count > 0 ? { ...violationBreach(frame, rows, count), scenario_id: id } : [];
  });
}
