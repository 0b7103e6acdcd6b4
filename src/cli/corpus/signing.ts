import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Digest } from '../../../schemas/common.ts';
import type { Policy } from '../../../schemas/gates/multilingual.ts';
import { isSignedBy, type SigningKey, signingKey } from '../../evidence/keys.ts';
import { demand } from '../../problem.ts';
import { readInput, readText, writeOutput, writeSecret } from '../files.ts';
import { newKey } from '../project/identity.ts';
import { warn } from '../terminal.ts';

const PROJECT_KEY = join('.lockgate', 'policy.pem');

interface PolicyFiles {
  policy: string;
  signature: string;
  public_key: string;
}

/** policy.json has policy.sig and policy.pub beside it. */
export function policyFiles(policy: string): PolicyFiles {
  const stem = policy.replace(/\.json$/i, '');
  return { policy, signature: `${stem}.sig`, public_key: `${stem}.pub` };
}

/** In the specification's format: a detached signature and a raw public key, each in base64. */
export async function writeSignedPolicy(path: string, bytes: Uint8Array, key: SigningKey): Promise<PolicyFiles> {
  const files = policyFiles(path);
  await writeOutput(files.policy, bytes);
  await writeOutput(files.signature, `${Buffer.from(key.sign(bytes)).toString('base64')}\n`);
  await writeOutput(files.public_key, `${key.publicKey}\n`);
  return files;
}

export async function readSignedPolicy({ policy, signature, public_key }: PolicyFiles): Promise<Uint8Array> {
  const bytes = await readInput(policy);
  demand(existsSync(signature), `there is no signature ${signature}; make one with: lockgate policy sign ${policy}`);
  const key = await readBase64(public_key, 32, 'public key');
  const signed = isSignedBy(key.toString('base64'), await readBase64(signature, 64, 'signature'), bytes);
  demand(signed, `the signature in ${signature} is not one of ${policy} by the key in ${public_key}`);
  return bytes;
}

export function checkNames(
  { case_manifest_sha256: named }: Policy,
  manifest: Digest,
  path: string,
  corpus: string[],
): void {
  demand(
    manifest === named,
    `the case manifest has the digest ${manifest}, but ${path} names ${named}; ` +
      `if the change is meant, run: lockgate policy sign ${path} --cases ${corpus.join(' ')}`,
  );
}

async function readBase64(path: string, length: number, what: string): Promise<Buffer> {
  const text = (await readText(path)).replace(/\s/g, '');
  const bytes = Buffer.from(text, 'base64');
  const sound = z.base64().safeParse(text).success && bytes.length === length;
  demand(sound, `${path} is not an Ed25519 ${what}: expected ${length} bytes in base64`);
  return bytes;
}

export async function policyKey(chosen: string | undefined): Promise<SigningKey> {
  const path = chosen ?? PROJECT_KEY;
  if (!chosen && !existsSync(path)) {
    await writeSecret(path, newKey());
    warn(`Made a policy key: ${path}`);
  }
  return signingKey(await readText(path), path);
}
