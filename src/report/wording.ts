import type { Finding } from '../../schemas/report.ts';
import type { RetryNotes } from '../gates/retries.ts';
import { percent } from '../text/numbers.ts';
import { someOf, spaced } from '../text/words.ts';

/** A sentence for each code, made from its figures. */
export type Sentences<Codes> = { [Code in keyof Codes]: (figures: Codes[Code]) => string };

type AnySentences = Record<string, (figures: never) => string>;

/** How one kind of gate's facts are put into words. */
export interface Wording<Summary> {
  finding(finding: Finding): string;
  notes: AnySentences;
  /** For a specification whose report has sentences in it. */
  summary?(summary: Summary): unknown;
}

export const NO_COMPARISON = 'No promoted release has a result at this gate to compare with.';

export function describeRetries({ most, count }: RetryNotes['retried']): string {
  const shares = most.map(({ segment, share }) => `${percent(share)} in ${segment}`);
  return `Some calls needed another try: ${someOf(shares, count)}.`;
}

/** A code that a later version has added is shown as it is. */
export function sentenceFor(sentences: AnySentences, code: string, figures: object): string {
  return (Object.hasOwn(sentences, code) && sentences[code]?.(figures as never)) || spaced(code);
}
