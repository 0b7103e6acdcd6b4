import type { Context, Hono } from 'hono';
import * as z from 'zod';
import type { Env } from '../durable-objects/env.ts';
import type { Project } from '../durable-objects/project/project.ts';
import { PATH_PARAMETERS, type ParamsOf, type PartOf, ROUTES, type Route, type RouteName } from '../schemas/api.ts';
import type { Token } from '../schemas/trust.ts';
import { parseJson } from '../src/files/json.ts';
import { demand, validate } from '../src/problem.ts';
import { type Api, boundedBody, tokenHashOf } from './http.ts';
import { findProject } from './projects.ts';

const MAX_JSON_BYTES = 2 ** 20;
const NO_QUERY = z.strictObject({});

/** A request that has been checked against its route, and authorised. */
interface RouteCall<N extends RouteName> {
  params: ParamsOf<N>;
  query: PartOf<N, 'query'>;
  body: PartOf<N, 'body'>;
  /** The project that the path names. */
  project: DurableObjectStub<Project>;
  /** Absent where the handler checks the credential itself. */
  token?: Token;
  env: Env;
  context: Context<Api>;
}

export type Handlers = {
  [N in RouteName]: (call: RouteCall<N>) => Promise<PartOf<N, 'response'> | Response>;
};

/** Serves every route of the table, in the table's order: parse, authorise, call, answer. */
export function mount(app: Hono<Api>, handlers: Handlers): void {
  for (const [name, route] of Object.entries<Route>(ROUTES)) {
    const path = route.path.replace('{id}', ':id{.+}').replace(/\{(\w+)\}/g, ':$1');
    const handle = handlers[name as RouteName] as (call: unknown) => Promise<unknown>;
    app.on(route.method, path, async (context) => {
      const { env } = context;
      const params = paramsOf(context);
      const project = params.project === undefined ? undefined : await findProject(env, params.project);
      // The gate's one call to its project authorises too, so that token and answer come from the same moment.
      const scopes = typeof route.access === 'string' || name === 'gate' ? undefined : route.access;
      const token = scopes && (await project?.authorise(tokenHashOf(context), scopes));
      demand(token || !scopes, 'this route has no project', 'forbidden');
      const [query, body] = [queryOf(context, route), await bodyOf(context, route)];
      const answer = await handle({ params, query, body, project, token, env, context });
      return answer instanceof Response ? answer : Response.json(answer);
    });
  }
}

function paramsOf(context: Context): Record<string, string> {
  const params = context.req.param() as Record<keyof typeof PATH_PARAMETERS, string>;
  for (const [name, value] of Object.entries(params)) {
    validate(PATH_PARAMETERS[name as keyof typeof params], value, `the ${name} in the path`);
  }
  return params;
}

/** Strict, because a misspelt or doubled `digest` would otherwise be ignored, and the gate could say yes without checking it. */
function queryOf(context: Context, { method, query = NO_QUERY }: Route): unknown {
  // Some senders of webhooks add parameters of their own.
  if (method !== 'GET' && query === NO_QUERY) return undefined;
  const { url } = context.req;
  const pairs = url.includes('?') ? [...new URL(url).searchParams] : [];
  const values = Object.fromEntries(pairs);
  demand(Object.keys(values).length === pairs.length, 'the query repeats a parameter');
  return validate(query, values, 'the query');
}

async function bodyOf(context: Context, { body, maxBytes = MAX_JSON_BYTES }: Route): Promise<unknown> {
  if (!body || body === 'bytes') return undefined;
  return validate(body, parseJson(await boundedBody(context.req.raw, maxBytes), 'the body'), 'the body');
}
