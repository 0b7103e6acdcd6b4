import { resolve } from 'node:path';
import * as z from 'zod';
import { expandCorpus } from '../../corpus/expand/index.ts';
import { KINDS } from '../../corpus/expand/kinds.ts';
import type { SourceFile } from '../../corpus/formats/index.ts';
import { countBySegment, countsTable, isManifest, manifestBytes } from '../../corpus/manifest.ts';
import { sha256 } from '../../evidence/digest.ts';
import { groupBy } from '../../lists.ts';
import { demand, validate } from '../../problem.ts';
import { counted } from '../../text/words.ts';
import { writeOutput } from '../files.ts';
import { answer, formatTable, warn } from '../terminal.ts';
import type { ImportFlags } from './flags.ts';
import { importOptions, importOrRefuse, loadCorpus, readSources } from './load.ts';

interface WriteFlags extends ImportFlags {
  out: string;
  json?: boolean;
}

interface ExpandFlags extends WriteFlags {
  kinds?: string[];
  seed: string;
  sample?: number;
  mixWith?: string;
}

export async function importCommand(paths: string[], flags: WriteFlags): Promise<void> {
  const files = await readInputs(paths, flags.out);
  const { cases, bad, repeats } = await importOrRefuse(files, importOptions(flags), warn);
  const manifest = manifestBytes(cases);
  await writeOutput(flags.out, manifest);

  const segments = countBySegment(cases);
  answer(
    flags,
    { out: flags.out, sha256: sha256(manifest), cases: cases.length, segments, skipped: bad, repeats },
    `${formatTable(countsTable(segments))}\n\nWrote ${counted(cases.length, 'case')} to ${flags.out}.`,
  );
}

export async function expandCommand(paths: string[], flags: ExpandFlags): Promise<void> {
  const kinds = [...new Set(validate(z.array(z.enum(KINDS)), flags.kinds ?? KINDS, '--kinds'))];
  const files = await readInputs(paths, flags.out);
  const corpus = await loadCorpus(files, importOptions(flags), warn);
  const { cases, derived, skipped } = expandCorpus(corpus.cases, { ...flags, kinds });
  demand(derived.length > 0, `no case could be derived: ${kinds.join(', ')} would change too little of these prompts`);
  await writeOutput(flags.out, manifestBytes(cases));

  const segments = countBySegment(derived);
  const unsuited = [...groupBy(skipped, ({ kind }) => kind)].map(([kind, some]) => {
    return `${kind} does not suit ${some.map(({ segment }) => segment).join(', ')}.`;
  });
  const wrote = `Wrote ${cases.length - derived.length} native and ${counted(derived.length, 'derived case')} to ${flags.out}.`;
  answer(
    flags,
    { out: flags.out, cases: cases.length, derived: derived.length, segments, skipped },
    [formatTable(countsTable(segments)), '', ...unsuited, wrote].join('\n'),
  );
}

/** An import keeps only the columns that it knows, so writing over a spreadsheet would lose the rest. */
async function readInputs(paths: string[], out: string): Promise<SourceFile[]> {
  const files = await readSources(paths);
  const source = files.find(({ name }) => resolve(name) === resolve(out));
  demand(!source || isManifest(source), `--out would overwrite ${out}, which is being read`);
  return files;
}
