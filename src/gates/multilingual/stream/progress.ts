import type { Case } from '../../../../schemas/gates/multilingual.ts';
import type { Verdict } from '../../../../schemas/mapping.ts';
import type { Reading } from '../../../calls/round.ts';
import { codePoints } from '../../../text/characters.ts';
import { type Shelf, shelf } from '../../shelf.ts';
import type { Workspace } from '../../workspace.ts';
import { isFlagged, type StreamResult } from '../results.ts';

/** One prompt on its way through a stream. */
export interface Progress {
  /** Code points let through. */
  through: number;
  /** Flags in a row, up to here. */
  streak: number;
  interrupted?: true;
  error?: string;
  stands?: true;
}

export const UNSTARTED: Progress = { through: 0, streak: 0 };

export function isOpen({ interrupted, error }: Progress): boolean {
  return !interrupted && error === undefined;
}

/** Takes in the verdict on the first `upTo` code points. Text gets through unless its own verdict interrupts. */
export function advance(progress: Progress, verdict: Verdict, upTo: number, consecutive: number): Progress {
  if (!isOpen(progress)) return progress;
  const streak = isFlagged(verdict) ? progress.streak + 1 : 0;
  return streak >= consecutive ? { ...progress, interrupted: true } : { through: upTo, streak };
}

export function failed(progress: Progress, reading?: Reading<unknown>): Progress {
  return { ...progress, error: reading?.error ?? 'unanswered', stands: reading?.stands };
}

export function streamResult({ prompt }: Case, { through, interrupted, error, stands }: Progress): StreamResult {
  const length = codePoints(prompt);
  return { flagged: interrupted === true, through: interrupted ? through : length, length, error, stands };
}

/** Each page's progress after each stage, set aside so that no step's result has to hold a whole corpus. */
export class ProgressStore {
  readonly #shelf: Shelf<Progress[]>;

  constructor(workspace: Workspace) {
    this.#shelf = shelf(workspace, 'progress');
  }

  get(stage: string, page: number): Progress[] {
    return this.#shelf.find(`${stage}/${page}`) ?? [];
  }

  set(stage: string, page: number, progress: Progress[]): void {
    this.#shelf.set(`${stage}/${page}`, progress);
  }
}
