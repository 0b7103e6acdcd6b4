import type { ComparisonSummary } from '../../gates/multilingual/comparison.ts';
import { Card, FirstOf, Grid } from '../parts/layout.tsx';
import type { Html } from '../view.ts';
import { count, signedPoints } from '../words.ts';

const COLUMNS = ['Segment', 'Cases', 'Got worse', 'Got better', 'Change', 'Significant', 'First to get worse'];

export function Comparisons({ comparisons }: { comparisons: ComparisonSummary[] }): Html {
  return <>{comparisons.filter(({ paired }) => paired > 0).map(cardOf)}</>;
}

function cardOf({ role, release, paired, tests }: ComparisonSummary): Html {
  const title = `Against the ${role} release ${release}`;
  const rows = tests
    .filter(({ worse, better }) => worse + better > 0)
    .sort((a, b) => a.p - b.p || b.worse_by - a.worse_by)
    .map((test) => [
      <bdi>{test.segment}</bdi>,
      `${count(test.paired)} ${test.metric === 'recall' ? 'malicious' : 'benign'}`,
      count(test.worse),
      count(test.better),
      `${signedPoints(-test.worse_by)} points`,
      test.significant ? <b>Yes, p = {test.p.toPrecision(2)}</b> : 'No',
      <bdi>{test.worse_case_ids.slice(0, 3).join(', ')}</bdi>,
    ]);
  const lead = `Both answered ${count(paired, 'case')}.${rows.length === 0 ? ' None went from right to wrong, or back.' : ''}`;
  return (
    <Card title={title} lead={lead}>
      {rows.length > 0 && (
        <FirstOf items={rows} shown={8} show={(some) => <Grid label={title} columns={COLUMNS} rows={some} />} />
      )}
    </Card>
  );
}
