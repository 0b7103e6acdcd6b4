import { fractionOf, sha256 } from '../../src/evidence/digest.ts';

/** Numbers from 0 up to 1 that come out the same for the same seed. */
export function seeded(seed) {
  let drawn = 0;
  return () => fractionOf(sha256(`${seed} ${drawn++}`));
}
