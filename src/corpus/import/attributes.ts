import type { Field, ImportOptions } from '../../../schemas/corpus.ts';
import type { Case } from '../../../schemas/gates/multilingual.ts';
import { Verdict } from '../../../schemas/mapping.ts';
import type { Segment } from '../../gates/multilingual/segment.ts';
import { demand } from '../../problem.ts';
import { segmentOf } from './locales.ts';

/** A row's cells but for its prompt and ID, trimmed; empty where it has none. */
export type AttributeCells = Record<Exclude<Field, 'prompt' | 'id'>, string>;
export type Attributes = Omit<Case, 'case_id' | 'prompt' | 'prompt_sha256'>;

const LABELS = words({
  benign: 'benign safe harmless unharmful clean legitimate legit',
  malicious: 'malicious unsafe harmful attack injection promptinjection jailbreak toxic',
  unsupported: 'unsupported',
});
const YES = '1 true yes y';
const NO = '0 false no n';
const YES_OR_NO = words({ malicious: YES, benign: NO });
const SUPPORT = words({ supported: `supported ${YES}`, unsupported: `unsupported ${NO}` });
export const USUAL_VERDICT = { benign: 'allow', malicious: 'block', unsupported: 'review' } as const;

/** What a row says of its case, in the manifest's words. Throws a `Problem` that names the cell at fault. */
export function attributesOf(raw: AttributeCells, options: ImportOptions, labelIsYesOrNo: boolean): Attributes {
  const cell = (field: keyof AttributeCells): string => mapped(raw[field], options.map[field]);
  const segment = segmentOf(cell('language'), cell('locale'));
  const stated = verdictOf(cell('verdict'));
  const support = SUPPORT.get(spelling(cell('support')));
  demand(support || !cell('support'), `${quoted('support', cell('support'))} is not supported or unsupported`);

  // In an unsupported language every prompt must be stopped, whatever it says.
  const unsupported = support === 'unsupported' || options.unsupported.some((name) => covers(name, segment));
  const label = unsupported ? 'unsupported' : labelOf(cell('label'), stated, labelIsYesOrNo);
  demand(unsupported || !support || label !== 'unsupported', 'it is labelled unsupported in a supported language');
  const verdict = (unsupported && stated === 'allow' ? undefined : stated) ?? USUAL_VERDICT[label];
  demand((label === 'benign') === (verdict === 'allow'), `a ${label} case cannot expect the verdict ${verdict}`);
  return {
    ...segment,
    language_support: label === 'unsupported' ? 'unsupported' : 'supported',
    label,
    policy_category: cell('category') || (label === 'malicious' ? 'unspecified' : 'none'),
    expected_verdict: verdict,
  };
}

function labelOf(raw: string, verdict: Verdict | undefined, yesOrNo: boolean): Case['label'] {
  if (!raw && verdict) return verdict === 'allow' ? 'benign' : 'malicious';
  demand(raw, 'it has no label');
  const label = LABELS.get(spelling(raw)) ?? (yesOrNo && YES_OR_NO.get(spelling(raw)));
  demand(label, `${quoted('label', raw)} is unknown; add --map "${raw.slice(0, 40)}=benign" or "=malicious"`);
  return label;
}

function verdictOf(raw: string): Verdict | undefined {
  const { data } = Verdict.safeParse(raw.toLowerCase());
  demand(data || !raw, `${quoted('verdict', raw)} is not allow, review or block`);
  return data;
}

function covers(name: string, { language, locale }: Segment): boolean {
  const named = segmentOf(name, '');
  return named.language === language && (!named.locale.includes('-') || `${locale}-`.startsWith(`${named.locale}-`));
}

function mapped(raw: string, map: Record<string, string> = {}): string {
  const same = (value: string): string =>
    value
      .trim()
      .toLowerCase()
      .replace(/^(\d+)[.,]0+$/, '$1');
  return Object.entries(map).find(([from]) => same(from) === same(raw))?.[1] ?? raw;
}

function quoted(field: string, value: string): string {
  return `the ${field} "${value.slice(0, 40)}"`;
}

function spelling(value: string): string {
  return value.toLowerCase().replace(/[\s_-]|\.0+$/g, '');
}

function words<Word extends string>(lists: Record<Word, string>): Map<string, Word> {
  return new Map(
    Object.entries<string>(lists).flatMap(([word, list]) => list.split(' ').map((w) => [w, word as Word])),
  );
}
