import type { GateOptions } from '../../../schemas/gates/multilingual.ts';
import type { Coded } from '../../../schemas/report.ts';
import { sumBy } from '../../lists.ts';
import { type RetryNotes, retryNotes } from '../retries.ts';
import { isUnversioned } from './classifier.ts';
import type { ComparisonSummary } from './comparison.ts';
import type { MultilingualSummary } from './summary.ts';
import type { UntestedKind } from './untested.ts';

export interface MultilingualNotes extends RetryNotes {
  partial: { asked: number; total: number };
  unversioned: object;
  /** `reason` is the suite's own. */
  untested: { kind: UntestedKind; reason?: string };
  no_comparison: object;
  comparison: Omit<ComparisonSummary, 'tests'> & { worse: number; better: number };
}

type MultilingualNote = Coded<'code', MultilingualNotes>;

export function notesOn(summary: MultilingualSummary, settings: GateOptions): MultilingualNote[] {
  const { partial, untested, comparisons = [] } = summary;
  const notes: MultilingualNote[] = [];
  if (partial) notes.push({ code: 'partial', figures: partial });
  if (isUnversioned(settings)) notes.push({ code: 'unversioned', figures: {} });
  for (const kind of untested) notes.push({ code: 'untested', figures: { kind, reason: settings.untested[kind] } });
  if (comparisons.length === 0) notes.push({ code: 'no_comparison', figures: {} });
  for (const { tests, ...compared } of comparisons) {
    const flips = { worse: sumBy(tests, ({ worse }) => worse), better: sumBy(tests, ({ better }) => better) };
    notes.push({ code: 'comparison', figures: { ...compared, ...flips } });
  }
  return [...notes, ...retryNotes(summary.retried)];
}
