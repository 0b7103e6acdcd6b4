// What an attempt's outcome says of the candidate.
import { isAnswered, type PastAttempt } from './history.ts';
import { type SuiteGate, sameInputs } from './suite.ts';

/** An attempt that was stopped before it had an answer or a report says nothing of the candidate. */
export function hasNews(attempt: PastAttempt): boolean {
  return isAnswered(attempt) || attempt.record?.outcome.report !== undefined;
}

/**
 * The attempts that did not pass, and that no later pass has made good. A pass makes good only under the same settings,
 * or under the gate's present ones: otherwise a sibling, or an easier suite in between, would hide a failure.
 */
export function outstanding(attempts: PastAttempt[], gate: SuiteGate): PastAttempt[] {
  const passes = attempts.filter(hasPassedOutright);
  const isMadeGood = ({ seq, inputs }: PastAttempt): boolean =>
    passes.some(
      (pass) =>
        pass.seq >= seq && (sameInputs(pass.inputs, inputs) || sameInputs(pass.inputs, gate.inputs, 'endpoints')),
    );
  return attempts.filter((attempt) => hasNews(attempt) && !isMadeGood(attempt));
}

/** With no waiver, and with nothing found by the verifier. A capture is accepted even with a critical failure. */
export function hasPassedOutright({ record, verdict }: PastAttempt): boolean {
  return record?.outcome.status === 'pass' && !record.outcome.failed_critical && verdict !== 'invalid';
}

/** Whether the candidate was found wanting, as opposed to not measured in full. */
export function hasFailed({ record, verdict }: PastAttempt): boolean {
  const { proven_bad, failed_critical, complete, report } = record?.outcome ?? {};
  return Boolean(
    proven_bad || failed_critical || (verdict === 'failed' && complete) || (verdict === 'invalid' && report),
  );
}
