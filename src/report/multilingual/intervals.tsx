import type { RateCheck, SegmentCheck } from '../../gates/multilingual/checks.ts';
import { worstFirst } from '../../gates/multilingual/findings.ts';
import { percent } from '../../text/numbers.ts';
import { capitalised, spaced } from '../../text/words.ts';
import { type IntervalRow, Intervals } from '../charts/intervals.tsx';
import { Card } from '../parts/layout.tsx';
import type { Html } from '../view.ts';
import { count, rateWithInterval } from '../words.ts';
import { distanceOf, ratesOf, type SegmentProps } from './rates.ts';
import { measureOf, referenceOf } from './sentences.ts';

export function SegmentIntervals({ ranked, linkTo }: SegmentProps): Html {
  const rows = ranked.map(({ key, segment, worst }): IntervalRow => {
    const rate = ratesOf(segment)[0] as RateCheck;
    const [other] = segment.checks.filter(({ check, result }) => check !== 'rate' && result !== 'met').sort(worstFirst);
    const remarks = [remarkToSettle(rate), other && remarkOn(other), other && remarkToSettle(other)];
    return {
      ...drawingOf(rate),
      subject: (
        <a {...linkTo({ segment: key })}>
          <bdi>{key}</bdi>
        </a>
      ),
      grade: worst.result,
      remark: remarks.filter(Boolean).join('. '),
    };
  });
  const level = ranked.flatMap(({ segment }) => segment.exact_verdict_rate_wilson_95?.confidence ?? [])[0];
  const interval = level ? `${percent(level)} interval` : 'interval';
  return (
    <Card title="Segments, worst first" lead={`Each segment's worst rate. Its whole ${interval} must clear the limit.`}>
      <Intervals rows={rows} />
    </Card>
  );
}

function drawingOf(check: RateCheck): Omit<IntervalRow, 'subject' | 'grade'> {
  const { estimate, interval, bound, n } = check;
  const limit = `${bound === 'minimum' ? 'at least' : 'at most'} ${percent(check.limit)} · ${count(n, 'case')}`;
  const named = { measure: measureOf(check), limit, drawn: check.result };
  if (!interval || estimate === null) return { ...named, figure: 'Nothing to count' };
  const { lower, upper } = interval;
  return {
    ...named,
    figure: rateWithInterval(estimate, interval),
    rooms: [distanceOf(estimate, check), distanceOf(lower, check), distanceOf(upper, check)],
  };
}

/** A missed check that has no interval to draw. */
function remarkOn(check: SegmentCheck): string | undefined {
  switch (check.check) {
    case 'size':
      return `Has ${count(check.n)} of ${count(check.minimum)} ${check.category ?? spaced(check.population)} cases`;
    case 'none':
      return `${capitalised(measureOf(check))}: ${count(check.count)}`;
    case 'difference':
      return `${capitalised(measureOf(check))} is worse than in ${referenceOf(check)}`;
    default:
      return undefined;
  }
}

function remarkToSettle({ check, to_settle }: SegmentCheck): string | undefined {
  if (to_settle === undefined || check === 'size') return undefined;
  if (to_settle === null) return 'On the limit: no number of cases would settle it';
  const outcome = to_settle.result === 'met' ? 'meet it' : 'prove it bad';
  return `${count(to_settle.more_cases, 'more case')} like these would ${outcome}`;
}
