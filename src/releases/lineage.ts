// Which gates of one suite carry on a gate of another. A name cannot say, since gates get renamed, swapped, merged and
// split, and none of that may be a fresh start. So what counts against a digest goes to every gate that may be the
// heir, and what excuses it only to one that must be.
import type { GateTraits } from '../../schemas/log.ts';

/** A gate by name, among its suite's gates of that kind. What 0.1.0 logged has only the name. */
export interface GateInSuite {
  gate: string;
  gates?: GateTraits[];
}

export function isUnchanged(heir: GateInSuite, former: GateInSuite): boolean {
  const [is, was] = [traitsOf(heir), traitsOf(former)];
  return is && was ? is.settings === was.settings : heir.gate === former.gate;
}

/** A gate that is unchanged carries itself on. One that has changed or gone may be in any that has changed or come. */
export function mayBeHeir(heir: GateInSuite, former: GateInSuite): boolean {
  if (isUnchanged(heir, former)) return true;
  const isNew = traitsOf(heir) && !othersOf(former).some((other) => isUnchanged(heir, other));
  return Boolean(isNew) && !othersOf(heir).some((other) => isUnchanged(other, former));
}

/** Whether it may be the heir, and has not left the name to another that may be. */
export function isLikelyHeir(heir: GateInSuite, former: GateInSuite): boolean {
  const namesake = othersOf(heir).find(({ gate }) => gate === former.gate);
  return mayBeHeir(heir, former) && !(namesake && mayBeHeir(namesake, former));
}

/** Unchanged; or the only gate to have changed; or with the name, cases and URLs that it had. */
export function isSameGate(heir: GateInSuite, former: GateInSuite): boolean {
  const [is, was] = [traitsOf(heir), traitsOf(former)];
  const isAlike = is && was && (['name', 'cases', 'urls'] as const).every((trait) => is[trait] === was[trait]);
  const hasRival =
    othersOf(heir).some((other) => mayBeHeir(other, former)) ||
    othersOf(former).some((other) => mayBeHeir(heir, other));
  return isUnchanged(heir, former) || (mayBeHeir(heir, former) && (isAlike || !hasRival));
}

function traitsOf({ gate, gates }: GateInSuite): GateTraits | undefined {
  return gates?.find(({ name }) => name === gate);
}

function othersOf({ gate, gates }: GateInSuite): GateInSuite[] {
  return gates?.flatMap(({ name }) => (name === gate ? [] : { gate: name, gates })) ?? [];
}
