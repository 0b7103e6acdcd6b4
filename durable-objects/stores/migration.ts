import { comparedWith, comparisonsOf } from '../../src/releases/comparisons.ts';
import type { StoredDecision } from '../../src/releases/decision.ts';
import { END } from '../../src/releases/selection.ts';
import { caveatsOf } from '../../src/releases/suite.ts';
import type { Ledger } from './ledger.ts';

/**
 * From format 1, whose decisions list neither their caveats nor the records that they were compared with. Only the
 * project's unsigned copy of each approval changes.
 */
export function migrate(ledger: Ledger): void {
  const { log, releases } = ledger;
  for (let entry = log.latest('decision', END); entry; entry = log.latest('decision', entry.seq)) {
    const decision = entry.state === 'approved' ? releases.decision(entry.object) : undefined;
    if (decision) releases.keepDecision(completed(decision, ledger));
  }
}

function completed(decision: StoredDecision, ledger: Ledger): StoredDecision {
  const suite = ledger.suiteOf(decision.suite.object).body;
  // No revocation kept a record from being pinned then.
  const trust = { ...ledger.trust.body, revocations: [] };
  const compared = suite.gates.flatMap((settings) => {
    const attempt = decision.attempts.findLast(
      ({ gate, release }) => gate === settings.name && release === decision.release,
    );
    const promotion = attempt && ledger.log.latest('promotion', attempt.attempt);
    return attempt ? comparisonsOf(comparedWith(promotion ? [promotion] : [], settings, suite, trust), settings) : [];
  });
  const objects = [...new Set([...decision.evidence.objects, ...compared.map(({ record }) => record)])];
  return {
    ...decision,
    caveats: caveatsOf(suite.gates, decision.candidate),
    evidence: { ...decision.evidence, objects },
  };
}
