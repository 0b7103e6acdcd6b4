import { rankSegments } from '../../gates/multilingual/findings.ts';
import type { CaseResult } from '../../gates/multilingual/results.ts';
import type { MultilingualSummary } from '../../gates/multilingual/summary.ts';
import { sumBy } from '../../lists.ts';
import { Facts } from '../parts/layout.tsx';
import type { FigureProps, GateView, Html } from '../view.ts';
import { count } from '../words.ts';
import { failedCases } from './cases.tsx';
import { Comparisons } from './comparisons.tsx';
import { SegmentHeatMap } from './heat-map.tsx';
import { SegmentIntervals } from './intervals.tsx';
import { ratesOf, roomOf } from './rates.ts';
import { measureOf } from './sentences.ts';
import { segmentTable } from './table.ts';

export const multilingualView: GateView<MultilingualSummary, CaseResult> = {
  advice: {
    new_candidate:
      'Read the failed cases of the worst segment and fix the classifier, or the labels if they are wrong.',
    more_cases: 'Add the cases that each finding asks for, and run it again.',
  },
  rooms: ({ summary }) =>
    rankSegments(summary).flatMap(({ key, segment }) =>
      ratesOf(segment).flatMap((check) => {
        const room = roomOf(check);
        return room === undefined ? [] : { subject: key, measure: measureOf(check), room };
      }),
    ),
  table: segmentTable,
  Figures,
  listing: failedCases,
};

function Figures({ report: { summary }, linkTo }: FigureProps<MultilingualSummary>): Html {
  const ranked = rankSegments(summary);
  const segmentsThatAre = (result: string): number => ranked.filter(({ worst }) => worst.result === result).length;
  const cases = sumBy(ranked, ({ segment }) => segment.n_total);
  const facts = {
    'Segments met': `${segmentsThatAre('met')} of ${ranked.length}`,
    'Proven bad': segmentsThatAre('proven_bad'),
    Undecided: segmentsThatAre('undecided'),
    Unmeasured: segmentsThatAre('unmeasured'),
    Cases: summary.partial ? `${count(summary.partial.asked)} of ${count(summary.partial.total)}` : count(cases),
  };
  return (
    <>
      <Facts large facts={facts} />
      <SegmentIntervals ranked={ranked} linkTo={linkTo} />
      <SegmentHeatMap ranked={ranked} linkTo={linkTo} />
      <Comparisons comparisons={summary.comparisons ?? []} />
    </>
  );
}
