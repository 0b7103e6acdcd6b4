import { milliseconds } from '../../schemas/common.ts';
import { keepsBaselines } from '../../src/baselines/schedule.ts';
import { revocationOf } from '../../src/evidence/trust.ts';
import type { Expiry } from '../../src/notifications/notices.ts';
import { evidenceEnd } from '../../src/releases/decision.ts';
import { shellWord } from '../../src/text/shell.ts';
import { spaced } from '../../src/text/words.ts';
import { later } from '../../src/time.ts';
import type { GateAnswers } from './answers.ts';
import type { Ledger } from './ledger.ts';

const MOST_EXCEPTIONS = 500;

/** When each thing that the project relies on will end. */
export function expiriesOf(ledger: Ledger, answers: GateAnswers, now: number): Expiry[] {
  return [
    ...ofStatements(ledger),
    ...ofBaselines(ledger),
    ...ofExceptions(ledger),
    ...ofEvidence(ledger, answers, now),
  ];
}

function* ofStatements(ledger: Ledger): Iterable<Expiry> {
  const [trust, suite] = [ledger.trust.body, ledger.currentSuite().body];
  yield { what: 'trust', name: 'the trust file', not_after: trust.not_after, next: 'run lockgate renew trust' };
  yield { what: 'suite', name: 'the suite', not_after: suite.not_after, next: 'run lockgate renew suite' };
  for (const { name, not_after } of trust.tokens) {
    if (not_after) yield { what: 'token', name: `the token ${name}`, not_after, next: 'issue another' };
  }
}

function* ofBaselines(ledger: Ledger): Iterable<Expiry> {
  for (const settings of ledger.currentSuite().body.gates) {
    const [baseline] = ledger.log.baselinesOf(settings.name, 1);
    if (!baseline || !keepsBaselines(settings)) continue;
    yield {
      what: 'baseline',
      name: `baseline ${baseline.sequence} of ${settings.name}`,
      not_after: later(baseline.sampled_at, settings.baselines.max_age),
      next: 'lockgate baseline list says why it was not renewed',
    };
  }
}

function* ofExceptions({ log, trust }: Ledger): Iterable<Expiry> {
  for (const { exception, object, seq } of log.recent('exception', MOST_EXCEPTIONS)) {
    const { kind, gate, digest, not_after } = exception;
    // A fresh start that an attempt has taken up holds for good.
    const isUsed = (): boolean => log.about(digest).some((e) => e.type === 'attempt' && e.gate === gate && e.seq > seq);
    if (revocationOf(trust.body, 'object', object) || (kind === 'fresh_start' && isUsed())) continue;
    const name = `the ${spaced(kind)} for ${digest} at ${gate}`;
    yield { what: 'exception', name, not_after, next: 'the risk role can sign another with lockgate waive' };
  }
}

/** Of approved releases. Only a decision inside the freshness window can still approve. */
function* ofEvidence(ledger: Ledger, answers: GateAnswers, now: number): Iterable<Expiry> {
  const { log, evaluations } = ledger;
  const suite = ledger.currentSuite().body;
  const oldest = now - milliseconds(suite.freshness);
  for (let at = log.latest('decision'); at && Date.parse(at.at) > oldest; at = log.latest('decision', at.seq)) {
    if (at.state !== 'approved') continue;
    const { basis, decision, promotion } = answers.answer(evaluations.get(at.release), now);
    // What has shipped outlives its evidence.
    if (decision?.object !== at.object || basis !== 'evidence' || promotion?.until) continue;
    const next = `to ship it after that, run lockgate retry ${shellWord(at.release)} then`;
    yield {
      what: 'evidence',
      name: `the evidence for ${at.release}`,
      not_after: evidenceEnd(decision, suite),
      next,
    };
  }
}
