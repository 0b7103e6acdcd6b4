import type { Receipt } from '../../schemas/decision.ts';
import type { Exception } from '../../schemas/exception.ts';
import type { Finding } from '../../schemas/report.ts';
import { EXCEPTION } from '../evidence/formats.ts';
import { open, readEnvelope } from '../evidence/signed.ts';
import { distrustOf, revocationOf } from '../evidence/trust.ts';
import { isSameGate } from '../releases/lineage.ts';
import { isWaivable } from '../releases/remedy.ts';
import { placeOf, type SuiteGate } from '../releases/suite.ts';
import { hasPassed } from '../time.ts';
import { type LoadedInput, type Replayer, receiptOf } from './input.ts';

/** Sets aside the findings that a signed, unexpired waiver covers. The newest waiver for a segment is the one used. */
export async function waive(
  findings: Finding[],
  { history, trust }: LoadedInput,
  gate: SuiteGate,
  { objects, now }: Replayer,
): Promise<{ remaining: Finding[]; waivers: Exception[]; receipts: Receipt[] }> {
  const result = { remaining: findings, waivers: [] as Exception[], receipts: [] as Receipt[] };
  const covers = (waiver: Exception, finding: Finding): boolean =>
    waiver.kind === 'waiver' &&
    waiver.gate === gate.settings.name &&
    waiver.digest === history.digest &&
    !hasPassed(waiver.not_after, now) &&
    waiver.segments.includes(finding.subject) &&
    isWaivable(finding);

  for (const { exception, object, key, gates } of history.exceptions.toReversed()) {
    if (!isSameGate(placeOf(gate), { gate: exception.gate, gates })) continue;
    const withdrawn = distrustOf(trust, 'risk', key) ?? revocationOf(trust, 'object', object);
    if (withdrawn || !result.remaining.some((finding) => covers(exception, finding))) continue;
    const signed = open(EXCEPTION, await readEnvelope(objects, object), trust);
    result.remaining = result.remaining.filter((finding) => !covers(signed.body, finding));
    result.waivers.push(signed.body);
    result.receipts.push(receiptOf(EXCEPTION, signed));
  }
  return result;
}
