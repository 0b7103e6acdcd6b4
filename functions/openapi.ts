import * as z from 'zod';
import {
  createDocument,
  type ZodOpenApiContentObject,
  type ZodOpenApiOperationObject,
  type ZodOpenApiPathsObject,
  type ZodOpenApiResponseObject,
} from 'zod-openapi';
import { version } from '../package.json';
import { PATH_PARAMETERS, ROUTES, type Route } from '../schemas/api.ts';
import { Candidate } from '../schemas/candidate.ts';
import { Envelope } from '../schemas/envelope.ts';
import { Exception } from '../schemas/exception.ts';
import { Notice } from '../schemas/notifications.ts';
import { GateAnswer, ReleaseStatus } from '../schemas/release.ts';
import { Delivery } from '../schemas/webhooks.ts';

const Problem = z
  .looseObject({ type: z.string(), title: z.string(), status: z.int(), detail: z.string() })
  .describe('An RFC 9457 problem document.');

let document: object | undefined;

/** The API in OpenAPI 3.1, made from the table of routes. */
export function openApiDocument(): Record<string, unknown> {
  document ??= createDocument({
    openapi: '3.1.0',
    info: { title: 'Lockgate', version, description: 'May this exact candidate be released?' },
    paths: pathsOf(ROUTES),
    webhooks: {
      notification: {
        post: {
          summary: "What a suite's plain channels receive, signed as a Standard Webhook",
          requestBody: { required: true, content: contentOf(Notice) },
          responses: { '2XX': { description: 'It has arrived. After any other status but 410 it is sent again.' } },
        },
      },
    },
    components: {
      schemas: { Candidate, Delivery, Envelope, Exception, GateAnswer, Problem, ReleaseStatus },
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
    },
  });
  return { ...document };
}

function pathsOf(routes: Record<string, Route>): ZodOpenApiPathsObject {
  const paths: ZodOpenApiPathsObject = {};
  for (const [name, route] of Object.entries(routes)) {
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: operationOf(name, route) };
  }
  return paths;
}

function operationOf(name: string, { summary, path, access, query, body, response }: Route): ZodOpenApiOperationObject {
  const parameters = Object.entries(PATH_PARAMETERS).filter(([parameter]) => path.includes(`{${parameter}}`));
  const isGate = response === GateAnswer;
  return {
    operationId: name,
    summary,
    security: securityOf(access),
    requestParams: { path: z.object(Object.fromEntries(parameters)), ...(query && { query }) },
    ...(body && { requestBody: { required: true, content: contentOf(body) } }),
    responses: {
      200: { description: isGate ? 'The release is approved now.' : 'Done.', content: contentOf(response) },
      ...(isGate && { 409: problemResponseOf('It is not.', Problem.extend(GateAnswer.partial().shape)) }),
      default: problemResponseOf('A refusal or a fault.', Problem),
    },
  };
}

/** Any one of a route's scopes will do, which OpenAPI spells as one requirement for each. */
function securityOf(access: Route['access']): Record<string, string[]>[] {
  if (access === 'public') return [];
  return access === 'handler' ? [{}, { token: [] }] : access.map((scope) => ({ token: [scope] }));
}

function contentOf(schema: Route['response']): ZodOpenApiContentObject {
  return schema === 'bytes' ? { 'application/octet-stream': {} } : { 'application/json': { schema } };
}

function problemResponseOf(description: string, schema: z.ZodType): ZodOpenApiResponseObject {
  return { description, content: { 'application/problem+json': { schema } } };
}
