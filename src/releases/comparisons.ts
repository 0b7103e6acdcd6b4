import type { Entry, EntryOf } from '../../schemas/log.ts';
import type { Pins } from '../../schemas/record.ts';
import type { GateSettings, Suite } from '../../schemas/suite.ts';
import type { Trust } from '../../schemas/trust.ts';
import { revocationOf, revocationOfRelease } from '../evidence/trust.ts';
import { gateFor } from '../gates/index.ts';
import { entriesOf } from './history.ts';
import { applies, subjectOf } from './suite.ts';

type ShippedGate = EntryOf<'promotion'>['gates'][number];
export type Compared = NonNullable<EntryOf<'attempt'>['against']>;

/** What stands for production at a gate: its baseline, or records of the last promoted release that is not revoked. */
export function comparedWith(
  entries: readonly Entry[],
  settings: GateSettings,
  suite: Suite,
  trust: Trust,
): Compared[] {
  if (gateFor(settings.kind).comparedWith === 'baseline') {
    const baseline = baselineIn(entries, settings.name);
    return baseline ? [{ release: baseline.release, digest: baseline.candidate.digest, record: baseline.record }] : [];
  }
  const promotion = entriesOf(entries, 'promotion').findLast((entry) => isComparable(entry, trust));
  if (!promotion) return [];
  const { release, digest, gates } = promotion;
  return formerGates(gates, settings, suite).map(({ record }) => ({ release, digest, record }));
}

/** The gate of its name, and those that are gone: any may have been renamed or merged, unless another is just like it. */
function formerGates(shipped: ShippedGate[], settings: GateSettings, { gates }: Suite): ShippedGate[] {
  const ofKind = shipped.filter(({ kind }) => kind === settings.kind);
  const current = gates.filter((gate) => gate.kind === settings.kind && (applies(gate) || gate.name === settings.name));
  const added = current.filter((gate) => !ofKind.some(({ name }) => name === gate.name));
  const gone = ofKind.filter(({ name }) => !current.some((gate) => gate.name === name));
  return [
    ...ofKind.filter(({ name }) => name === settings.name),
    ...gone.filter(({ subject }) => subject === subjectOf(settings)),
    ...gone.filter(({ subject }) => ![settings, ...added].map(subjectOf).includes(subject ?? '')),
  ];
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
