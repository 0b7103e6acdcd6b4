import type { Gap } from '../../gates/episodes/summary.ts';

export function describeGap(gap: Gap): string {
  return gap.message;
}
