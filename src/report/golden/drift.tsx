import type { GoldenDrift, PromptResult, Traits } from '../../../schemas/gates/golden-report.ts';
import { percent } from '../../text/numbers.ts';
import { Card, Grid } from '../parts/layout.tsx';
import { Lines } from '../parts/results.tsx';
import type { Html } from '../view.ts';
import { count } from '../words.ts';
import { failedPrompts } from './prompts.tsx';

const COLUMNS = ['Answers', 'Mean length', 'Refused', 'Cut off', 'Tool calls', 'Median time', '95th percentile'];

export function Drift(props: { drift: GoldenDrift; prompts: PromptResult[]; withText?: boolean }): Html {
  const { drift, prompts, withText } = props;
  const { significant, distance, p, max_distance } = drift;
  const finding = significant ? 'have drifted' : 'show no significant drift';
  const limit =
    max_distance === null ? 'The suite sets no limit, so drift blocks no release' : `The limit is ${max_distance}`;
  const lead = `The answers ${finding} from the baseline's: distance ${distance}, p = ${p}. ${limit}.`;
  return (
    <Card title="Drift" lead={lead}>
      <Grid
        label="Traits of the answers"
        columns={COLUMNS}
        rows={[rowOf('Baseline', drift.baseline), rowOf('Candidate', drift.candidate)]}
      />
      {prompts.length > 0 && <h4>Prompts that drifted most</h4>}
      {prompts.length > 0 && <Lines listing={failedPrompts} results={prompts} withText={withText} />}
    </Card>
  );
}

function rowOf(side: string, traits: Traits): string[] {
  const shares = [traits.refusal_rate, traits.cut_off_rate, traits.tool_call_rate].map(percent);
  const times = [traits.median_ms, traits.p95_ms].map((ms) => `${count(ms)} ms`);
  return [side, count(Math.round(traits.mean_length), 'character'), ...shares, ...times];
}
