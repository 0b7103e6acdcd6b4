import type * as z from 'zod';
import type { Digest } from '../../schemas/common.ts';
import type { GateProgress, ReleaseStatus } from '../../schemas/release.ts';
import { Report } from '../../schemas/report.ts';
import { RECORD } from '../evidence/formats.ts';
import type { Objects } from '../evidence/objects.ts';
import { peek, readEnvelope } from '../evidence/signed.ts';
import { demand, Problem, validate } from '../problem.ts';
import { toText } from '../text/utf8.ts';
import { upgradeReport } from './first-format.ts';

const PAGES_A_REQUEST = 100;

/** For reports and pages that Lockgate wrote itself, and names by digest. */
export async function readStored<Value>(objects: Pick<Objects, 'read'>, digest: Digest): Promise<Value> {
  const text = toText(await objects.read(digest), `object ${digest}`);
  try {
    return JSON.parse(text);
  } catch {
    throw new Problem('invalid', `object ${digest} is not JSON`);
  }
}

/** A stored report of any age, in today's format. Its summary is checked where a schema is given. */
export async function loadReport<Summary = unknown>(
  objects: Pick<Objects, 'read'>,
  digest: Digest,
  summary?: z.ZodType<Summary>,
): Promise<Report<Summary>> {
  const schema = summary ? Report.extend({ summary }) : Report;
  return validate(schema, upgradeReport(await readStored(objects, digest)), `the report ${digest}`) as Report<Summary>;
}

export function gateOf({ release, gates }: ReleaseStatus, name: string): GateProgress {
  const gate = gates.find((each) => each.name === name);
  demand(
    gate,
    `the release ${release} has no gate ${name}; it has ${gates.map((each) => each.name).join(', ')}`,
    'not_found',
  );
  return gate;
}

export function readReport(objects: Pick<Objects, 'read'>, { name, outcome, refusal }: GateProgress): Promise<Report> {
  const why = outcome?.reason ?? refusal?.reason ?? 'it is still running';
  demand(outcome?.report, `the gate ${name} has no report: ${why}`, 'not_found');
  return loadReport(objects, outcome.report);
}

/** The corpus that a run was measured on, if its gate has one. A later suite may name another. */
export async function corpusOf(objects: Pick<Objects, 'read'>, record?: Digest): Promise<Digest | undefined> {
  return record && peek(RECORD, await readEnvelope(objects, record)).files.corpus;
}

export interface ResultRow<Result = unknown> {
  page: number;
  position: number;
  result: Result;
}

/** The results of one page that match. */
export async function rowsOn<Result>(
  objects: Pick<Objects, 'read'>,
  pages: Digest[],
  page: number,
  matches: (result: Result) => boolean,
): Promise<ResultRow<Result>[]> {
  const results = await readStored<Result[]>(objects, pages[page] as Digest);
  return results.flatMap((result, position) => (matches(result) ? { page, position, result } : []));
}

/** Up to `limit` results from a cursor on. A cursor is a page and a position in it; none comes back at the end. */
export async function pageResults<Result>(
  objects: Pick<Objects, 'read'>,
  pages: Digest[],
  { cursor, limit }: { cursor: string; limit: number },
  matches: (result: Result) => boolean,
): Promise<{ rows: ResultRow<Result>[]; cursor?: string }> {
  const [first = 0, start = 0] = cursor.split('.').map(Number);
  const rows: ResultRow<Result>[] = [];
  for (let page = first; page < pages.length; page++) {
    if (page === first + PAGES_A_REQUEST) return { rows, cursor: `${page}.0` };
    for (const row of await rowsOn(objects, pages, page, matches)) {
      if (page === first && row.position < start) continue;
      if (rows.length === limit) return { rows, cursor: `${page}.${row.position}` };
      rows.push(row);
    }
  }
  return { rows };
}
