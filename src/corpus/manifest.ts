import type { Case } from '../../schemas/gates/multilingual.ts';
import { parseJson } from '../files/json.ts';
import { checkCases } from '../gates/multilingual/corpus.ts';
import { segmentKey } from '../gates/multilingual/segment.ts';
import { groupBy } from '../lists.ts';
import { byCodePoint } from '../text/order.ts';
import type { Table } from '../text/table.ts';
import type { SourceFile } from './formats/index.ts';

/** The specification's case manifest, a case a line so that a change reads well in a diff. */
export function manifestBytes(cases: Case[]): Uint8Array {
  const lines = cases.map((item, at) => Buffer.from(`${at === 0 ? '[' : ','}\n${JSON.stringify(item)}`));
  return Buffer.concat([...lines, Buffer.from('\n]\n')]);
}

/** Whether a file is meant as a case manifest. If so it is held to the specification, not read leniently. */
export function isManifest({ name, bytes }: SourceFile): boolean {
  const start = Buffer.from(bytes.subarray(0, 2 ** 21)).toString();
  const isTable = /\.(csv|tsv|ya?ml|parquet)$/i.test(name);
  return !isTable && /^\s*\[/.test(start) && /"prompt_sha256"\s*:/.test(start);
}

export function parseManifest({ name, bytes }: SourceFile): Case[] {
  return checkCases(parseJson(bytes, name) as unknown[]);
}

type SegmentCounts = { segment: string } & Record<Case['label'], number>;

export function countBySegment(cases: Case[]): SegmentCounts[] {
  return [...groupBy(cases, segmentKey)]
    .sort(([a], [b]) => byCodePoint(a, b))
    .map(([segment, members]) => {
      const counts = { segment, benign: 0, malicious: 0, unsupported: 0 };
      for (const { label } of members) counts[label]++;
      return counts;
    });
}

export function countsTable(counts: SegmentCounts[]): Table {
  return {
    columns: ['segment', 'benign', 'malicious', 'unsupported'],
    rows: counts.map((row) => Object.values(row).map(String)),
  };
}
