import { existsSync } from 'node:fs';
import type { Envelope } from '../../../schemas/envelope.ts';
import type { Trust } from '../../../schemas/trust.ts';
import type { Client } from '../../client/client.ts';
import { findSigner } from '../../evidence/dsse.ts';
import { TRUST } from '../../evidence/formats.ts';
import type { SigningKey } from '../../evidence/keys.ts';
import { openTrust, parseEnvelope, peek, type Signed, sign } from '../../evidence/signed.ts';
import { demand, ignoreRefusal, isRefusal, messageOf, Problem } from '../../problem.ts';
import { timeOf } from '../../time.ts';
import { readInput, writeSecret } from '../files.ts';
import { warn } from '../terminal.ts';
import type { Home } from './home.ts';
import { listAsSharing } from './shared-state.ts';
import { mergeTrust } from './trust-merge.ts';

export const TRUST_FILE = 'trust.dsse.json';

export async function saveTrust(home: Home, { envelope }: Signed<Trust>): Promise<void> {
  await writeSecret(home.secret(TRUST_FILE), JSON.stringify(envelope));
  await listAsSharing(home);
}

/** The folder's copy of the trust file, unchecked. */
export async function savedTrust(home: Home): Promise<Envelope | undefined> {
  const path = home.secret(TRUST_FILE);
  return existsSync(path) ? parseEnvelope(await readInput(path), path) : undefined;
}

/**
 * The trust file in force, checked against the root key, once the deployment's and the folder's agree. Either may be
 * behind: the deployment is new or its storage was restored, or the file was changed from another folder.
 */
export async function trustInForce(home: Home, client: Client): Promise<Signed<Trust>> {
  const saved = await savedTrust(home);
  const envelope = await client.call('getTrust', {}).catch(async (error) => {
    if (!isRefusal(error, 'unauthenticated') || !saved) throw error;
    await client.call('putTrust', { body: saved }).catch((refusal) => {
      if (!isRefusal(refusal, 'conflict')) throw refusal;
      throw new Problem(
        'conflict',
        `${error.message}, and ${home.secret(TRUST_FILE)} is out of date: ${refusal.message}`,
      );
    });
    return saved;
  });
  const served = openTrust(envelope, await home.root(), home.project);
  return !saved || saved.payload === envelope.payload ? served : reconcile(home, client, served, saved);
}

/** Signs and publishes the next revision. */
export async function changeTrust(
  home: Home,
  change: (trust: Trust) => Partial<Trust> | Promise<Partial<Trust>>,
): Promise<Signed<Trust>> {
  const [client, root] = [await home.client(), await rootKeyOf(home)];
  const { body } = await trustInForce(home, client).catch(async (error) => {
    if (!isRefusal(error, 'invalid')) throw error;
    return { body: await trustToRenew(home, client, error) };
  });
  const next = sign(
    TRUST,
    { ...body, ...(await change(body)), revision: body.revision + 1, issued_at: timeOf(Date.now()) },
    root,
  );
  await publishTrust(home, client, next);
  return next;
}

async function publishTrust(home: Home, client: Client, trust: Signed<Trust>): Promise<void> {
  await client.call('putTrust', { body: trust.envelope });
  await saveTrust(home, trust);
}

async function reconcile(
  home: Home,
  client: Client,
  served: Signed<Trust>,
  envelope: Envelope,
): Promise<Signed<Trust>> {
  const path = home.secret(TRUST_FILE);
  const roots = await home.roots();
  const signer = findSigner(envelope, roots)?.signer;
  demand(signer, `no root key of this folder signed ${path}; remove it to go by the deployment's`, 'conflict');
  const saved = openTrust(envelope, signer, home.project);
  const merged = mergeTrust(served.body, saved.body, Date.now());
  if (merged === served.body) {
    // A CI job may mount its secrets read-only.
    await saveTrust(home, served).catch((error) => warn(`${path} could not be updated: ${messageOf(error)}`));
    return served;
  }

  const lacking = `the deployment's trust file (revision ${served.body.revision}) lacks changes in ${path} (revision ${saved.body.revision})`;
  const isReady = merged === saved.body && signer === roots[0];
  demand(isReady || home.hasKey('root'), `${lacking}; run this again with the root key, to merge them`, 'conflict');
  const next = isReady ? saved : sign(TRUST, merged, await rootKeyOf(home));
  await publishTrust(home, client, next);
  warn(`As ${lacking}, revision ${next.body.revision} is now in force. Check its tokens with lockgate trust show.`);
  return next;
}

/** What to renew when the trust file has expired, or an earlier root key signed it and so no token works. */
async function trustToRenew(home: Home, client: Client, cause: Error): Promise<Trust> {
  const saved = await savedTrust(home);
  if (!saved) throw cause;
  const served = await client.call('getTrust', {}).catch(ignoreRefusal('unauthenticated'));
  const body = peek(TRUST, saved);
  return served ? mergeTrust(openTrust(served, await home.root(), home.project).body, body, Date.now()) : body;
}

async function rootKeyOf(home: Home): Promise<SigningKey> {
  const key = await home.key('root');
  demand(key.publicKey === (await home.root()), 'the root key is not the one that root.pub.pem names', 'conflict');
  return key;
}
