import type * as z from 'zod';
import type { Envelope } from '../../../schemas/envelope.ts';
import { type GateSettings, Suite } from '../../../schemas/suite.ts';
import type { Client } from '../../client/client.ts';
import { fingerprint } from '../../evidence/digest.ts';
import { SUITE } from '../../evidence/formats.ts';
import type { SigningKey } from '../../evidence/keys.ts';
import { peek, type Signed, sign } from '../../evidence/signed.ts';
import { isRefusal, validate } from '../../problem.ts';
import { gatesOf, signedGatesOf } from '../../releases/suite.ts';
import { later, timeOf } from '../../time.ts';

export const SUITE_LIFETIME = '90d';

/** A suite without what publishing adds. */
export type SuiteContent = Omit<z.input<typeof Suite>, 'project' | 'revision' | 'issued_at' | 'not_after'>;

/** The suite in force, on the API's word. */
export async function suiteInForce(client: Client): Promise<Envelope | undefined> {
  return client.call('getSuite', {}).catch((error) => {
    if (isRefusal(error, 'not_found')) return undefined;
    throw error;
  });
}

export async function currentSuite(client: Client): Promise<Suite | undefined> {
  const envelope = await suiteInForce(client);
  return envelope && peek(SUITE, envelope);
}

export function nextSuite(project: string, content: SuiteContent, current?: Suite, lifetime = SUITE_LIFETIME): Suite {
  const issued_at = timeOf(Date.now());
  const dates = { issued_at, not_after: later(issued_at, lifetime) };
  return validate(Suite, { ...content, project, revision: (current?.revision ?? 0) + 1, ...dates }, 'the suite');
}

/** Signs the content as the project's next suite and puts it in force. Its files must have been uploaded. */
export async function issueSuite(
  client: Client,
  content: SuiteContent,
  key: SigningKey,
  lifetime?: string,
): Promise<Signed<Suite>> {
  const current = await suiteInForce(client);
  return putInForce(
    client,
    nextSuite(client.project, content, current && peek(SUITE, current), lifetime),
    current,
    key,
  );
}

export async function putInForce(
  client: Client,
  suite: Suite,
  current: Envelope | undefined,
  key: SigningKey,
): Promise<Signed<Suite>> {
  const signed = sign(SUITE, { ...suite, gates: gatesToSign(suite, current) }, key);
  await client.call('putSuite', { body: signed.envelope });
  return signed;
}

/** A gate that has not changed is signed as it was, so that the default of a newer setting expires no approval. */
export function gatesToSign({ gates }: Suite, current: Envelope | undefined): GateSettings[] {
  const earlier = current ? gatesOf(peek(SUITE, current), signedGatesOf(current)) : [];
  return gates.map((gate) => {
    const same = earlier.find(
      ({ settings }) => fingerprint({ ...settings, limits: gate.limits }) === fingerprint(gate),
    );
    return same ? { ...same.signed, limits: gate.limits } : gate;
  });
}
