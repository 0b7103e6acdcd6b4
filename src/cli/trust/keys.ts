import { existsSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Role, Trust } from '../../../schemas/trust.ts';
import { keyId, type PublicKey, publicKeyOf } from '../../evidence/keys.ts';
import { demand } from '../../problem.ts';
import { timeOf } from '../../time.ts';
import { readPublicKey, writeOutput, writeSecret } from '../files.ts';
import type { ProjectFlags } from '../flags.ts';
import { Home } from '../project/home.ts';
import { type KeyName, newKey, publicPem } from '../project/identity.ts';
import { changeTrust, saveTrust, trustInForce } from '../project/trust-file.ts';
import { answer } from '../terminal.ts';

const WORKER_SECRETS: Partial<Record<KeyName, string>> = {
  root: "both Workers' ROOT_PUBLIC_KEY",
  evaluator: "the API Worker's EVALUATOR_KEY",
  verifier: "the verifier's VERIFIER_KEY",
};

/** The new key is written only once it is trusted, and the old one is kept beside it. */
export async function keygenCommand(role: KeyName, flags: ProjectFlags & { from?: string }): Promise<void> {
  const home = await Home.open(flags);
  const pem = flags.from ? await home.inFolder(flags.from).pem(role) : newKey();
  const publicKey = publicKeyOf(pem, 'the new key');
  const [path, id] = [home.secret(`${role}.pem`), keyId(publicKey)];
  const former = existsSync(path) ? keyId(await readPublicKey(path)) : undefined;
  demand(former !== id, `${path} is that key already`);

  // No token works between the Workers' change of root and the renewal, so the trust file is fetched now.
  if (role === 'root') await saveTrust(home, await trustInForce(home, await home.client()));
  else await changeTrust(home, (trust) => withKey(trust, role, publicKey));
  if (former) await copyFile(path, home.secret(`${role}-${former}.pem`));
  await writeSecret(path, pem);
  if (role === 'root') await replaceRoot(home, pem);

  const secret = WORKER_SECRETS[role];
  const last =
    role === 'root' ? 'renew trust, in every project' : former && `trust retire ${former}, once it signs no more`;
  const lines = [
    `The new ${role} key, ${id}, is in ${path}.`,
    secret && `In each other project of the deployment: lockgate keygen ${role} --from ${home.folder}`,
    secret && `Then set ${secret}, or start lockgate dev again.`,
    last && `Last: lockgate ${last}.`,
  ];
  answer(flags, { role, id, path, former }, lines.filter(Boolean).join('\n'));
}

async function replaceRoot(home: Home, pem: string): Promise<void> {
  await copyFile(home.rootFile, join(home.folder, `root-${keyId(await home.root())}.pub.pem`));
  await writeOutput(home.rootFile, publicPem(pem));
}

export async function addKeyCommand(role: Role, path: string, flags: ProjectFlags): Promise<void> {
  const publicKey = await readPublicKey(path);
  await changeTrust(await Home.open(flags), (trust) => withKey(trust, role, publicKey));
  answer(flags, { role, id: keyId(publicKey) }, `The ${role} key ${keyId(publicKey)} is trusted.`);
}

export async function retireCommand(id: string, flags: ProjectFlags): Promise<void> {
  const now = timeOf(Date.now());
  await changeTrust(await Home.open(flags), (trust) => {
    checkListed(trust, id);
    return { keys: trust.keys.map((key) => (keyId(key.public_key) === id ? { retired_at: now, ...key } : key)) };
  });
  answer(flags, { id }, `The key ${id} can sign nothing more. What it has signed stays valid.`);
}

export function checkListed({ keys }: Trust, id: string): void {
  const listed = keys.some(({ public_key }) => keyId(public_key) === id);
  demand(listed, `the trust file has no key ${id}; lockgate trust show lists them`);
}

function withKey({ keys }: Trust, role: Role, public_key: PublicKey): Partial<Trust> {
  const known = keys.some((key) => key.role === role && key.public_key === public_key);
  demand(!known, `the trust file has the ${role} key ${keyId(public_key)} already`);
  return { keys: [...keys, { role, public_key }] };
}
