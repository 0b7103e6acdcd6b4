import type { Entry, EntryOf } from '../../schemas/log.ts';
import type { Pins } from '../../schemas/record.ts';
import type { GateSettings } from '../../schemas/suite.ts';
import type { Trust } from '../../schemas/trust.ts';
import { revocationOf, revocationOfRelease } from '../evidence/trust.ts';
import { gateFor } from '../gates/index.ts';
import { entriesOf } from './history.ts';
import type { SuiteGate } from './suite.ts';

type ShippedGate = EntryOf<'promotion'>['gates'][number];
export type Compared = NonNullable<EntryOf<'attempt'>['against']>;

/** What stands for production at a gate: its baseline, or records of the last promoted release that is not revoked. */
export function comparedWith(entries: readonly Entry[], gate: SuiteGate, trust: Trust): Compared[] {
  const { settings } = gate;
  if (gateFor(settings.kind).comparedWith === 'baseline') {
    const baseline = baselineIn(entries, settings.name);
    return baseline ? [{ release: baseline.release, digest: baseline.candidate.digest, record: baseline.record }] : [];
  }
  const promotion = entriesOf(entries, 'promotion').findLast((entry) => isComparable(entry, trust));
  if (!promotion) return [];
  const { release, digest, gates } = promotion;
  return formerGates(gates, gate).map(({ record }) => ({ release, digest, record }));
}

/**
 * A gate that is unchanged, under whatever name, is compared with itself. Any other is compared with all that have
 * changed or gone, since cases may have moved between them.
 */
function formerGates(shipped: ShippedGate[], { settings: { kind }, traits, ofKind }: SuiteGate): ShippedGate[] {
  const isNamed = ({ name }: ShippedGate): boolean => name === traits.name;
  const gates = shipped.filter((gate) => gate.kind === kind).sort((a, b) => Number(isNamed(b)) - Number(isNamed(a)));
  const same = gates.find(({ settings }) => settings === traits.settings);
  // A promotion that 0.1.0 logged has only names to go by.
  const remains = ({ name, settings }: ShippedGate): boolean =>
    ofKind.some((gate) => (settings ? gate.settings === settings : gate.name === name));
  return same ? [same] : gates.filter((gate) => isNamed(gate) || !remains(gate));
}

export function isComparable({ release, digest, gates }: EntryOf<'promotion'>, trust: Trust): boolean {
  return !gates.some(({ record }) => isWithdrawn({ release, digest, record }, trust));
}

export function isWithdrawn({ release, digest, record }: Compared, trust: Trust): boolean {
  return Boolean(revocationOfRelease(trust, release, digest) ?? revocationOf(trust, 'object', record));
}

export function comparisonsOf(compared: Compared[], { anchor }: GateSettings): Pins['comparisons'] {
  return [
    ...compared.map(({ record }) => ({ role: 'promoted', record }) as const),
    ...(anchor ? [{ role: 'anchor', record: anchor } as const] : []),
  ];
}

export function baselineIn(entries: readonly Entry[], gate: string): EntryOf<'baseline'> | undefined {
  return entriesOf(entries, 'baseline').findLast((entry) => entry.gate === gate);
}
