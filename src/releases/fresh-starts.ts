import type { EntryOf } from '../../schemas/log.ts';
import { distrustOf, revocationOf } from '../evidence/trust.ts';
import { hasPassed } from '../time.ts';
import type { Situation } from './evidence.ts';
import type { PastAttempt } from './history.ts';
import { type GateInSuite, isSameGate, isUnchanged, mayBeHeir } from './lineage.ts';
import { placeOf } from './suite.ts';

/** A push or an attempt, as one of a gate's that held some evidence. */
type Holder = GateInSuite & { seq: number };

/** Those that are in force at a gate. `attempts` are the gate's own. */
export function freshStartsAt(situation: Situation, attempts: PastAttempt[]): EntryOf<'exception'>[] {
  const { history, gate } = situation;
  const { kind, name } = gate.settings;
  // 0.1.0 did not log the gate's kind, so only the name can say.
  const isHere = (entry: EntryOf<'exception'>): boolean =>
    entry.kind ? entry.kind === kind && isSameGate(placeOf(gate), gateOf(entry)) : entry.exception.gate === name;
  return history.exceptions.filter((entry) => isHere(entry) && isInForce(entry, attempts, situation));
}

/** A fresh start takes effect if an attempt begins before it expires, and from then on for good. */
function isInForce(entry: EntryOf<'exception'>, attempts: PastAttempt[], { trust, now }: Situation): boolean {
  const { exception, seq, key, object } = entry;
  if (exception.kind !== 'fresh_start') return false;
  const firstUse = attempts.find((attempt) => attempt.seq > seq)?.at;
  const inTime = !hasPassed(exception.not_after, firstUse ? Date.parse(firstUse) : now);
  return inTime && !distrustOf(trust, 'risk', key) && !revocationOf(trust, 'object', object);
}

/**
 * Evidence is set aside only when it has been at every gate that held it. What a gate had merely taken over from
 * another stays set aside only while that gate is unchanged: the risk role did not sign for the other.
 */
export function isSetAside(
  seq: number,
  holders: Holder[],
  place: GateInSuite,
  freshStarts: EntryOf<'exception'>[],
): boolean {
  const since = freshStarts.filter(({ exception }) => exception.kind === 'fresh_start' && seq <= exception.through);
  const clears = (entry: EntryOf<'exception'>, holder: Holder): boolean => {
    const signedAt = gateOf(entry);
    if (holder.seq > entry.seq) return isSameGate(holder, signedAt);
    return isUnchanged(place, signedAt) ? mayBeHeir(signedAt, holder) : isSameGate(signedAt, holder);
  };
  return since.length > 0 && holders.every((holder) => since.some((entry) => clears(entry, holder)));
}

function gateOf({ exception, gates }: EntryOf<'exception'>): GateInSuite {
  return { gate: exception.gate, gates };
}
