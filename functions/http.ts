import type { Context } from 'hono';
import type { Env } from '../durable-objects/env.ts';
import type { Digest } from '../schemas/common.ts';
import { sha256 } from '../src/evidence/digest.ts';
import { readUpTo } from '../src/evidence/objects.ts';
import { demand, HTTP_STATUS, isProblem, messageOf, Problem, type ProblemCode } from '../src/problem.ts';
import { emit } from '../src/telemetry.ts';
import { spaced } from '../src/text/words.ts';

export interface Api {
  Bindings: Env;
  Variables: { requestId: string };
}

/** An RFC 9457 problem document. */
export function problemResponse(code: ProblemCode, detail: string, members: object = {}): Response {
  const status = HTTP_STATUS[code];
  const challenge = code === 'unauthenticated' && { 'www-authenticate': 'Bearer' };
  const document = { type: `urn:lockgate:problem:${code}`, title: spaced(code), status, detail, ...members };
  return Response.json(document, { status, headers: { 'content-type': 'application/problem+json', ...challenge } });
}

/** An unexpected error's message may be private, so it goes to the log and the caller gets only the request's ID. */
export function problemOf(error: unknown, requestId: string): Problem {
  if (isProblem(error)) return error;
  emit('request_failed', { request: requestId, error: messageOf(error) });
  return new Problem('unavailable', `the request could not be served; the Worker's log has it as ${requestId}`);
}

export function errorResponse(error: unknown, requestId: string): Response {
  const { problem, message } = problemOf(error, requestId);
  return problemResponse(problem, message);
}

export function tokenHashOf(context: Context): Digest {
  const token = /^Bearer +(\S+)$/i.exec(context.req.header('authorization') ?? '')?.[1];
  demand(token, 'send a token in the header "Authorization: Bearer TOKEN"', 'unauthenticated');
  return sha256(token);
}

/** A request's whole body, refused as soon as it is known to be over the limit. */
export async function boundedBody(request: Request, limit: number): Promise<Uint8Array> {
  const refusal = `the body is over ${limit / 2 ** 10} KiB`;
  demand(!(Number(request.headers.get('content-length')) > limit), refusal, 'too_large');
  const bytes = request.body ? await readUpTo(request.body, limit) : new Uint8Array();
  demand(bytes, refusal, 'too_large');
  return bytes;
}
