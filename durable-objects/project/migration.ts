import { comparedWith, comparisonsOf } from '../../src/releases/comparisons.ts';
import type { StoredDecision } from '../../src/releases/decision.ts';
import { END } from '../../src/releases/selection.ts';
import { caveatsOf } from '../../src/releases/suite.ts';
import { RetryQueue } from '../stores/retry-queue.ts';
import type { Ledger } from './ledger.ts';

/** From format 1. */
export function migrate(ledger: Ledger): void {
  moveTables(ledger.sql);
  completeDecisions(ledger);
}

/** Each table was made when it was first needed, so it may be missing. */
function moveTables(sql: SqlStorage): void {
  const has = (table: string): boolean =>
    sql.exec('SELECT 1 FROM sqlite_master WHERE name = ?', table).toArray().length > 0;
  if (has('errands')) {
    sql.exec('DROP INDEX due_errands; ALTER TABLE errands RENAME TO queue; ALTER TABLE queue RENAME errand TO item');
  }
  if (!has('deliveries')) return;
  const submissions = new RetryQueue(sql, 'submission');
  const queued = 'SELECT number, queued FROM deliveries WHERE queued IS NOT NULL ORDER BY number';
  for (const row of sql.exec<{ number: number; queued: string }>(queued).toArray()) {
    submissions.add(`submission_${row.number}`, { ...JSON.parse(row.queued), number: row.number }, 0);
  }
  sql.exec(`
    DROP INDEX queued_deliveries; ALTER TABLE deliveries DROP queued;
    ALTER TABLE heeded RENAME TO delivery_keys; ALTER TABLE delivery_keys RENAME mark TO key`);
}

/** They listed neither their caveats nor the records that they were compared with. Only the project's unsigned copy changes. */
function completeDecisions(ledger: Ledger): void {
  const { log, evaluations } = ledger;
  for (let entry = log.latest('decision', END); entry; entry = log.latest('decision', entry.seq)) {
    const decision = entry.state === 'approved' ? evaluations.decision(entry.object) : undefined;
    if (decision) evaluations.keepDecision(completed(decision, ledger));
  }
}

function completed(decision: StoredDecision, ledger: Ledger): StoredDecision {
  const suite = ledger.suiteOf(decision.suite.object);
  // No revocation kept a record from being pinned then.
  const trust = { ...ledger.trust.body, revocations: [] };
  const compared = suite.gates.flatMap((each) => {
    const { settings } = each;
    const attempt = decision.attempts.findLast(
      ({ gate, release }) => gate === settings.name && release === decision.release,
    );
    const promotion = attempt && ledger.log.latest('promotion', attempt.attempt);
    const pinned = comparedWith(promotion ? [promotion] : [], each, trust);
    return attempt ? comparisonsOf(pinned, settings) : [];
  });
  const objects = [...new Set([...decision.evidence.objects, ...compared.map(({ record }) => record)])];
  return {
    ...decision,
    caveats: caveatsOf(suite.body.gates, decision.candidate),
    evidence: { ...decision.evidence, objects },
  };
}
