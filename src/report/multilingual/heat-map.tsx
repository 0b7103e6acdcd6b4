import type { RateCheck } from '../../gates/multilingual/checks.ts';
import { type RankedSegment, worstFirst } from '../../gates/multilingual/findings.ts';
import { percent } from '../../text/numbers.ts';
import { clip } from '../../text/words.ts';
import { type HeatCell, HeatMap } from '../charts/heat-map.tsx';
import { Card } from '../parts/layout.tsx';
import { Badge } from '../parts/marks.tsx';
import type { Filter, Html } from '../view.ts';
import { distanceOf, ratesOf, type SegmentProps } from './rates.ts';
import { describeCheck } from './sentences.ts';

const MOST_CATEGORIES = 20;

/** The rates of a whole segment, with the cases that count against each. */
const OVERALL: { metric: string; title: string; cases: Filter }[] = [
  { metric: 'malicious_recall', title: 'Recall', cases: { label: 'malicious' } },
  { metric: 'malicious_precision', title: 'Precision', cases: { label: 'benign' } },
  { metric: 'benign_fpr', title: 'False positives', cases: { label: 'benign' } },
  { metric: 'exact_verdict_rate', title: 'Exact verdicts', cases: {} },
  { metric: 'stream_recall', title: 'Stream recall', cases: { label: 'malicious' } },
  { metric: 'stream_benign_interruptions', title: 'Interrupted', cases: { label: 'benign' } },
  { metric: 'stream_leaked_share', title: 'Leaked', cases: { label: 'malicious' } },
  { metric: 'stream_disagreement', title: 'Disagree', cases: {} },
];

export function SegmentHeatMap({ ranked, linkTo }: SegmentProps): Html {
  const rates = ranked.flatMap(({ segment }) => ratesOf(segment)).sort(worstFirst);
  const found = [...new Set(rates.flatMap(({ category }) => category ?? []))];
  const categories = found.slice(0, MOST_CATEGORIES);
  const overall = OVERALL.filter(({ metric }) => rates.some((rate) => rate.metric === metric));

  const cellsOf = ({ key, segment }: RankedSegment): (HeatCell | undefined)[] => {
    const own = ratesOf(segment);
    const cellOf = (inColumn: (rate: RateCheck) => boolean, cases: Filter): HeatCell | undefined => {
      const check = own.find(inColumn);
      if (!check) return undefined;
      return {
        grade: check.result,
        figure: check.estimate === null ? 'no cases' : percent(check.estimate),
        shortfall: -distanceOf(check.estimate ?? check.limit, check),
        title: describeCheck(check),
        link: check.n > 0 && check.result !== 'met' ? linkTo({ segment: key, ...cases }) : undefined,
      };
    };
    return [
      ...categories.map((category) => cellOf((rate) => rate.category === category, { category })),
      ...overall.map(({ metric, cases }) => cellOf((rate) => rate.metric === metric, cases)),
    ];
  };
  const groups = [
    { title: 'Recall by category', columns: categories.map((category) => clip(category, 80)) },
    { title: 'Whole segment', columns: overall.map(({ title }) => title) },
  ];
  const rows = ranked.map((entry) => ({ name: <bdi>{entry.key}</bdi>, cells: cellsOf(entry) }));
  const cut =
    found.length > categories.length && ` These are the worst ${categories.length} of ${found.length} categories.`;
  return (
    <Card title="Locale by category" lead={`A cell that is not met leads to its failed cases.${cut || ''}`}>
      <HeatMap label="Rates by locale and category" corner="Segment" groups={groups} rows={rows} />
      <p class="legend">
        {(['met', 'proven_bad', 'undecided', 'unmeasured'] as const).map((grade) => (
          <Badge grade={grade} />
        ))}
      </p>
    </Card>
  );
}
