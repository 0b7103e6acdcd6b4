import { ProjectBucket } from '../src/evidence/bucket.ts';
import { type SigningKey, signingKey } from '../src/evidence/keys.ts';
import type { Lane } from './lane/lane.ts';
import type { Project } from './project/project.ts';
import type { Registry } from './registry.ts';
import type { Run } from './run/run.ts';
import { demandSettings, keySetting, rootKeyOf, type SharedEnv } from './settings.ts';

export interface Env extends SharedEnv {
  EVIDENCE: R2Bucket;
  PROJECTS: DurableObjectNamespace<Project>;
  RUNS: DurableObjectNamespace<Run>;
  LANES: DurableObjectNamespace<Lane>;
  REGISTRY: DurableObjectNamespace<Registry>;
  EVALUATOR_KEY?: string;
}

export const bucketOf = (env: Env, project: string): ProjectBucket => new ProjectBucket(env.EVIDENCE, project);
export const projectOf = (env: Env, project: string): DurableObjectStub<Project> => env.PROJECTS.getByName(project);
export const registryOf = (env: Env): DurableObjectStub<Registry> => env.REGISTRY.getByName('registry');

export function runOf(env: Env, project: string, attempt: number): DurableObjectStub<Run> {
  return env.RUNS.getByName(`${project}/${attempt}`);
}

export function evaluatorKeyOf(env: Env): SigningKey {
  return keySetting('EVALUATOR_KEY', env.EVALUATOR_KEY, signingKey);
}

export function checkConfigured(env: Env): void {
  const names = ['EVIDENCE', 'PROJECTS', 'RUNS', 'LANES', 'REGISTRY', 'ROOT_PUBLIC_KEY', 'EVALUATOR_KEY'] as const;
  demandSettings(env, names);
  rootKeyOf(env);
  evaluatorKeyOf(env);
}
