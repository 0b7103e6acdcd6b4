import { Problem } from '../../src/problem.ts';
import { withEarlierGates } from '../../src/releases/comparisons.ts';
import type { StoredEvaluation } from '../../src/releases/evaluation.ts';
import { readHistory } from '../../src/releases/selection.ts';
import { gateAnswerOf } from '../../src/report/answer.ts';
import type { Services } from './services.ts';

/** Records that a release has shipped. One that the gate would refuse is refused here too, and leaves an alert. */
export function promote({ ledger, answers }: Services, id: string, digest: string, now: number): StoredEvaluation {
  const { log, evaluations } = ledger;
  const release = evaluations.get(id);
  const answer = answers.answer(release, now, digest);
  const { state, decision, promotion } = answer;
  if (state !== 'approved' || !decision) {
    const [reason] = gateAnswerOf(ledger.project, release, answer).reasons;
    const message = `${id} was reported as shipped with the digest ${digest}, but is ${state}: ${reason}`;
    ledger.alertOnce(id, message, now);
    throw new Problem('conflict', message);
  }
  if (promotion?.replacedAt || log.latest('promotion')?.decision !== decision.object) {
    const passed = ledger.suiteOf(decision.suite.object).gates.flatMap(({ settings, ofKind }) => {
      const { name, kind } = settings;
      const { record } = decision.gates.find((gate) => gate.name === name) ?? {};
      return record ? [{ name, kind, record, traits: ofKind.find((gate) => gate.name === name) }] : [];
    });
    const gates = withEarlierGates(passed, readHistory(log, digest), ledger.trust.body);
    log.append({ type: 'promotion', digest, release: id, decision: decision.object, gates }, now);
    evaluations.markPromoted(id);
  }
  return release;
}
