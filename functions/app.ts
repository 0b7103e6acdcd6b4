import { Hono } from 'hono';
import { PatternRouter } from 'hono/router/pattern-router';
import { checkConfigured } from '../durable-objects/env.ts';
import { emit } from '../src/telemetry.ts';
import { type Api, errorResponse, problemResponse } from './http.ts';
import { pages } from './pages/index.tsx';
import { mount } from './router.ts';
import { objectRoutes } from './routes/objects.ts';
import { pipelineRoutes } from './routes/pipelines.ts';
import { projectRoutes } from './routes/projects.ts';
import { releaseRoutes } from './routes/releases.ts';
import { reportRoutes } from './routes/reports.ts';

// Hono's default router would let a release ID, which may hold slashes, swallow the `/gate` after it.
export const app = new Hono<Api>({ router: new PatternRouter() });

app.use(async (context, next) => {
  const request = crypto.randomUUID();
  context.set('requestId', request);
  await next();
  const { headers, status } = context.res;
  // A cached yes would outlive a revocation.
  headers.set('cache-control', 'no-store');
  headers.set('x-content-type-options', 'nosniff');
  headers.set('x-request-id', request);
  // The platform logs every request already; this adds the ID for those that changed something or were refused.
  if (context.req.method === 'GET' && (status < 400 || status === 409)) return;
  emit('request', { request, method: context.req.method, path: context.req.path, status });
});
app.use((context, next) => {
  checkConfigured(context.env);
  return next();
});

mount(app, { ...projectRoutes, ...objectRoutes, ...releaseRoutes, ...reportRoutes, ...pipelineRoutes });
app.route('/', pages);

app.notFound(() => problemResponse('not_found', 'there is no such route'));
app.onError((error, context) => errorResponse(error, context.get('requestId')));
