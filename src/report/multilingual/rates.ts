import type { RateCheck } from '../../gates/multilingual/checks.ts';
import { type RankedSegment, worstFirst } from '../../gates/multilingual/findings.ts';
import type { SegmentSummary } from '../../gates/multilingual/segment-summary.ts';
import type { FigureProps } from '../view.ts';

export interface SegmentProps extends Pick<FigureProps<unknown>, 'linkTo'> {
  ranked: RankedSegment[];
}

/** A segment's rates, worst first. */
export function ratesOf({ checks }: SegmentSummary): RateCheck[] {
  return checks.filter((check) => check.check === 'rate').sort(worstFirst);
}

/** How far a value is on the right side of a check's limit. */
export function distanceOf(value: number, { bound, limit }: RateCheck): number {
  return bound === 'minimum' ? value - limit : limit - value;
}

/** The same for the worse end of the check's interval, which is what it is judged by. */
export function roomOf(check: RateCheck): number | undefined {
  const { interval } = check;
  return interval ? Math.min(distanceOf(interval.lower, check), distanceOf(interval.upper, check)) : undefined;
}
