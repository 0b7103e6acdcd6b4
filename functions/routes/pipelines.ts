import { MAX_WEBHOOK_BYTES } from '../../schemas/api.ts';
import type { Digest } from '../../schemas/common.ts';
import type { FlaggerHook } from '../../schemas/webhooks.ts';
import { sha256 } from '../../src/evidence/digest.ts';
import { demand, isProblem, isRefusal, messageOf } from '../../src/problem.ts';
import { emit } from '../../src/telemetry.ts';
import { secretOf } from '../../src/webhooks/secrets.ts';
import { authenticate } from '../../src/webhooks/signatures.ts';
import { boundedBody, problemResponse } from '../http.ts';
import { openApiDocument } from '../openapi.ts';
import type { Handlers } from '../router.ts';
import { gateResponse } from './releases.ts';

export const pipelineRoutes = {
  openApi: async () => openApiDocument(),

  async receiveWebhook({ project, params, context, env }) {
    const { raw } = context.req;
    const request = { headers: Object.fromEntries(raw.headers), bytes: await boundedBody(raw, MAX_WEBHOOK_BYTES) };
    const source = await project.webhookSource(params.source).catch((error) => {
      // An unknown project gets the same answer as an unknown source, so that its name alone reveals nothing.
      demand(!isRefusal(error, 'not_found'), 'there is no such webhook source', 'unauthenticated');
      throw error;
    });
    let signedId: string | undefined;
    try {
      signedId = authenticate(source, secretOf(env, source.secret), request);
    } catch (error) {
      if (isProblem(error)) await project.noteUnsignedWebhook(source.name, messageOf(error));
      throw error;
    }

    const { deliveries, problem } = await project.receiveWebhook(source.name, request, signedId);
    for (const { number, fate, release } of deliveries) {
      emit('delivery', { request: context.get('requestId'), ...params, delivery: number, fate, release });
    }
    // GitLab disables a webhook after a few errors, and the next release would then go unnoticed.
    if (!problem || source.kind === 'gitlab') return { deliveries };
    const refused = deliveries.find(({ fate }) => fate === 'refused');
    return problemResponse(problem, refused?.message ?? '', { deliveries });
  },
  listWebhooks: ({ project, query }) => project.listWebhooks(query.limit),

  async flaggerGate({ project, body }) {
    await project.authorise(tokenIn(body), ['gate']);
    return gateResponse(await project.flagger(body));
  },
  async flaggerPromotion({ project, body }) {
    await project.authorise(tokenIn(body), ['promote']);
    // Flagger calls its post-rollout hooks after a rollback too.
    demand(body.phase === 'Succeeded', `the canary's phase is ${body.phase}, so nothing has shipped`, 'conflict');
    await project.flagger(body, true);
    return project.promote(body.metadata.release, body.metadata.digest);
  },

  postSighting: async ({ project, body }) => ({ object: await project.addSighting(body) }),
  getProduction: ({ project }) => project.production(),
  prune: ({ project, body }) => project.prune(body),
  async checkIn({ project, body }) {
    await project.checkIn(body);
    return { ok: true };
  },
  checkUp: async ({ project }) => ({ checks: await project.checkUp() }),
} satisfies Partial<Handlers>;

/** In the body rather than the URL, which the platform logs. */
function tokenIn({ metadata: { token } }: FlaggerHook): Digest {
  demand(token, "give the webhook's metadata a token", 'unauthenticated');
  return sha256(token.trim());
}
