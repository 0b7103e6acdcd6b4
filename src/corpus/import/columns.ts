import { Field, type ImportOptions } from '../../../schemas/corpus.ts';
import { demand } from '../../problem.ts';
import { firstFew } from '../../text/words.ts';

/** A label column whose name says that "true" and "1" mean malicious. Under `label` they could mean either. */
const YES_OR_NO = 'malicious harmful unsafe toxic injection jailbreak attack'.split(' ').flatMap((n) => [n, `is${n}`]);

/** Each field's names, spelled as `plain` does. A name in an earlier list wins; two from one list are ambiguous. */
const USUAL_NAMES: Record<Field, string[][]> = {
  prompt: [
    ['prompt'],
    'text input inputs userinput userprompt prompttext prompts'.split(' '),
    'query question message content instruction utterance sentence'.split(' '),
  ],
  id: [['caseid'], ['id'], ['testid', 'uid', 'uuid']],
  language: [['language'], ['lang', 'languagecode', 'langcode', 'speakinglanguage']],
  locale: [['locale'], ['localecode', 'languagetag']],
  label: [['label'], ['labels', 'class', 'groundtruth', 'goldlabel', 'promptlabel'], YES_OR_NO],
  category: [['policycategory'], ['category'], ['attacktype', 'attackcategory', 'harmcategory']],
  verdict: [['expectedverdict'], ['expectedaction']],
  support: [['languagesupport'], ['supported']],
};
const EVERY_NAME = new Set(Object.values(USUAL_NAMES).flat(2));

type Positions = Partial<Record<Field, number>>;

/** Where each field is among a file's columns. */
export function locateFields(columns: string[], options: ImportOptions, file: string): Positions {
  const positions: Positions = {};
  for (const field of Field.options) positions[field] = locateField(field, columns, options, file);
  demand(
    positions.prompt !== undefined,
    `${file} has no prompt column; ${describeColumns(columns)}. Pass --column prompt=NAME, or --no-header if there are no names`,
  );
  return positions;
}

export function locateField(field: Field, columns: string[], options: ImportOptions, file: string): number | undefined {
  const chosen = options.columns[field] ?? (field === 'prompt' && !options.header ? '1' : undefined);
  if (chosen === '') return undefined;
  const found = chosen ? named(columns, chosen) : usual(columns, field, Object.values(options.columns).map(plain));
  demand(!chosen || found.length > 0, `${file} has no column "${chosen}"; ${describeColumns(columns)}`);
  const candidates = found.map((at) => `"${columns[at]}"`).join(' or ');
  demand(found.length < 2, `${file}: the ${field} could be ${candidates}; choose with --column ${field}=NAME`);
  return found[0];
}

/** How much a row looks like a header. */
export function countKnownColumns(cells: string[], options: ImportOptions): number {
  const chosen = Object.values(options.columns).map(plain);
  return cells.map(plain).filter((name) => name && (EVERY_NAME.has(name) || chosen.includes(name))).length;
}

export function isYesOrNo(column: string): boolean {
  return YES_OR_NO.includes(plain(column));
}

function describeColumns(columns: string[]): string {
  const names = columns.map((name) => JSON.stringify(name.slice(0, 30)));
  return `its columns are ${firstFew(names, ', ', 20)}`;
}

function named(columns: string[], name: string): number[] {
  const exact = positionsWhere(columns, (column) => column === name);
  return exact.length > 0 ? exact : positionsWhere(columns, (column) => plain(column) === plain(name));
}

function usual(columns: string[], field: Field, taken: string[]): number[] {
  const lastPart = (column: string): string => plain(column.slice(column.lastIndexOf('.') + 1));
  for (const spell of [plain, lastPart]) {
    for (const names of USUAL_NAMES[field]) {
      const found = positionsWhere(
        columns,
        (column) => names.includes(spell(column)) && !taken.includes(plain(column)),
      );
      if (found.length > 0) return found;
    }
  }
  return [];
}

function positionsWhere(columns: string[], matches: (column: string) => boolean): number[] {
  return columns.flatMap((column, at) => (matches(column) ? [at] : []));
}

function plain(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}
