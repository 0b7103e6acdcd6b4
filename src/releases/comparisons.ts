import type { Entry, EntryOf } from '../../schemas/log.ts';
import type { Pins } from '../../schemas/record.ts';
import type { GateSettings, Suite } from '../../schemas/suite.ts';
import type { Trust } from '../../schemas/trust.ts';
import { revocationOf, revocationOfRelease } from '../evidence/trust.ts';
import { gateFor } from '../gates/index.ts';
import { entriesOf } from './history.ts';

export type Compared = NonNullable<EntryOf<'attempt'>['against']>;

/** What stands for production at a gate: its baseline, or the record of the last promoted release that is not revoked. */
export function comparedWith(
  entries: readonly Entry[],
  { name, kind }: GateSettings,
  suite: Suite,
  trust: Trust,
): Compared | undefined {
  if (gateFor(kind).comparedWith === 'baseline') {
    const baseline = baselineIn(entries, name);
    return baseline && { release: baseline.release, digest: baseline.candidate.digest, record: baseline.record };
  }
  const promotion = entriesOf(entries, 'promotion').findLast((entry) => isComparable(entry, trust));
  const ofKind = promotion?.gates.filter((gate) => gate.kind === kind) ?? [];
  // A gate that is gone may be this one under its former name.
  const former = ofKind.find((gate) => !suite.gates.some((each) => each.name === gate.name));
  const { record } = ofKind.find((gate) => gate.name === name) ?? former ?? {};
  return promotion && record ? { release: promotion.release, digest: promotion.digest, record } : undefined;
}

export function isComparable({ release, digest, gates }: EntryOf<'promotion'>, trust: Trust): boolean {
  return !gates.some(({ record }) => isWithdrawn({ release, digest, record }, trust));
}

export function isWithdrawn({ release, digest, record }: Compared, trust: Trust): boolean {
  return Boolean(revocationOfRelease(trust, release, digest) ?? revocationOf(trust, 'object', record));
}

export function comparisonsOf(compared: Compared | undefined, { anchor }: GateSettings): Pins['comparisons'] {
  return [
    ...(compared ? [{ role: 'promoted', record: compared.record } as const] : []),
    ...(anchor ? [{ role: 'anchor', record: anchor } as const] : []),
  ];
}

export function baselineIn(entries: readonly Entry[], gate: string): EntryOf<'baseline'> | undefined {
  return entriesOf(entries, 'baseline').findLast((entry) => entry.gate === gate);
}
