import type { Finding, Remedy, Report } from '../../schemas/report.ts';
import { gateFor } from '../gates/index.ts';

const ADVICE: Record<Exclude<Remedy, 'new_candidate' | 'more_cases'>, string> = {
  retry: 'Mend what kept the endpoint from answering, and ask again for what has no answer.',
  push: 'Supply the episodes or files that are missing, and run it again.',
  capture_baseline: 'Capture a baseline of what production runs now.',
  approve_baseline: 'Approve a baseline of these prompts as the anchor.',
  publish: "Correct the gate's files or settings, and run it again.",
};

export function adviceOn(kind: string, { remedy = 'retry' }: Finding): string {
  return { ...ADVICE, ...gateFor(kind).view.advice }[remedy];
}

/** What is wrong with the finding's subject, which the sentence does not repeat. */
export function describeFinding(_kind: string, finding: Finding): string {
  return finding.message;
}

export function describeNote(_kind: string, note: Report['notes'][number]): string {
  return note;
}
