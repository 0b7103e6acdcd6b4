import * as z from 'zod';
import { Finding, type FindingRemedy, Report } from '../../schemas/report.ts';
import { derivedObjects, type EpisodesSummary, SCHEMA_VERSION } from './episodes/summary.ts';

/** Lockgate 0.1 stored sentences where there are now figures. */
const FirstReport = Report.extend({
  findings: z.array(Finding.partial({ remedy: true, figures: true }).extend({ message: z.string() })),
  notes: z.array(z.string()),
  derived: z.undefined().optional(),
});

/** The figures of a finding or note that was stored as a sentence. */
export interface StoredSentence {
  sentence: string;
}

const REMEDY_BY_CHECK = new Map<string, FindingRemedy>([
  ['baseline', 'capture_baseline'],
  ['anchor', 'approve_baseline'],
  ['unanswered', 'retry'],
  ['classifier_errors', 'retry'],
  ['stream_errors', 'retry'],
  ['runner_errors', 'retry'],
]);

/** Brings a report in the first format up to date, and leaves anything else as it is. */
export function upgradeReport(stored: unknown): unknown {
  const { data } = FirstReport.safeParse(stored);
  if (!data) return stored;
  const summary = data.summary as EpisodesSummary | null;
  const isEpisodes = summary?.schema_version === SCHEMA_VERSION;
  const findings = data.findings.map(({ message, ...finding }): Finding => {
    const lacking = isEpisodes && !finding.waivable ? 'push' : 'more_cases';
    const usual = { proven_bad: 'new_candidate', undecided: 'more_cases', unmeasured: lacking } as const;
    const remedy = REMEDY_BY_CHECK.get(finding.check) ?? usual[finding.certainty];
    return { ...finding, remedy, figures: { sentence: message } };
  });
  const notes = data.notes.map((sentence) => ({ code: 'sentence', figures: { sentence } }));
  return { ...data, findings, notes, derived: isEpisodes ? derivedObjects(summary) : [] } satisfies Report;
}
