import { bucketOf, projectOf, registryOf } from '../../durable-objects/env.ts';
import { rootKeyOf } from '../../durable-objects/settings.ts';
import { openTrust, readEnvelope } from '../../src/evidence/signed.ts';
import { checkDates } from '../../src/releases/admission.ts';
import { tokenHashOf } from '../http.ts';
import { projectExists } from '../projects.ts';
import type { Handlers } from '../router.ts';

const SUITES_LISTED = 50;

export const projectRoutes = {
  health: async () => ({ ok: true }),
  listProjects: async ({ env, context, query }) => ({
    projects: await registryOf(env).visibleTo(tokenHashOf(context), query.waiting === 'true'),
  }),
  async putTrust({ env, params: { project }, body }) {
    const isNew = !(await projectExists(env, project));
    // Checked here too, because even a refusal by the project's object would create its storage.
    if (isNew) checkDates('trust file', openTrust(body, rootKeyOf(env), project).body, Date.now());
    const published = await projectOf(env, project).putTrust(project, body);
    if (isNew) await registryOf(env).add(project);
    return published;
  },
  getTrust: ({ project }) => project.trust(),
  putSuite: ({ project, body }) => project.putSuite(body),
  getSuite: ({ project }) => project.suite(),
  async listSuites({ project, params, env }) {
    const bucket = bucketOf(env, params.project);
    const objects = await project.suites(SUITES_LISTED);
    const suites = objects.map(async (object) => ({ object, envelope: await readEnvelope(bucket, object) }));
    return { suites: await Promise.all(suites) };
  },
  getLog: ({ project, query }) => project.log(query.after),
  postDecision: async ({ project, body }) => ({ object: await project.addDecision(body) }),
  postException: async ({ project, body }) => ({ object: await project.addException(body) }),
  postPush: async ({ project, body }) => ({ object: await project.addPush(body) }),
} satisfies Partial<Handlers>;
