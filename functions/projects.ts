import { type Env, projectOf, registryOf } from '../durable-objects/env.ts';
import type { Project } from '../durable-objects/project/project.ts';

/** No project can have this name, so its object stays empty and refuses every token. */
const NO_PROJECT = '(none)';

/** No project is ever removed, so an isolate asks the registry about each only once. */
const known = new Set<string>();

export async function projectExists(env: Env, name: string): Promise<boolean> {
  if (!known.has(name) && (await registryOf(env).has(name))) known.add(name);
  return known.has(name);
}

/**
 * The object of a project that a request names. Any call to a Durable Object creates its storage, so all unknown names
 * share one. They get the same refusals as a wrong token, and so reveal nothing.
 */
export async function findProject(env: Env, name: string): Promise<DurableObjectStub<Project>> {
  return projectOf(env, (await projectExists(env, name)) ? name : NO_PROJECT);
}
