import type { Context } from 'hono';
import { bucketOf } from '../../durable-objects/env.ts';
import { MAX_UPLOAD_PARTS, UPLOAD_PART_BYTES } from '../../schemas/api.ts';
import { Staging } from '../../src/evidence/staging.ts';
import { demand } from '../../src/problem.ts';
import type { Handlers } from '../router.ts';

export const objectRoutes = {
  async getUpload({ env, params: { project, digest } }) {
    if (await bucketOf(env, project).has(digest)) return { stored: true, parts: [] };
    return { stored: false, parts: [...(await new Staging(env.EVIDENCE, project, digest).sizes()).keys()] };
  },

  async putObject({ env, context, params: { project, digest } }) {
    await bucketOf(env, project).write(digest, uploadOf(context));
    return { object: digest };
  },

  async putPart({ env, context, params }) {
    const part = Number(params.part);
    demand(part < MAX_UPLOAD_PARTS, `an upload has at most ${MAX_UPLOAD_PARTS} parts`, 'too_large');
    await new Staging(env.EVIDENCE, params.project, params.digest).put(part, uploadOf(context));
    return { part };
  },

  async joinParts({ env, body, params: { project, digest } }) {
    if (!(await bucketOf(env, project).has(digest))) await new Staging(env.EVIDENCE, project, digest).join(body.parts);
    return { object: digest };
  },

  async getObject({ env, query: { offset, length }, params: { project, digest } }) {
    const bucket = bucketOf(env, project);
    const headers = { 'content-type': 'application/octet-stream' };
    const range = offset === undefined && length === undefined ? undefined : { offset: offset ?? 0, length };
    if (range && (length === 0 || range.offset >= (await bucket.size(digest)))) return new Response('', { headers });
    return new Response((await bucket.open(digest, range)).body, { headers });
  },
} satisfies Partial<Handlers>;

/** R2 takes a stream only when its length is known. */
function uploadOf({ req }: Context): ReadableStream | Uint8Array {
  const length = Number(req.header('content-length') ?? Number.NaN);
  demand(length >= 0, 'an upload needs a Content-Length header');
  demand(length <= UPLOAD_PART_BYTES, 'one request may upload 32 MiB; send a larger file in parts', 'too_large');
  return req.raw.body ?? new Uint8Array();
}
