import { type Env, runOf } from '../../durable-objects/env.ts';
import type { GateAnswer, ReleaseStatus } from '../../schemas/release.ts';
import { problemResponse, tokenHashOf } from '../http.ts';
import type { Handlers } from '../router.ts';

export const releaseRoutes = {
  gate: async ({ project, context, params, query }) =>
    gateResponse(await project.gate(tokenHashOf(context), params.id, query.digest)),
  submit: ({ project, params, body }) => project.submit(params.id, body),
  retry: ({ project, params }) => project.retry(params.id),
  cancel: ({ project, params }) => project.cancel(params.id),
  promote: ({ project, params, body }) => project.promote(params.id, body.digest),
  captureBaseline: ({ project, body }) => project.captureBaseline(body),
  getRelease: async ({ project, params, query, env }) =>
    withProgress(await project.status(params.id, query.wait, query.seen), env),
  getDecision: ({ project, params }) => project.decision(params.id),
  listReleases: ({ project, query: { promoted, ...page } }) =>
    project.list({ ...page, promoted: promoted && promoted === 'true' }),
} satisfies Partial<Handlers>;

export function gateResponse(answer: GateAnswer): GateAnswer | Response {
  if (answer.state === 'approved') return answer;
  return problemResponse('conflict', `the release is ${answer.state}: ${answer.reasons[0]}`, answer);
}

/** Asks the runs themselves, so that the project object never waits on one. A busy run just shows no progress. */
export async function withProgress(status: ReleaseStatus, env: Env): Promise<ReleaseStatus> {
  const gates = status.gates.map(async (gate) => {
    if (!gate.attempt || gate.record) return gate;
    const progress = await runOf(env, status.project, gate.attempt)
      .progress()
      .catch(() => undefined);
    return { ...gate, progress };
  });
  return { ...status, gates: await Promise.all(gates) };
}
