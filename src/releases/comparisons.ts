import type { Entry, EntryOf } from '../../schemas/log.ts';
import type { Pins } from '../../schemas/record.ts';
import type { GateSettings } from '../../schemas/suite.ts';
import type { Trust } from '../../schemas/trust.ts';
import { revocationOf, revocationOfRelease } from '../evidence/trust.ts';
import { gateFor } from '../gates/index.ts';
import { entriesOf } from './history.ts';
import { isLikelyHeir } from './lineage.ts';
import { placeOf, type SuiteGate } from './suite.ts';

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
  const shipped = gates.filter(({ kind }) => kind === settings.kind);
  const then = shipped.flatMap(({ traits }) => traits ?? []);
  return shipped
    .filter(({ name }) => isLikelyHeir(placeOf(gate), { gate: name, gates: then }))
    .map(({ record }) => ({ release, digest, record }));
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
