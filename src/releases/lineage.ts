// Which gates of one suite carry on a gate of another. A name cannot say, since gates get renamed, swapped, merged and
// split, and none of that may be a fresh start.
import type { GateTraits } from '../../schemas/log.ts';

/** A gate by name, among its suite's gates of that kind. What 0.1.0 logged has only the name. */
export interface GateInSuite {
  gate: string;
  gates?: GateTraits[];
}

/** Whether a gate answers for a former one's evidence. */
export function takesOver(heir: GateInSuite, former: GateInSuite): boolean {
  if (!heir.gates) return heir.gate === former.gate;
  return heirsOf(former, heir.gates).some(({ name }) => name === heir.gate);
}

/** Whether a gate has a former one's name, and can be no other gate of that suite. */
export function isSameGate(heir: GateInSuite, former: GateInSuite): boolean {
  const isOnlyIt = ({ name }: GateTraits): boolean =>
    takesOver(heir, { ...former, gate: name }) === (name === former.gate);
  return heir.gate === former.gate && (former.gates ?? []).every(isOnlyIt);
}

/**
 * A gate that is unchanged carries itself on. One that has changed or gone may have gone into any that has changed or
 * come, but not into one that has kept another's cases or endpoints while its own are kept too.
 */
function heirsOf({ gate, gates: then = [] }: GateInSuite, now: GateTraits[]): GateTraits[] {
  const was = then.find(({ name }) => name === gate);
  const unchanged = now.filter(({ name, settings }) => (was ? settings === was.settings : name === gate));
  if (unchanged.length > 0) return unchanged;

  const isKept = (trait: keyof GateTraits, each: GateTraits): boolean => then.some((it) => it[trait] === each[trait]);
  let heirs = now.filter((each) => !isKept('settings', each));
  for (const trait of ['cases', 'endpoints'] as const) {
    const hasIts = (each: GateTraits): boolean => each[trait] === was?.[trait];
    if (heirs.some(hasIts)) heirs = heirs.filter((each) => hasIts(each) || !isKept(trait, each));
  }
  return heirs;
}
