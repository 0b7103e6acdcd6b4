// The gate's answer and the verifier's decision, in words.
import type { DecisionSummary, GateAnswer, ReleaseStatus } from '../../schemas/release.ts';
import type { Answer } from '../releases/answer.ts';
import { objectionsIn, type StoredDecision } from '../releases/decision.ts';
import type { EvaluationProgress } from '../releases/evaluation.ts';
import { describeNote } from './findings.ts';
import { describeCaveat, describeObjection, reasonsFor } from './objections.ts';
import { nextStep } from './remedies.ts';

export function gateAnswerOf(project: string, progress: EvaluationProgress, answer: Answer): GateAnswer {
  const { state, basis, not_after, decision, promotion } = answer;
  const obstacles = state === 'pending' ? progress.gates.flatMap(({ obstacle }) => obstacle ?? []) : [];
  const objections = [...answer.objections, ...obstacles];
  // Waiting is no way out of what somebody has to do.
  const next = obstacles.find(({ remedy }) => remedy) ?? answer.next;
  const stalled = state === 'pending' && progress.stalled ? [`it cannot yet: ${progress.stalled}`] : [];
  // What stands in the way of a retry is a reason too.
  const all = next && !objections.some((each) => isSame(each, next)) ? [...objections, next] : objections;
  return {
    project,
    release: progress.id,
    digest: progress.candidate.digest,
    state,
    reasons: basis === 'rollback' ? [describeShipped(promotion)] : [...reasonsFor(all, decision), ...stalled],
    basis,
    not_after,
    decision: decision?.object,
    exceptions: decision?.exceptions ?? [],
    taken_on_trust: state === 'approved' && decision ? takenOnTrust(decision) : [],
    next: next && nextStep(next, progress, answer.keyless),
  };
}

export function statusOf(project: string, progress: EvaluationProgress, answer: Answer): ReleaseStatus {
  const { candidate, stage, submitted_at, suite } = progress;
  const { promotion } = answer;
  return {
    ...gateAnswerOf(project, progress, answer),
    ...{ candidate, stage, submitted_at, suite },
    promoted_at: promotion?.at,
    in_production: promotion && !promotion.replacedAt,
    replaced_at: promotion?.replacedAt,
    rollback_until: promotion?.until,
    gates: progress.gates.map(({ obstacle, refusal, ...gate }) => {
      return {
        ...gate,
        waiting: obstacle && describeObjection(obstacle),
        refusal: refusal && { state: refusal.state, reason: describeObjection(refusal) },
      };
    }),
  };
}

export function summaryOf(decision: StoredDecision): DecisionSummary {
  const objections = objectionsIn(decision);
  const gates = decision.gates.map((gate) => {
    const own = objections.filter((objection) => objection.gate === gate.name);
    const notes = gate.notes.map((note) => (typeof note === 'string' ? note : describeNote(gate.kind, note)));
    return { ...gate, notes, reasons: gate.reasons ?? reasonsFor(own, decision, false) };
  });
  return { ...decision, reasons: reasonsFor(objections, decision), taken_on_trust: takenOnTrust(decision), gates };
}

function takenOnTrust({ caveats = [], local }: StoredDecision): string[] {
  return [...caveats.map(describeCaveat), ...(local ? ['it was measured in local mode, not by a deployment'] : [])];
}

function describeShipped({ at, replacedAt, until }: Partial<Answer['promotion']> = {}): string {
  if (!replacedAt) return `it has been in production since ${at}; its rollback window starts when it is replaced`;
  return `it was promoted at ${at} and replaced at ${replacedAt}, and its rollback window lasts until ${until}`;
}

function isSame(a: Answer['objections'][number], b: Answer['objections'][number]): boolean {
  return a.code === b.code && a.gate === b.gate && a.reason === b.reason;
}
