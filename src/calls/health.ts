import type { Assignment, LaneStats } from './lanes.ts';

const SILENT_FROM_THE_START = 10;
const SILENT_LATER = 50;

/** Notices an endpoint that does not answer, so that a run ends early instead of failing on every case in turn. */
export class Health {
  #silent = 0;
  #refused = 0;
  #lastFailure = '';

  constructor(
    readonly assignment: Assignment,
    private readonly concurrency: number,
    private heard: boolean,
  ) {}

  /** Takes in a lane's news. Gives why the run should stop, if it should. */
  add({ heard, refused, silent, lastFailure }: LaneStats): string | undefined {
    this.heard ||= heard > 0;
    this.#refused += refused;
    this.#silent = (heard + refused > 0 ? 0 : this.#silent) + silent;
    this.#lastFailure = lastFailure ?? this.#lastFailure;
    const fault = refused + silent > 0 && this.#fault();
    return fault ? `the endpoint ${fault}: ${this.#lastFailure}` : undefined;
  }

  #fault(): string | undefined {
    // Slow requests pile up until they fill every slot, so the last ones of a round may all time out together.
    if (this.heard) return this.#silent >= SILENT_LATER + this.concurrency ? 'stopped answering' : undefined;
    const { requests } = this.assignment;
    // A refusal comes back sooner than an answer, so some may arrive while the first answers are on their way.
    if (this.#refused > 0 && this.#refused + this.#silent >= Math.min(requests, 10 + 3 * this.concurrency))
      return 'refused every request';
    return this.#silent >= Math.min(requests, SILENT_FROM_THE_START) ? 'never answered' : undefined;
  }
}
