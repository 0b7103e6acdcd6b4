import { Field, ImportOptions } from '../../../schemas/corpus.ts';
import type { Case } from '../../../schemas/gates/multilingual.ts';
import type { SourceFile } from '../../corpus/formats/index.ts';
import { describePlace, type Imported, importCases, type RowFault } from '../../corpus/import/index.ts';
import { isManifest, manifestBytes, parseManifest } from '../../corpus/manifest.ts';
import { fingerprint } from '../../evidence/digest.ts';
import { groupBy } from '../../lists.ts';
import { demand, validate } from '../../problem.ts';
import { counted, firstFew, plural } from '../../text/words.ts';
import { readInput } from '../files.ts';
import { pairs } from '../flags.ts';
import { warn } from '../terminal.ts';
import type { ImportFlags } from './flags.ts';

interface LoadedCorpus {
  cases: Case[];
  /** Whether the manifest was made here, from other files. */
  imported: boolean;
  /** The bytes that a policy names. */
  manifest(): Uint8Array;
  /** What to look for in the files that were given: a case's row, or in a manifest its ID. */
  locate(caseId: string): string;
}

export async function readSources(paths: string[]): Promise<SourceFile[]> {
  const files: SourceFile[] = [];
  for (const name of paths) files.push({ name, bytes: await readInput(name) });
  return files;
}

/** A case manifest as it is, byte for byte; any other files, or a manifest with options, through `import`. */
export async function loadCorpus(
  files: SourceFile[],
  options: ImportOptions,
  warn: (text: string) => void,
): Promise<LoadedCorpus> {
  const [file] = files;
  const hasNoOptions = fingerprint(options) === fingerprint(ImportOptions.parse({}));
  if (file && files.length === 1 && hasNoOptions && isManifest(file))
    return { cases: parseManifest(file), imported: false, manifest: () => file.bytes, locate: (id) => id };
  const { cases, places } = await importOrRefuse(files, options, warn);
  const locate = (id: string): string => {
    const place = places.get(id);
    return place ? describePlace(place) : id;
  };
  return { cases, imported: true, manifest: () => manifestBytes(cases), locate };
}

/** Imports the files, or refuses them with every row at fault. */
export async function importOrRefuse(
  files: SourceFile[],
  options: ImportOptions,
  warn: (text: string) => void,
): Promise<Imported> {
  const imported = await importCases(files, options);
  const { cases, bad, conflicts, repeats } = imported;
  const refused = options.skip_bad_rows ? conflicts : [...bad, ...conflicts];
  const hint = refused.length > conflicts.length ? ' (--skip-bad-rows goes on without unreadable ones)' : '';
  demand(refused.length === 0, `${counted(refused.length, 'row')} cannot be imported${hint}:\n${listFaults(refused)}`);
  if (bad.length > 0) warn(`Skipped ${counted(bad.length, 'bad row')}:\n${listFaults(bad)}`);
  if (repeats.length > 0) {
    const examples = repeats.map(({ row, of }) => `${row} repeats ${of}`);
    warn(`Dropped ${counted(repeats.length, 'repeated prompt')}:\n  ${firstFew(examples, '\n  ', 3)}`);
  }
  demand(cases.length > 0, 'no row could be imported');
  return imported;
}

/** Each fault once, with all its rows: a thousand rows with one unknown label are one thing to fix. */
function listFaults(faults: RowFault[]): string {
  const groups = groupBy(faults, ({ file, fault }) => `${file}\0${fault}`);
  return [...groups.values()].map((rows) => `  ${rows[0]?.file}, ${placesOf(rows)}: ${rows[0]?.fault}`).join('\n');
}

/** "line 4", or "lines 4, 7-9". */
function placesOf(rows: RowFault[]): string {
  const numbers = rows.map(({ where }) => where.number);
  const spans = numbers.map((n, at) => {
    if (numbers[at - 1] !== n - 1) return `${at > 0 ? ', ' : ''}${n}`;
    return numbers[at + 1] === n + 1 ? '' : `-${n}`;
  });
  const unit = rows[0]?.where.unit ?? '';
  return `${plural(unit, rows.length)} ${spans.join('')}`;
}

export function importOptions(flags: ImportFlags): ImportOptions {
  const map: Record<string, Record<string, string>> = {};
  for (const [from, to] of pairs(flags.map, '--map', /^(.*)=(.*)$/s)) {
    const field = Field.options.find((name) => from.startsWith(`${name}:`));
    const name = field ?? 'label';
    map[name] = { ...map[name], [field ? from.slice(field.length + 1) : from]: to };
  }
  const options = {
    columns: Object.fromEntries(pairs(flags.column, '--column')),
    set: Object.fromEntries(pairs(flags.set, '--set')),
    map,
    from_name: flags.fromName,
    unsupported: flags.unsupported,
    header: flags.header,
    quotes: flags.quotes,
    skip_bad_rows: flags.skipBadRows,
  };
  return validate(ImportOptions, options, 'the flags');
}

export async function loadFromFlags(paths: string[], flags: ImportFlags): Promise<LoadedCorpus> {
  return loadCorpus(await readSources(paths), importOptions(flags), warn);
}
