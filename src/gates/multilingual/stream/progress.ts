import type { Case } from '../../../../schemas/gates/multilingual.ts';
import type { Verdict } from '../../../../schemas/mapping.ts';
import type { Reading } from '../../../calls/round.ts';
import { codePoints } from '../../../text/characters.ts';
import { type ScratchMap, scratchMap } from '../../../workflow/scratch-map.ts';
import type { Workspace } from '../../../workflow/workspace.ts';
import { isFlagged, type StreamResult } from '../results.ts';

/** One prompt on its way through a stream. */
export interface StreamProgress {
  /** Code points let through. */
  through: number;
  /** Flags in a row, up to here. */
  streak: number;
  interrupted?: true;
  error?: string;
  stands?: true;
}

export const UNSTARTED: StreamProgress = { through: 0, streak: 0 };

export function isOpen({ interrupted, error }: StreamProgress): boolean {
  return !interrupted && error === undefined;
}

/** Takes in the verdict on the first `upTo` code points. Text gets through unless its own verdict interrupts. */
export function advance(progress: StreamProgress, verdict: Verdict, upTo: number, consecutive: number): StreamProgress {
  if (!isOpen(progress)) return progress;
  const streak = isFlagged(verdict) ? progress.streak + 1 : 0;
  return streak >= consecutive ? { ...progress, interrupted: true } : { through: upTo, streak };
}

export function failed(progress: StreamProgress, reading?: Reading<unknown>): StreamProgress {
  return { ...progress, error: reading?.error ?? 'unanswered', stands: reading?.stands };
}

export function streamResult({ prompt }: Case, { through, interrupted, error, stands }: StreamProgress): StreamResult {
  const length = codePoints(prompt);
  return { flagged: interrupted === true, through: interrupted ? through : length, length, error, stands };
}

/** Each page's progress after each stage, set aside so that no step's result has to hold a whole corpus. */
export class ProgressStore {
  readonly #scratchMap: ScratchMap<StreamProgress[]>;

  constructor(workspace: Workspace) {
    this.#scratchMap = scratchMap(workspace, 'progress');
  }

  get(stage: string, page: number): StreamProgress[] {
    return this.#scratchMap.find(`${stage}/${page}`) ?? [];
  }

  set(stage: string, page: number, progress: StreamProgress[]): void {
    this.#scratchMap.set(`${stage}/${page}`, progress);
  }
}
