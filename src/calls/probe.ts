import type { Observation } from '../../schemas/observation.ts';
import { BadReply, onlyFiltered } from './failures.ts';
import { interpret, observationOf, type Send } from './observations.ts';
import { PROBE_KEY, type Protocol } from './round.ts';

interface Exchange<Answer> {
  observation: Observation;
  read: Answer | BadReply;
}

/** Sends one call once, outside any round. */
export async function askOnce<Input, Answer>(
  protocol: Protocol<Input, Answer>,
  send: Send,
  input: Input,
  key: string = PROBE_KEY,
): Promise<Exchange<Answer>> {
  const tried = await send(protocol.request([input]));
  const observation = observationOf([key], [tried]);
  const read = tried.failure ?? interpret(protocol, observation);
  return { observation, read: read instanceof BadReply ? read : (read[0] as Answer) };
}

/** Sends the protocol's probe, and says why the endpoint is not the one to measure, if it is not. */
export async function probeVersion<Input, Answer>(
  protocol: Protocol<Input, Answer>,
  send: Send,
): Promise<{ observation: Observation; failure?: BadReply }> {
  const { observation, read } = await askOnce(protocol, send, protocol.probe as Input);
  if (read instanceof BadReply) return { observation, failure: read };
  return { observation, failure: protocol.isFromFilter?.(read) ? onlyFiltered() : undefined };
}
