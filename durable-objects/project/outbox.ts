import { messageOf } from '../../src/problem.ts';
import { emit } from '../../src/telemetry.ts';
import { Declined } from '../../src/webhooks/send.ts';
import { type Queued, RetryQueue } from '../stores/retry-queue.ts';
import type { Ledger } from './ledger.ts';

const DAY = 86_400_000;
const GIVE_UP_MS = 3 * DAY;
const KEEP_MS = 31 * DAY;
/** Longer than any request can take, so that only a restart lets it run out. */
const LEASE_MS = 30_000;
/** Two outboxes share an object's six connections with R2. */
const AT_ONCE = 2;

/** Sends a request, or returns the milliseconds until it is worth trying. A throw is tried again later. */
type Sender<Task> = (item: Queued<Task>) => Promise<number | undefined>;

/** Requests that a project must make to other systems. Each is made at least once, for three days at most. */
export class Outbox<Task> extends RetryQueue<Task> {
  #open = 0;

  constructor(
    private readonly ledger: Ledger,
    private readonly name: string,
  ) {
    super(ledger.sql, name);
  }

  forgetOld(now: number): void {
    this.forgetFinished(now - KEEP_MS);
  }

  /**
   * Starts what is due, and returns the milliseconds until it should be called again. It waits for none of them,
   * so that a receiver that hangs cannot hold up the project's alarm, and with it the runs.
   */
  dispatch(send: Sender<Task>, now: number): number | undefined {
    for (const item of this.due(now, AT_ONCE - this.#open)) {
      this.postpone(item, now + LEASE_MS);
      this.#open++;
      void this.#send(item, send).finally(() => this.#open--);
    }
    return this.#open > 0 ? 200 : this.msUntilDue(now);
  }

  async #send(item: Queued<Task>, send: Sender<Task>): Promise<void> {
    try {
      const later = await send(item);
      if (later === undefined) this.finish({ ...item, fault: undefined }, 'done');
      else this.postpone({ ...item, since: Date.now() }, Date.now() + later);
    } catch (error) {
      const { status, retryAfterMs } = error instanceof Declined ? error : {};
      const failed = this.fail(item, messageOf(error), Date.now(), retryAfterMs);
      // 410 means that the receiver is gone for good.
      if (status === 410 || Date.now() - item.since > GIVE_UP_MS) this.finish(failed, 'abandoned');
      emit('errand_failed', { project: this.ledger.project, kind: this.name, errand: item.id, error: failed.fault });
    }
  }
}
