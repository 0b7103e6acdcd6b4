import type { AttemptSummary } from '../../schemas/decision.ts';
import type { PastAttempt } from '../releases/history.ts';
import { changedBetween } from '../releases/suite.ts';

/** Each attempt, with what was changed after an earlier one did not pass. */
export function summariseAttempts(attempts: PastAttempt[]): AttemptSummary[] {
  return attempts.map((attempt, position) => {
    const { seq, release, gate, at, record } = attempt;
    const failure = failureBefore(attempt, attempts.slice(0, position));
    const changed = failure && changedBetween(termsOf(failure), termsOf(attempt));
    const ended = { status: record?.outcome.status, record: record?.object };
    return { attempt: seq, release, gate, started_at: at, ...ended, changed_since_failure: changed };
  });
}

/** A gate's first attempt may be a renamed gate's next, so it looks at the other gates of its kind too. */
function failureBefore({ gate, kind }: PastAttempt, earlier: PastAttempt[]): PastAttempt | undefined {
  const own = earlier.filter((attempt) => attempt.gate === gate);
  const related = own.length > 0 ? own : earlier.filter((attempt) => attempt.kind === kind);
  return related.findLast(({ record }) => record?.outcome.status !== 'pass');
}

function termsOf({ inputs, target, gate, freshness }: PastAttempt): Record<string, string> {
  return { ...inputs, target, gate, freshness };
}
