import { appendFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../problem.ts';
import { REPORT_FILES, reportFiles } from '../report/files.ts';
import type { ReportSubject } from '../report/subject.ts';
import { writeOutput } from './files.ts';
import { warn } from './terminal.ts';

/** Call this before anything can fail, so that an earlier yes is never left to be read as this run's. */
export async function clearReports(out?: string, otherFiles: string[] = []): Promise<void> {
  if (out) await Promise.all([...otherFiles, ...REPORT_FILES].map((name) => rm(join(out, name), { force: true })));
}

/** Writes report.html, summary.md and junit.xml, and adds the summary to the page of a GitHub Actions job. */
export async function writeReports(subject: ReportSubject, out?: string): Promise<void> {
  const files = await reportFiles(subject);
  if (out) for (const [name, text] of Object.entries(files)) await writeOutput(join(out, name), text);
  const page = process.env.GITHUB_STEP_SUMMARY;
  if (!page) return;
  // A container often inherits the variable without the file, which is no reason to lose the gate's exit code.
  await appendFile(page, `\n${files['summary.md']}`).catch((error) => {
    warn(`The summary was not added to GITHUB_STEP_SUMMARY: ${messageOf(error)}`);
  });
}
