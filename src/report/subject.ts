import type { BaselineHistory } from '../../schemas/baseline.ts';
import type { Digest } from '../../schemas/common.ts';
import type { Exception } from '../../schemas/exception.ts';
import type { DecisionSummary, ReleaseStatus } from '../../schemas/release.ts';
import type { Finding, GateStatus, WordedFinding, WordedReport } from '../../schemas/report.ts';
import type { State } from '../../schemas/state.ts';
import { worstStatus } from '../gates/status.ts';
import { isWaivable } from '../releases/remedy.ts';
import { firstFew } from '../text/words.ts';
import { reasonsFor } from './objections.ts';
import type { Access } from './view.ts';
import { adviceOn } from './views.ts';

export interface ShownGate {
  name: string;
  kind: string;
  /** Absent when the run gave none, or the reader may not see it. */
  report?: WordedReport;
  corpus?: Digest;
  baselines?: BaselineHistory;
}

export type ReportedGate = ShownGate & { report: WordedReport };

/** What a report is about. With neither status nor decision it is a local check, which grants no approval. */
export interface ReportSubject extends Access {
  title: string;
  /** The release as it stands now. This outranks the decision, which may have expired or been revoked since. */
  status?: ReleaseStatus;
  decision?: DecisionSummary;
  gates: ShownGate[];
  /** The release's address in the web view. */
  link?: string;
}

export type ShownState = State | GateStatus | 'proven_bad';

export interface Conclusion {
  state: ShownState;
  /** What the state means, as a sentence. */
  meaning: string;
  /** When an approval ends. */
  until?: string;
  /** The reasons that no finding already gives. */
  reasons: string[];
  /** What a yes rests on beside its evidence. */
  takenOnTrust: string[];
  findings: (WordedFinding & { gate: ShownGate })[];
  /** For each gate that blocks, by its worst finding. */
  advice: { gate: ShownGate; text: string }[];
  next?: ReleaseStatus['next'];
}

const MEANINGS: Record<State, string> = {
  pending: 'There is no decision yet, so this release may not be promoted.',
  approved: 'This release may be promoted.',
  failed: 'This release may not be promoted: it failed a gate.',
  insufficient_data: 'This release may not be promoted: there is too little evidence.',
  invalid: 'This release may not be promoted: an input or the evidence is invalid.',
  error: 'This release may not be promoted: it could not be measured.',
  expired: 'This release may not be promoted: its approval has run out.',
  revoked: 'This release may not be promoted: something that it rests on is revoked.',
};

export const CERTAINTIES: Finding['certainty'][] = ['proven_bad', 'undecided', 'unmeasured'];

export function isReported(gate: ShownGate): gate is ReportedGate {
  return gate.report !== undefined;
}

export function isLocal({ status, decision }: ReportSubject): boolean {
  return !status && !decision;
}

export function isYes(state: ShownState): boolean {
  return state === 'approved' || state === 'pass';
}

/** A gate's state in the verifier's decision if there is one, and otherwise in the evaluator's report. */
export function stateOfGate({ name, report }: ShownGate, { status, decision }: ReportSubject): ShownState {
  const decided = decision?.gates.find((gate) => gate.name === name)?.state;
  const run = status?.gates.find((gate) => gate.name === name);
  const state = decided ?? (report && outcomeOf([report])) ?? run?.outcome?.status ?? run?.refusal?.state ?? 'pending';
  return state === 'approved' ? 'pass' : state;
}

/** The answer and its grounds, as every format states them first. */
export function conclude(subject: ReportSubject): Conclusion {
  const answer = subject.status ?? subject.decision;
  const state = answer?.state ?? outcomeOf(subject.gates.map(({ report }) => report));
  const findings = subject.gates
    .filter((gate) => !isYes(state) && !isYes(stateOfGate(gate, subject)))
    .flatMap((gate) => gate.report?.findings.map((finding) => ({ ...finding, gate })) ?? [])
    .filter((finding) => !isWaived(finding, finding.gate, subject))
    .sort((a, b) => CERTAINTIES.indexOf(a.certainty) - CERTAINTIES.indexOf(b.certainty));
  const explained = new Set(findings.map(({ gate }) => gate.name));
  const repeated = new Set(subject.decision && reasonsFromFindings(subject.decision, explained));
  const worstOfEach = [...explained].flatMap((name) => findings.find(({ gate }) => gate.name === name) ?? []);
  return {
    state,
    meaning: answer ? MEANINGS[answer.state] : meaningOfCheck(state, findings),
    until: state === 'approved' ? answer?.not_after : undefined,
    reasons: answer?.reasons.filter((reason) => !repeated.has(reason)) ?? [],
    takenOnTrust: state === 'approved' ? (answer?.taken_on_trust ?? []) : [],
    findings,
    advice: worstOfEach.map((finding) => ({ gate: finding.gate, text: adviceOn(finding.gate.kind, finding) })),
    next: subject.status?.next,
  };
}

/** The reasons that only repeat the findings of these gates. */
function reasonsFromFindings(decision: DecisionSummary, gates: Set<string>): string[] {
  const objections = decision.objections?.filter(({ code, gate = '' }) => code === 'findings' && gates.has(gate));
  if (objections) return reasonsFor(objections, decision);
  // Under the first rules, a gate whose report was accepted had no other reasons.
  return decision.gates
    .filter(({ name, report }) => report && gates.has(name))
    .flatMap(({ name, reasons }) => reasons.map((reason) => `${name}: ${reason}`));
}

/** The specification ranks too little data above a failure, which must not hide from a reader what is proven. */
function outcomeOf(reports: (WordedReport | undefined)[]): ShownState {
  const status = worstStatus(reports.map((report) => report?.status ?? 'insufficient_data'));
  const isProven = reports.some((report) => report?.findings.some(({ certainty }) => certainty === 'proven_bad'));
  return status === 'insufficient_data' && isProven ? 'proven_bad' : status;
}

function meaningOfCheck(state: ShownState, findings: Finding[]): string {
  if (state === 'pass') return 'Every check is met.';
  const proven = new Set(findings.filter(({ certainty }) => certainty === 'proven_bad').map(({ subject }) => subject));
  if (proven.size === 0) return 'Nothing is proven bad, but there is too little evidence to pass.';
  const fails = `The candidate does not meet its policy in ${firstFew([...proven])}.`;
  return state === 'fail' ? fails : `${fails} Some evidence is missing too, so the status is insufficient_data.`;
}

export function isWaived(finding: Finding, { name }: ShownGate, { decision }: ReportSubject): boolean {
  const covers = (exception: Exception): boolean =>
    exception.kind === 'waiver' && exception.gate === name && exception.segments.includes(finding.subject);
  return isWaivable(finding) && (decision?.exceptions ?? []).some(covers);
}

export function notesOf({ name, report }: ShownGate, { decision }: ReportSubject): string[] {
  return decision?.gates.find((gate) => gate.name === name)?.notes ?? report?.notes ?? [];
}

/** Why a yes in this report may not be an approval that holds now. */
export function caveatsOf(subject: ReportSubject): string[] {
  const { decision, status } = subject;
  return [
    isLocal(subject) && 'This is a local check. It grants no approval.',
    decision?.drill && 'This is a drill. It approves nothing.',
    decision?.local && 'A deployed verifier refuses what was measured in local mode.',
    decision && !status && 'This is the decision as it was signed. `lockgate verify` checks that it still holds.',
  ].filter((caveat) => typeof caveat === 'string');
}
