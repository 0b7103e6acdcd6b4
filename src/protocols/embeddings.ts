import * as z from 'zod';
import type { GoldenSettings } from '../../schemas/gates/golden.ts';
import { BadReply } from '../calls/failures.ts';
import type { Protocol } from '../calls/round.ts';
import { expectShape, MEDIA_TYPES, readReply } from './reply.ts';

export type EmbeddingsModel = NonNullable<GoldenSettings['embeddings']>;

const EmbeddingsReply = z.object({
  model: z.string().optional(),
  data: z.array(z.object({ index: z.int(), embedding: z.union([z.string(), z.array(z.number())]) })),
});

/** OpenAI's embeddings. */
export function embeddingsProtocol(
  { model, version = model, dimensions }: EmbeddingsModel,
  timeoutMs: number,
): Protocol<string, Float32Array> {
  return {
    request(texts) {
      // Endpoints refuse an empty input, and an empty answer needs a vector too.
      const input = texts.map((text) => (text.trim() ? text : '(empty)'));
      return JSON.stringify({ model, input, dimensions, encoding_format: 'base64' });
    },
    read: (reply) => readReply(reply, { framing: 'json', versionAt: ['$.model'], version }, vectorsIn),
    mediaTypes: MEDIA_TYPES.json,
    timeoutMs,
    maxReplyBytes: 2 ** 20,
  };
}

/** Copies, since a view of floats must start at a multiple of four bytes. */
export function floatsOf(bytes: Uint8Array): Float32Array {
  return new Float32Array(new Uint8Array(bytes).buffer, 0, Math.floor(bytes.length / 4));
}

function vectorsIn([body]: unknown[]): Float32Array[] {
  return expectShape(EmbeddingsReply, body, 'a list of embeddings')
    .data.toSorted((a, b) => a.index - b.index)
    .map(({ index, embedding }, at) => {
      const vector =
        typeof embedding === 'string' ? floatsOf(Buffer.from(embedding, 'base64')) : Float32Array.from(embedding);
      if (index === at && vector.every(Number.isFinite) && vector.some(Boolean)) return vector;
      throw new BadReply('bad_vector', 'a vector is missing, all zeros or not finite');
    });
}
