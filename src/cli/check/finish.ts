import { join } from 'node:path';
import type { Digest } from '../../../schemas/common.ts';
import type { WordedReport } from '../../../schemas/report.ts';
import { bytesObjects, eitherObjects, type Objects } from '../../evidence/objects.ts';
import { readStored } from '../../gates/reports.ts';
import { conclude, type ReportedGate, type ReportSubject } from '../../report/subject.ts';
import { viewFor } from '../../report/views.ts';
import { GRADES } from '../../report/words.ts';
import { firstFew } from '../../text/words.ts';
import { exitWith } from '../exit.ts';
import { writeJson, writeOutput } from '../files.ts';
import type { CheckFlags } from '../flags.ts';
import { clearReports, writeReports } from '../reports.ts';
import { answer, formatTable } from '../terminal.ts';

const JSON_FILES = ['summary.json', 'report.json', 'results.json'];
const MOST_FINDINGS = 10;

interface Checked {
  kind: string;
  report: WordedReport;
  /** Holds the report's pages of results. */
  objects: Objects;
  corpus?: Digest;
}

/** Call this before anything can fail, so that an earlier pass is never left to be read as this check's. */
export async function startCheck({ out }: CheckFlags): Promise<void> {
  await clearReports(out, JSON_FILES);
}

/** Writes a check's files, prints its result and sets the exit code. The summary is written last. */
export async function finishCheck(checked: Checked, flags: CheckFlags, summaryFile = 'summary.json'): Promise<void> {
  const { kind, report, corpus } = checked;
  const { out, withText } = flags;
  const objects = await withPagesFetched(checked);
  const gate = { name: kind, kind, report, corpus };
  const subject = { title: `Check of the ${kind} gate`, gates: [gate], objects, withText };
  await writeOutput(join(out, 'results.json'), resultsJson(gate, objects, withText));
  await writeReports(subject, out);
  await writeJson(join(out, summaryFile), report.summary);
  answer(flags, report, describeCheck(gate, subject, join(out, 'report.html')));
  exitWith(report.status);
}

/** Both results.json and report.html go through every page. */
async function withPagesFetched({ report, objects }: Checked): Promise<Objects> {
  const pages = new Map<Digest, Uint8Array>();
  for (const page of report.results) pages.set(page, await objects.read(page));
  return eitherObjects((digest) => (pages.has(digest) ? bytesObjects(pages) : objects));
}

function describeCheck({ kind, report }: ReportedGate, subject: ReportSubject, page: string): string {
  const { state, meaning, findings, advice } = conclude(subject);
  const lines = findings.map(({ certainty, subject, message }) => `${GRADES[certainty].label}: ${subject}: ${message}`);
  const parts = [
    `${GRADES[state].label}. ${meaning}`,
    firstFew(lines, '\n', MOST_FINDINGS),
    formatTable(viewFor(kind).table(report)),
    report.notes.join('\n'),
    advice[0]?.text,
    `${state === 'proven_bad' ? 'proven bad, and ' : ''}${report.status}: see ${page}. A check grants no approval.`,
  ];
  return parts.filter(Boolean).join('\n\n');
}

/** Pages are JSON arrays with no white space around them, so those with no text to withhold join without being parsed. */
async function* resultsJson(
  { kind, report }: ReportedGate,
  objects: Objects,
  withText?: boolean,
): AsyncIterable<string | Uint8Array> {
  const withhold = withText ? undefined : viewFor(kind).listing.withoutText;
  let separator = '';
  yield '[';
  for (const page of report.results) {
    const json = withhold
      ? JSON.stringify((await readStored<unknown[]>(objects, page)).map(withhold))
      : await objects.read(page);
    if (json.length === '[]'.length) continue;
    yield separator;
    yield json.slice(1, -1);
    separator = ',';
  }
  yield ']\n';
}
