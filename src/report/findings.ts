import type { Finding, Note, Report, WordedReport } from '../../schemas/report.ts';
import type { GateKind } from '../../schemas/suite.ts';
import type { StoredSentence } from '../gates/first-format.ts';
import { demand } from '../problem.ts';
import { episodesWording } from './episodes/sentences.ts';
import { goldenWording } from './golden/sentences.ts';
import { multilingualWording } from './multilingual/sentences.ts';
import { sentenceFor, type Wording } from './wording.ts';

const WORDINGS: Record<GateKind, Wording<unknown>> = {
  multilingual: multilingualWording,
  episodes: episodesWording,
  golden: goldenWording,
};

/** What is wrong with the finding's subject, which the sentence does not repeat. */
export function describeFinding(kind: string, finding: Finding): string {
  return storedSentence(finding) ?? wordingFor(kind).finding(finding);
}

export function describeNote(kind: string, note: Note): string {
  return storedSentence(note) ?? sentenceFor(wordingFor(kind).notes, note.code, note.figures);
}

export function wordReport(kind: string, report: Report): WordedReport {
  return {
    ...report,
    findings: report.findings.map((finding) => ({ ...finding, message: describeFinding(kind, finding) })),
    notes: report.notes.map((note) => describeNote(kind, note)),
    summary: wordingFor(kind).summary?.(report.summary) ?? report.summary,
  };
}

function storedSentence({ figures }: Finding | Note): string | undefined {
  return (figures as Partial<StoredSentence>).sentence;
}

function wordingFor(kind: string): Wording<unknown> {
  demand(Object.hasOwn(WORDINGS, kind), `this version of Lockgate has no ${kind} gate`, 'unavailable');
  return WORDINGS[kind as GateKind];
}
