import type { AttemptSummary } from '../../schemas/decision.ts';
import type { History, PastAttempt, PastEvaluation } from '../releases/history.ts';
import { changedBetween } from '../releases/suite.ts';

/** Every attempt with this candidate's digest, under any release ID, and what was changed after one did not pass. */
export function summariseAttempts(history: History, { purpose, release: id }: PastEvaluation): AttemptSummary[] {
  const own = history.evaluations.flatMap((evaluation) => (evaluation.release === id ? evaluation.attempts : []));
  const attempts = purpose === 'release' ? history.attempts : own;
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
