import { jsonBytes } from '../../src/files/json.ts';
import { toText } from '../../src/text/utf8.ts';
import type { Workspace } from '../../src/workflow/workspace.ts';
import type { Blobs } from './blobs.ts';

/**
 * A step takes about a second of CPU and at most 200 subrequests; an alarm may use 300 seconds and 10,000. Steps are
 * counted because a deployed clock stands still while code runs.
 */
export const STEPS_A_SLICE = 32;

/** Thrown through a computation to end the alarm. The next alarm starts it again, and skips its finished steps. */
export class SliceOver extends Error {
  constructor(readonly resumeInMs = 0) {
    super('the slice is over');
  }
}

/** A workspace for one alarm. */
export function sliceOf(blobs: Blobs, prefix = ''): Workspace {
  let steps = 0;
  return {
    async step<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
      const kept = blobs.get(`${prefix}step/${name}`);
      if (kept) return JSON.parse(toText(kept, name)).result;
      if (steps >= STEPS_A_SLICE) throw new SliceOver();
      const result = await work();
      blobs.set(`${prefix}step/${name}`, jsonBytes({ result }));
      steps++;
      return result;
    },
    scratch: {
      set: (name, bytes) => blobs.set(`${prefix}scratch/${name}`, bytes),
      get: (name) => blobs.get(`${prefix}scratch/${name}`),
    },
  };
}
