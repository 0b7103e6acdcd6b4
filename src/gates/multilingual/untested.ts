import type { MultilingualSettings } from '../../../schemas/gates/multilingual.ts';
import { isMixed } from './segment.ts';
import type { Tally } from './tally.ts';

export type UntestedKind = keyof MultilingualSettings['untested'];

export function untestedKinds(tallies: Tally[]): UntestedKind[] {
  const filled = tallies.filter(({ total }) => total > 0);
  const kinds: UntestedKind[] = [];
  if (filled.every(({ supported }) => supported)) kinds.push('unsupported');
  if (!filled.some(isMixed)) kinds.push('mixed');
  return kinds;
}
