import { DurableObject } from 'cloudflare:workers';
import type { Progress } from '../../schemas/release.ts';
import { GateSettings } from '../../schemas/suite.ts';
import { type LaneOrders, type LaneReport, NOTHING_TO_DO } from '../../src/calls/lanes.ts';
import type { Job } from '../../src/releases/record.ts';
import { Alarm } from '../alarm.ts';
import type { Env } from '../env.ts';
import { Measurement } from './measurement.ts';

/** One attempt at one gate for one release. When its record is with the project, it forgets all but that it is over. */
export class Run extends DurableObject<Env> {
  readonly #alarm = new Alarm(this.ctx.storage, 'run');
  #measurement: Measurement | undefined;

  /** Safe to call again: the project does so as a watchdog, and to pass on a cancellation. */
  async start(job: Job, cancelled: boolean): Promise<void> {
    const { kv } = this.ctx.storage;
    if (kv.get('over')) return;
    if (!kv.get('job')) kv.put('job', job);
    if (cancelled) this.#current()?.stop('error', 'the release was cancelled');
    await this.#alarm.revive();
  }

  sync(report: LaneReport): LaneOrders {
    return this.#current()?.sync(report) ?? NOTHING_TO_DO;
  }

  progress(): Progress | undefined {
    return this.#current()?.progress();
  }

  override async alarm(): Promise<void> {
    const measurement = this.#current();
    if (!measurement) return;
    const slice = async (): Promise<number | undefined> => {
      const delay = await measurement.advance();
      if (delay !== undefined) return delay;
      await this.ctx.blockConcurrencyWhile(async () => {
        this.#measurement = undefined;
        await this.ctx.storage.deleteAll();
        this.ctx.storage.kv.put('over', true);
      });
      return undefined;
    };
    await this.#alarm.ring(slice, () => ({ run: measurement.id }));
  }

  #current(): Measurement | undefined {
    if (this.#measurement) return this.#measurement;
    const job = this.ctx.storage.kv.get<Job>('job');
    // Parsed again, since the run may have begun under a version that had fewer settings.
    this.#measurement =
      job &&
      new Measurement({ ...job, settings: GateSettings.parse(job.settings) }, this.env, this.ctx.storage, this.#alarm);
    return this.#measurement;
  }
}
