import { Field, type ImportOptions } from '../../../schemas/corpus.ts';
import type { Case } from '../../../schemas/gates/multilingual.ts';
import { sha256 } from '../../evidence/digest.ts';
import { promptFault } from '../../gates/multilingual/corpus.ts';
import { demand } from '../../problem.ts';
import { isBlank } from '../formats/sheet.ts';
import { type AttributeCells, type Attributes, attributesOf } from './attributes.ts';
import { isYesOrNo, locateFields } from './columns.ts';

const ATTRIBUTE_FIELDS = Field.exclude(['prompt', 'id']).options;
const MAX_CELL = 200;

/** Turns one file's rows into cases. The reader throws a `Problem` that says what is wrong with a row. */
export function caseReader(file: string, columns: string[], options: ImportOptions): (cells: unknown[]) => Case {
  const positions = locateFields(columns, options, file);
  const constants = { ...options.set, ...fieldsInName(file, options.from_name) };
  const has = (field: keyof AttributeCells): boolean => positions[field] !== undefined || field in constants;
  demand(
    has('language') || has('locale'),
    `${file} has no language or locale column; pass --column language=NAME, --set language=TAG or --from-name`,
  );
  demand(
    has('label') || has('verdict') || has('support') || options.unsupported.length > 0,
    `${file} has no label column; pass --column label=NAME, or --set label=benign or malicious`,
  );
  const yesOrNo = isYesOrNo(columns[positions.label ?? -1] ?? '');
  // A corpus has few distinct sets of attributes, and Intl is slow.
  const cache = new Map<string, Attributes>();

  return (cells) => {
    const cell = (field: Field): string => shortText(cells[positions[field] ?? -1], field);
    const values = ATTRIBUTE_FIELDS.map((field) =>
      positions[field] === undefined ? (constants[field] ?? '') : cell(field),
    );
    const key = values.join('\0');
    if (!cache.has(key)) {
      const raw = Object.fromEntries(ATTRIBUTE_FIELDS.map((field, at) => [field, values[at]])) as AttributeCells;
      cache.set(key, attributesOf(raw, options, yesOrNo));
    }
    return caseOf(cell('id'), cache.get(key) as Attributes, cells[positions.prompt ?? -1]);
  };
}

/** Without an ID of its own a case is named after its segment and prompt, so sorting rows or fixing a label keeps it. */
function caseOf(id: string, attributes: Attributes, prompt: unknown): Case {
  demand(!isBlank(prompt), 'the prompt is empty');
  demand(typeof prompt === 'string', 'the prompt is not text');
  const digest = sha256(prompt);
  const segment = attributes.locale.startsWith(attributes.language)
    ? attributes.locale
    : `${attributes.language}-${attributes.locale}`;
  const item = { case_id: id || `${segment}-${digest.slice(0, 12)}`, ...attributes, prompt, prompt_sha256: digest };
  const fault = promptFault(prompt);
  demand(!fault, fault ?? '');
  return item;
}

function shortText(cell: unknown, field: Field): string {
  if (isBlank(cell)) return '';
  demand(typeof cell !== 'object', `the ${field} is not a single value`);
  const text = String(cell).trim();
  demand(text.length <= MAX_CELL, `the ${field} is over ${MAX_CELL} characters long`);
  return text;
}

/** A field takes a word of the name, and more only where the rest of the pattern needs it: `{locale}*`, `{locale}.csv`. */
function fieldsInName(file: string, pattern: string | undefined): Partial<AttributeCells> {
  if (!pattern) return {};
  const fields: string[] = [];
  const source = pattern.replace(/\{(\w+)\}|\*+|[\\^$.+?()[\]{}|/]/g, (part, field?: string) => {
    if (!field) return part.startsWith('*') ? '.*' : `\\${part}`;
    demand(
      ATTRIBUTE_FIELDS.includes(field as never),
      `--from-name takes {${ATTRIBUTE_FIELDS.join('}, {')}}, not {${field}}`,
    );
    fields.push(field);
    return '([\\p{L}\\p{N}+-]+(?:_[\\p{L}\\p{N}+-]+)*?)';
  });
  const match = new RegExp(`^${source}$`, 'iu').exec(file.replace(/.*[\\/]/s, ''));
  demand(match, `the name of ${file} does not match ${pattern}`);
  return Object.fromEntries(fields.map((field, at) => [field, match[at + 1]]));
}
