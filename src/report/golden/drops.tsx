import type { Change, GoldenComparison, GoldenSummary, PromptResult } from '../../../schemas/gates/golden-report.ts';
import { percent } from '../../text/numbers.ts';
import { type IntervalRow, Intervals } from '../charts/intervals.tsx';
import { Card } from '../parts/layout.tsx';
import { Lines } from '../parts/results.tsx';
import type { Html } from '../view.ts';
import { count, type Grade } from '../words.ts';
import { failedPrompts } from './prompts.tsx';
import { points } from './sentences.ts';

export function Drops({ summary: { comparisons, margin } }: { summary: GoldenSummary }): Html {
  const rowOf = (name: string, whole: GoldenComparison, change: Change, grade: Grade): IntervalRow => ({
    subject: <bdi>{name}</bdi>,
    measure: `against the ${whole.roles.join(' and ')}`,
    grade,
    rooms: [margin - change.drop, margin - change.drop, margin - change.upper_bound],
    figure: `${percent(change.reference_pass_rate)} → ${percent(change.pass_rate)}, ${count(change.prompts, 'prompt')}`,
    limit: `a drop of up to ${points(Math.max(0, change.upper_bound))}`,
  });
  const wholeSets = comparisons.map((whole) => {
    const missed = whole.significant ? 'proven_bad' : 'undecided';
    const row = rowOf('All prompts', whole, whole, whole.upper_bound < margin ? 'met' : missed);
    const remark = `About ${whole.samples_needed} samples a prompt on each side would settle it`;
    return { ...row, remark: row.grade === 'undecided' ? remark : undefined };
  });
  const segments = comparisons
    .flatMap((whole) => whole.segments.map((change) => ({ whole, change })))
    .sort((a, b) => b.change.drop - a.change.drop)
    .map(({ whole, change }) => {
      const beyond = change.significant ? 'proven_bad' : 'not_significant';
      return rowOf(change.segment, whole, change, change.drop > margin ? beyond : 'no_alarm');
    });
  const lead = `The limit is the margin of ${points(margin)}. A bar runs from the measured drop to its 95% bound, which must clear the limit for all prompts together. A segment fails when its drop is significant and past the limit.`;
  return (
    <Card title="The drop in pass rate" lead={lead}>
      <Intervals rows={[...wholeSets, ...segments]} />
    </Card>
  );
}

export function Losses({ prompts, withText }: { prompts: PromptResult[]; withText?: boolean }): Html {
  if (prompts.length === 0) return null;
  return (
    <Card
      title="Prompts that lost most"
      lead="Open one to see the baseline's and the candidate's answers side by side."
    >
      <Lines listing={failedPrompts} results={prompts} withText={withText} />
    </Card>
  );
}
