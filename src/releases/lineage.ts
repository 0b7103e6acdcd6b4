// Which gates of one suite carry on a gate of another. A name cannot say, since gates get renamed, swapped, merged and
// split, and none of that may be a fresh start. So what counts against a digest goes to every gate that may be the
// heir, and what excuses it only to one that must be.
import type { GateTraits } from '../../schemas/log.ts';

/** A gate by name, among its suite's gates of that kind. What 0.1.0 logged has only the name. */
export interface GateInSuite {
  gate: string;
  gates?: GateTraits[];
}

/** A gate that is unchanged carries itself on. One that has changed or gone may be in any that has changed or come. */
export function mayBeHeir(heir: GateInSuite, former: GateInSuite): boolean {
  return heir.gates ? isAmong(possibleHeirs(former, heir.gates), heir) : heir.gate === former.gate;
}

/** The same, less a gate that has kept another's cases or URLs while the former's are kept too, unless it has its name. */
export function isLikelyHeir(heir: GateInSuite, former: GateInSuite): boolean {
  if (!heir.gates || heir.gate === former.gate) return mayBeHeir(heir, former);
  let heirs = possibleHeirs(former, heir.gates);
  for (const trait of ['cases', 'urls'] as const) {
    const hasIts = (each: GateTraits): boolean => each[trait] === traitsOf(former)?.[trait];
    if (heirs.some(hasIts)) heirs = heirs.filter((each) => hasIts(each) || !isKept(trait, each, former));
  }
  return isAmong(heirs, heir);
}

/** Unchanged, or else each the other's only likely match. */
export function isSameGate(heir: GateInSuite, former: GateInSuite): boolean {
  const others = (one: GateInSuite): GateInSuite[] =>
    (one.gates ?? []).flatMap(({ name }) => (name === one.gate ? [] : { ...one, gate: name }));
  const hasRival =
    others(heir).some((other) => isLikelyHeir(other, former)) ||
    others(former).some((other) => isLikelyHeir(heir, other));
  return isUnchanged(heir, former) || (isLikelyHeir(heir, former) && !hasRival);
}

export function isUnchanged(heir: GateInSuite, former: GateInSuite): boolean {
  const [is, was] = [traitsOf(heir), traitsOf(former)];
  return is && was ? is.settings === was.settings : heir.gate === former.gate;
}

function possibleHeirs(former: GateInSuite, gates: GateTraits[]): GateTraits[] {
  const unchanged = gates.filter(({ name }) => isUnchanged({ gate: name, gates }, former));
  return unchanged.length > 0 ? unchanged : gates.filter((each) => !isKept('settings', each, former));
}

function traitsOf({ gate, gates }: GateInSuite): GateTraits | undefined {
  return gates?.find(({ name }) => name === gate);
}

function isKept(trait: keyof GateTraits, gate: GateTraits, { gates = [] }: GateInSuite): boolean {
  return gates.some((each) => each[trait] === gate[trait]);
}

function isAmong(gates: GateTraits[], { gate }: GateInSuite): boolean {
  return gates.some(({ name }) => name === gate);
}
