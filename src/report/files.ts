import { reportHtml } from './html.tsx';
import { junitXml } from './junit.ts';
import { summaryMarkdown } from './markdown.ts';
import type { ReportSubject } from './subject.ts';

export const REPORT_FILES = ['report.html', 'summary.md', 'junit.xml'] as const;
type ReportFiles = Record<(typeof REPORT_FILES)[number], string>;

export async function reportFiles(subject: ReportSubject): Promise<ReportFiles> {
  return {
    'report.html': await reportHtml(subject),
    'summary.md': summaryMarkdown(subject),
    'junit.xml': junitXml(subject),
  };
}
