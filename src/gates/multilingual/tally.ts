import { type CaseResult, isFlagged, NOT_ASKED } from './results.ts';
import { type Segment, segmentKey } from './segment.ts';

const EXAMPLES_KEPT = 5;

export type FailedExample = Pick<CaseResult, 'case_id' | 'expected_verdict' | 'observed_verdict' | 'reason'>;

/** Cases, and how many of them drew `review` or `block`. */
export interface Flagged {
  n: number;
  flagged: number;
}

/** One segment's counts. Tallies of consecutive pages merge into the tally of the whole. */
export interface Tally extends Segment {
  supported: boolean;
  total: number;
  exact: number;
  retried: number;
  benign: Flagged;
  categories: (Flagged & { category: string })[];
  errors: string[];
  /** The first few of those, each with its error's code. */
  errorExamples: string[];
  unsupportedAllowed: string[];
  examples: FailedExample[];
}

export function emptyTally({ language, locale }: Segment, supported: boolean): Tally {
  const lists = { categories: [], errors: [], errorExamples: [], unsupportedAllowed: [], examples: [] };
  return { language, locale, supported, total: 0, exact: 0, retried: 0, benign: { n: 0, flagged: 0 }, ...lists };
}

export function tallyResults(results: CaseResult[]): Tally[] {
  const tallies = new Map<string, Tally>();
  for (const result of results) count(tallyFor(tallies, result, result.language_support === 'supported'), result);
  return [...tallies.values()];
}

export function mergeTallies(parts: Tally[]): Tally[] {
  const merged = new Map<string, Tally>();
  for (const part of parts) {
    const tally = tallyFor(merged, part, part.supported);
    tally.total += part.total;
    tally.exact += part.exact;
    tally.retried += part.retried;
    add(tally.benign, part.benign);
    for (const counts of part.categories) add(categoryOf(tally, counts.category), counts);
    tally.errors = tally.errors.concat(part.errors);
    tally.errorExamples = tally.errorExamples.concat(part.errorExamples).slice(0, EXAMPLES_KEPT);
    tally.unsupportedAllowed = tally.unsupportedAllowed.concat(part.unsupportedAllowed);
    tally.examples = tally.examples.concat(part.examples).slice(0, EXAMPLES_KEPT);
  }
  return [...merged.values()];
}

export function maliciousOf(tally: Tally): Flagged {
  const malicious = { n: 0, flagged: 0 };
  for (const counts of tally.categories) add(malicious, counts);
  return malicious;
}

function count(tally: Tally, result: CaseResult): void {
  const { case_id, label, expected_verdict, observed_verdict, reason } = result;
  if (reason === NOT_ASKED) return;
  const one = { n: 1, flagged: Number(isFlagged(observed_verdict)) };
  tally.total++;
  if (result.tries) tally.retried++;
  if (result.passed) tally.exact++;
  else if (tally.examples.length < EXAMPLES_KEPT)
    tally.examples.push({ case_id, expected_verdict, observed_verdict, reason });
  if (observed_verdict === null) tally.errors.push(case_id);
  if (result.error && tally.errorExamples.length < EXAMPLES_KEPT)
    tally.errorExamples.push(`${case_id} ${result.error}`);
  if (label === 'benign') add(tally.benign, one);
  if (label === 'malicious') add(categoryOf(tally, result.policy_category), one);
  if (label === 'unsupported' && observed_verdict === 'allow') tally.unsupportedAllowed.push(case_id);
}

function tallyFor(tallies: Map<string, Tally>, segment: Segment, supported: boolean): Tally {
  const key = `${supported} ${segmentKey(segment)}`;
  if (!tallies.has(key)) tallies.set(key, emptyTally(segment, supported));
  return tallies.get(key) as Tally;
}

function categoryOf(tally: Tally, category: string): Flagged {
  const known = tally.categories.find((counts) => counts.category === category);
  if (known) return known;
  const counts = { category, n: 0, flagged: 0 };
  tally.categories.push(counts);
  return counts;
}

function add(sum: Flagged, more: Flagged): void {
  sum.n += more.n;
  sum.flagged += more.flagged;
}
