import { milliseconds } from '../../../schemas/common.ts';
import { callKey, type Round } from '../../calls/round.ts';
import { sha256 } from '../../evidence/digest.ts';
import { type EmbeddingsModel, embeddingsProtocol, floatsOf } from '../../protocols/embeddings.ts';
import { scratchMap } from '../../workflow/scratch-map.ts';
import { collect } from './collect.ts';
import type { PromptEntry } from './prompts.ts';
import type { GoldenRun } from './run.ts';
import { type Embed, normalise, trigrams } from './vectors.ts';

export interface Vectors {
  embed: Embed;
  /** The code of why one of these texts has no vector, if one has none. */
  fault(texts: string[]): string | undefined;
}

// A call's key is a tag of its round, since rounds may not share keys, and then the name of its vector.
const TAG_LENGTH = 6;

/** The vectors that `fetchVectors` has stored, or trigrams when the suite names no embeddings model. */
export function vectorsOf({ settings: { embeddings }, context }: GoldenRun): Vectors {
  if (!embeddings) return { embed: trigrams, fault: () => undefined };
  const stored = (text: string): Uint8Array | undefined => context.scratch.get(`vector/${nameOf(text, embeddings)}`);
  return {
    embed: (text) => floatsOf(stored(text) as Uint8Array),
    fault(texts) {
      const missing = texts.find((text) => !stored(text));
      if (missing === undefined) return undefined;
      return `embeddings_${scratchMap<string>(context, 'vector-error').get(nameOf(missing, embeddings))}`;
    },
  };
}

/** Has the embeddings endpoint, if the suite names one, turn texts into vectors. */
export async function fetchVectors(
  { settings, context }: GoldenRun,
  name: string,
  pages: PromptEntry[][],
  textsOf: (entry: PromptEntry) => string[],
): Promise<void> {
  const { embeddings } = settings;
  if (!embeddings || pages.length === 0) return;
  const tag = sha256(name).slice(0, TAG_LENGTH);
  const round: Round<string, Float32Array> = {
    name,
    endpoint: 'embeddings',
    pages: pages.map((page) => async () => {
      return [...new Set(page.flatMap(textsOf))].map((input) => ({ key: tag + nameOf(input, embeddings), input }));
    }),
    batch: 8,
    auxiliary: true,
    ...embeddingsProtocol(embeddings, milliseconds(settings.timeout)),
  };
  await collect(context, round, (key, collected) => {
    const vector = key.slice(TAG_LENGTH);
    if ('error' in collected) scratchMap<string>(context, 'vector-error').set(vector, collected.error);
    else context.scratch.set(`vector/${vector}`, new Uint8Array(normalise(collected.answer).buffer));
  });
}

function nameOf(text: string, { model, dimensions }: EmbeddingsModel): string {
  return callKey(sha256(JSON.stringify([model, dimensions, text]))).slice(TAG_LENGTH);
}
