import type { Finding, Report } from '../../schemas/report.ts';

/** What is wrong with the finding's subject, which the sentence does not repeat. */
export function describeFinding(_kind: string, finding: Finding): string {
  return finding.message;
}

export function describeNote(_kind: string, note: Report['notes'][number]): string {
  return note;
}
