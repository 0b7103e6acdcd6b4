import type { Digest } from '../../../schemas/common.ts';
import { NOT_ASKED } from '../../calls/answers.ts';
import { BadReply } from '../../calls/failures.ts';
import { interpret, readChunk } from '../../calls/observations.ts';
import type { Reading, Round } from '../../calls/round.ts';
import type { GateContext } from '../gate.ts';

/** Why a call has no answer: a code, and the safe name of the version that answered in its place, if one did. */
export interface CallFailure {
  error: string;
  detail?: string;
}

export type Collected<Answer> = Pick<Reading<Answer>, 'chunk' | 'tries'> &
  ({ answer: Answer; ms: number; timedOut?: true } | (CallFailure & { stands?: true }));

/** Asks a round whose answers are too large to hold at once, and hands them to `take` chunk by chunk. */
export async function collect<Input, Answer>(
  context: GateContext,
  round: Round<Input, Answer>,
  take: (key: string, collected: Collected<Answer>) => void,
): Promise<void> {
  const { read, isFromFilter, later: _, ...rest } = round;
  // All that a reading keeps of an answer is whether a filter gave it.
  const readings = await context.ask({
    ...rest,
    read: (...reply) => read(...reply).map((answer) => isFromFilter?.(answer) ?? false),
    isFromFilter: isFromFilter && Boolean,
  });
  const chunks = new Set<Digest>();
  for (const [key, reading] of readings) {
    if (reading === NOT_ASKED) take(key, NOT_ASKED);
    else chunks.add(reading.chunk);
  }

  for (const chunk of [...chunks].sort()) {
    await context.step(`${round.name}-${chunk}`, async () => {
      for (const observation of await readChunk(context.objects, chunk)) {
        const counts = (key: string): boolean => readings.get(key)?.chunk === chunk;
        if (!observation.calls.some(counts)) continue;
        const answers = interpret(round, observation, context.algorithm);
        const detail = answers instanceof BadReply ? answers.detail : undefined;
        for (const [at, key] of observation.calls.entries()) {
          if (!counts(key)) continue;
          const { tries, timedOut, error, stands } = readings.get(key) as Reading<boolean>;
          if (error) take(key, { chunk, tries, error, detail, stands });
          else take(key, { chunk, tries, timedOut, answer: (answers as Answer[])[at] as Answer, ms: observation.ms });
        }
      }
      return null;
    });
  }
}
