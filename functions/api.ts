import { type Env, projectOf, registryOf } from '../durable-objects/env.ts';
import { app } from './app.ts';

export { Lane } from '../durable-objects/lane/lane.ts';
export { Project } from '../durable-objects/project/project.ts';
export { Registry } from '../durable-objects/registry.ts';
export { Run } from '../durable-objects/run/run.ts';

export default {
  fetch: app.fetch,

  /** A tick only wakes each project, which works out for itself what is due. So a missed or doubled one does no harm. */
  async scheduled(_controller, env) {
    const registry = registryOf(env);
    // Throwing would cancel the calls that are still open, so a failure is thrown only after all have settled.
    const ticks = await Promise.allSettled((await registry.all()).map((project) => projectOf(env, project).tick()));
    await registry.noteTick();
    for (const tick of ticks) if (tick.status === 'rejected') throw tick.reason;
  },
} satisfies ExportedHandler<Env>;
