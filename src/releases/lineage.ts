// Which gate of one suite carries on which of another. A name alone cannot say, since gates get renamed, swapped,
// merged and split, and none of that may be a fresh start.
import type { GateTraits } from '../../schemas/log.ts';

/** A gate by name, among its suite's gates of that kind. What 0.1.0 logged has only the name. */
export interface GateInSuite {
  gate: string;
  gates?: GateTraits[];
}

type Traits = Pick<GateTraits, 'name'> & Partial<GateTraits>;

/** Whether a gate answers for a former one's evidence: it does if either is the other's closest match. */
export function takesOver(heir: GateInSuite, former: GateInSuite): boolean {
  if (!heir.gates) return heir.gate === former.gate;
  return closest(former, heir).includes(heir.gate) || closest(heir, former).includes(former.gate);
}

/** The gates of another suite that are most like this one. If none is like it at all, it may be any that has other files. */
function closest({ gate, gates = [] }: GateInSuite, other: GateInSuite): string[] {
  const own: Traits = gates.find(({ name }) => name === gate) ?? { name: gate };
  const siblings = gates.filter((each) => each !== own);
  const same = (a: Traits, b: Traits, ...keys: (keyof Traits)[]): boolean =>
    keys.every((key) => a[key] !== undefined && a[key] === b[key]);
  const open = (other.gates ?? []).filter((each) => !siblings.some((it) => same(it, each, 'name', 'settings')));
  const likenesses: ((each: Traits) => boolean)[] = [
    (each) => same(each, own, 'settings'),
    (each) => same(each, own, 'files', 'name'),
    (each) => same(each, own, 'files'),
    (each) => same(each, own, 'name'),
    (each) => !siblings.some((sibling) => same(sibling, each, 'files')),
  ];
  const likeness = likenesses.find((isLike) => open.some(isLike));
  return likeness ? open.filter(likeness).map(({ name }) => name) : [];
}
