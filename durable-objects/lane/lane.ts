import { DurableObject } from 'cloudflare:workers';
import { Alarm } from '../alarm.ts';
import type { Env } from '../env.ts';
import { type LaneConfig, LaneTask } from './task.ts';

/** Sends a share of one run's requests. Each lane is an object of its own, and so has its own six connections. */
export class Lane extends DurableObject<Env> {
  readonly #alarm = new Alarm(this.ctx.storage, 'lane');
  #task: LaneTask | undefined;
  #woken = false;

  /** The run's only call to a lane. It sets an alarm and no more, so calls never nest. */
  wake(config: LaneConfig): void {
    this.ctx.storage.kv.put('config', config);
    this.#woken = true;
    this.#alarm.now();
  }

  override async alarm(): Promise<void> {
    const config = this.ctx.storage.kv.get<LaneConfig>('config');
    if (!config) return;
    const slice = async (): Promise<number | undefined> => {
      this.#woken = false;
      this.#task ??= new LaneTask(config, this.env, this.ctx.storage.sql);
      if ((await this.#task.work()) === 'more' || this.#woken) return 0;
      this.#task = undefined;
      await this.ctx.storage.deleteAll();
      return undefined;
    };
    await this.#alarm.ring(slice, () => ({ run: `${config.project}/${config.attempt}`, lane: config.lane }));
  }
}
