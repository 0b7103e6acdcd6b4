import type { Entry, EntryOf } from '../../schemas/log.ts';
import type { Pins } from '../../schemas/record.ts';
import type { GateSettings } from '../../schemas/suite.ts';
import type { Trust } from '../../schemas/trust.ts';
import { revocationOf, revocationOfRelease } from '../evidence/trust.ts';
import { gateFor } from '../gates/index.ts';
import { entriesOf, type History } from './history.ts';
import { isSameGate } from './lineage.ts';
import { placeOf, type SuiteGate } from './suite.ts';

export type ShippedGate = EntryOf<'promotion'>['gates'][number];
export type Compared = NonNullable<EntryOf<'attempt'>['against']> & { of_other_gate?: true };

/**
 * What stands for production at a gate: records of the last promoted release that is not revoked, or a baseline. A
 * baseline of the model that it replaced gives way to its own samples, biased though they are.
 */
export function comparedWith(entries: readonly Entry[], gate: SuiteGate, trust: Trust): Compared[] {
  const promotion = entriesOf(entries, 'promotion').findLast((entry) => isComparable(entry, trust));
  const shipped = promotion ? shippedAt(promotion, gate) : [];
  if (gateFor(gate.settings.kind).comparedWith === 'release') return shipped;
  const baseline = baselineIn(entries, gate.settings.name);
  const isReplaced =
    baseline && promotion && baseline.seq < promotion.seq && baseline.candidate.digest !== promotion.digest;
  if (!isReplaced) return comparedWithBaseline(entries, gate);
  return [...shipped.filter(({ of_other_gate }) => !of_other_gate), ...shipped].slice(0, 1);
}

export function comparedWithBaseline(entries: readonly Entry[], { settings }: SuiteGate): Compared[] {
  const baseline = baselineIn(entries, settings.name);
  if (!baseline) return [];
  const { release, candidate, record } = baseline;
  return [{ release, digest: candidate.digest, version: candidate.version, record }];
}

function shippedAt({ release, digest, gates }: EntryOf<'promotion'>, gate: SuiteGate): Compared[] {
  const { settings } = gate;
  const shipped = gates.filter(({ kind }) => kind === settings.kind);
  const then = shipped.flatMap(({ traits }) => traits ?? []);
  const isOwn = ({ name }: ShippedGate): boolean =>
    name === settings.name || isSameGate(placeOf(gate), { gate: name, gates: then });
  return formerGates(shipped, gate).map((each) => {
    return { release, digest, record: each.record, of_other_gate: isOwn(each) ? undefined : true };
  });
}

/**
 * A gate that is unchanged, under whatever name, is compared with itself. Any other may have got its cases from any
 * gate, but for one of another name whose URLs are still asked beside it: that is another model of the same release.
 */
function formerGates(shipped: ShippedGate[], { settings: { name }, ofKind }: SuiteGate): ShippedGate[] {
  const own = ofKind.find((gate) => gate.name === name);
  const unchanged = shipped.find(({ traits }) => traits && traits.settings === own?.settings);
  if (unchanged || !own) return unchanged ? [unchanged] : [];
  const here = shipped.filter(({ traits }) => traits?.urls === own.urls);
  const alike = here.filter(({ traits }) => traits?.options === own.options);
  const named = (gates: ShippedGate[]): ShippedGate[] => gates.filter((gate) => gate.name === name);
  // A promotion that 0.1.0 logged has only names to go by.
  const remains = (gate: ShippedGate): boolean =>
    ofKind.some((each) => (gate.traits ? each.urls === gate.traits.urls : each.name === gate.name));
  // Of a case that several share, the first has the last word, so those that read their replies alike lead.
  return [
    ...new Set([
      ...named(alike),
      ...alike,
      ...named(here),
      ...here,
      ...named(shipped),
      ...shipped.filter((gate) => !remains(gate)),
    ]),
  ];
}

/** A digest that is promoted again under an easier suite is still what it was at the gates that it shipped on before. */
export function withEarlierGates(gates: ShippedGate[], { promotions }: History, trust: Trust): ShippedGate[] {
  const [last] = [...promotions.values()].sort((a, b) => b.seq - a.seq);
  const isKept = ({ name, kind, record, traits }: ShippedGate): boolean =>
    !revocationOf(trust, 'object', record) &&
    !gates.some((gate) =>
      traits ? gate.traits?.settings === traits.settings : gate.name === name && gate.kind === kind,
    );
  return [...gates, ...(last?.gates.filter(isKept) ?? [])];
}

export function isComparable({ release, digest, gates }: EntryOf<'promotion'>, trust: Trust): boolean {
  return !gates.some(({ record }) => isWithdrawn({ release, digest, record }, trust));
}

export function isWithdrawn({ release, digest, record }: Compared, trust: Trust): boolean {
  return Boolean(revocationOfRelease(trust, release, digest) ?? revocationOf(trust, 'object', record));
}

export function comparisonsOf(compared: Compared[], { anchor }: GateSettings): Pins['comparisons'] {
  return [
    ...compared.map(({ record, of_other_gate }) => ({ role: 'promoted', record, of_other_gate }) as const),
    ...(anchor ? [{ role: 'anchor', record: anchor } as const] : []),
  ];
}

export function baselineIn(entries: readonly Entry[], gate: string): EntryOf<'baseline'> | undefined {
  return entriesOf(entries, 'baseline').findLast((entry) => entry.gate === gate);
}
