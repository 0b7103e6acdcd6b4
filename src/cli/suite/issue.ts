import type * as z from 'zod';
import { type GateSettings, Suite } from '../../../schemas/suite.ts';
import type { Client } from '../../client/client.ts';
import { fingerprint } from '../../evidence/digest.ts';
import { SUITE } from '../../evidence/formats.ts';
import type { SigningKey } from '../../evidence/keys.ts';
import { peek, type Signed, sign } from '../../evidence/signed.ts';
import { ignoreRefusal, validate } from '../../problem.ts';
import { gatesOf, signedGatesOf } from '../../releases/suite.ts';
import { later, timeOf } from '../../time.ts';

export const SUITE_LIFETIME = '90d';

/** A suite without what publishing adds. */
export type SuiteContent = Omit<z.input<typeof Suite>, 'project' | 'revision' | 'issued_at' | 'not_after'>;

type CurrentSuite = Pick<Signed<Suite>, 'envelope' | 'body'>;

/** The suite in force as the API serves it. Its signature is not checked. */
export async function suiteInForce(client: Client): Promise<CurrentSuite | undefined> {
  const envelope = await client.call('getSuite', {}).catch(ignoreRefusal('not_found'));
  return envelope && { envelope, body: peek(SUITE, envelope) };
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
  return putInForce(client, nextSuite(client.project, content, current?.body, lifetime), current, key);
}

export async function putInForce(
  client: Client,
  suite: Suite,
  current: CurrentSuite | undefined,
  key: SigningKey,
): Promise<Signed<Suite>> {
  const signed = sign(SUITE, { ...suite, gates: gatesToSign(suite, current) }, key);
  await client.call('putSuite', { body: signed.envelope });
  return signed;
}

/** A gate that has not changed is signed as it was, so that the default of a newer setting expires no approval. */
export function gatesToSign({ gates }: Suite, current: CurrentSuite | undefined): GateSettings[] {
  const earlier = current ? gatesOf(current.body, signedGatesOf(current.envelope)) : [];
  return gates.map((gate) => {
    const same = earlier.find(
      ({ settings }) => fingerprint({ ...settings, limits: gate.limits }) === fingerprint(gate),
    );
    return same ? { ...same.signed, limits: gate.limits } : gate;
  });
}
