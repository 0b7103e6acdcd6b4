import { checkVerifierConfigured, type VerifierEnv } from '../durable-objects/verifier/env.ts';
import { errorResponse, problemResponse } from './http.ts';

export { Poller } from '../durable-objects/verifier/poller.ts';
export { Verifier } from '../durable-objects/verifier/verifier.ts';

/** The verifier serves only a health check. It finds its work by polling the API, so no request can steer it. */
export default {
  fetch(request, env) {
    if (new URL(request.url).pathname !== '/v1/health') return problemResponse('not_found', 'there is no such route');
    try {
      checkVerifierConfigured(env);
      return Response.json({ ok: true });
    } catch (error) {
      return errorResponse(error, crypto.randomUUID());
    }
  },

  async scheduled(_controller, env) {
    await env.POLLER.getByName('poller').tick();
  },
} satisfies ExportedHandler<VerifierEnv>;
