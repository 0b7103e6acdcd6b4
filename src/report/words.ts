import type { Finding } from '../../schemas/report.ts';
import type { Interval } from '../stats/wilson.ts';
import { percent } from '../text/numbers.ts';
import { plural } from '../text/words.ts';
import type { ShownState } from './subject.ts';

/** Each tone has a colour, and also a shape and a line style of its own. */
export type Tone = 'good' | 'bad' | 'unsure' | 'blank' | 'busy';
export type Grade = ShownState | Finding['certainty'] | 'met' | 'waived' | 'no_alarm' | 'not_significant';

export const GRADES: Record<Grade, { label: string; tone: Tone }> = {
  approved: { label: 'Approved', tone: 'good' },
  pass: { label: 'Passed', tone: 'good' },
  met: { label: 'Met', tone: 'good' },
  no_alarm: { label: 'No alarm', tone: 'good' },
  failed: { label: 'Failed', tone: 'bad' },
  fail: { label: 'Failed', tone: 'bad' },
  proven_bad: { label: 'Proven bad', tone: 'bad' },
  invalid: { label: 'Invalid', tone: 'bad' },
  revoked: { label: 'Revoked', tone: 'bad' },
  insufficient_data: { label: 'Insufficient data', tone: 'unsure' },
  undecided: { label: 'Undecided', tone: 'unsure' },
  waived: { label: 'Waived', tone: 'unsure' },
  unmeasured: { label: 'Unmeasured', tone: 'blank' },
  not_significant: { label: 'Not significant', tone: 'blank' },
  error: { label: 'Error', tone: 'blank' },
  expired: { label: 'Expired', tone: 'blank' },
  pending: { label: 'Pending', tone: 'busy' },
};

/** A number with thousands separators, and its noun if one is given. */
export function count(amount: number, noun?: string): string {
  const digits = amount.toLocaleString('en-US');
  return noun ? `${digits} ${plural(noun, amount)}` : digits;
}

export function percentRange({ lower, upper }: Interval): string {
  return `${percent(lower)} to ${percent(upper)}`;
}

export function rateWithInterval(rate: number | null, interval: Interval): string {
  return `${percent(rate)} (${percentRange(interval)})`;
}

/** A difference of rates, with its sign. */
export function signedPoints(difference: number): string {
  const points = Number((difference * 100).toFixed(1));
  return `${points > 0 ? '+' : ''}${points}`.replace('-', '−');
}

export function duration(ms: number): string {
  const seconds = Math.max(1, Math.round(ms / 1000));
  if (seconds < 90) return count(seconds, 'second');
  return seconds < 5400 ? count(Math.round(seconds / 60), 'minute') : count(Math.round(seconds / 3600), 'hour');
}

/** To five significant digits. */
export function brief(value: number): string {
  return String(Number(value.toPrecision(5)));
}
