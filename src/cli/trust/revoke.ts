import { Revocation, type Trust } from '../../../schemas/trust.ts';
import type { Client } from '../../client/client.ts';
import { revocationOf } from '../../evidence/trust.ts';
import { demand, validate } from '../../problem.ts';
import { SAMPLING_PREFIX } from '../../releases/evaluation.ts';
import type { ProjectFlags } from '../flags.ts';
import { Home } from '../project/home.ts';
import { changeTrust } from '../project/trust-file.ts';
import { suiteInForce } from '../suite/issue.ts';
import { answer } from '../terminal.ts';
import { checkListed } from './keys.ts';

export async function revokeCommand(
  kind: string,
  name: string,
  flags: ProjectFlags & { reason: string },
): Promise<void> {
  const home = await Home.open(flags);
  const { body } = await changeTrust(home, async (trust) => {
    const target = await lookUp(kind, name, trust, await home.client());
    const revocation = validate(Revocation, { ...target, reason: flags.reason }, 'the revocation');
    const earlier = revocationOf(trust, revocation.kind, revocation.id);
    demand(!earlier, `${earlier} already`, 'conflict');
    return { revocations: [...trust.revocations, revocation] };
  });
  const revocation = body.revocations.at(-1) as Revocation;
  answer(
    flags,
    revocation,
    `The ${revocation.kind} ${revocation.id} is revoked for good, with every approval that rests on it.`,
  );
}

/** A mistyped name must not pass for a revocation, so each kind is looked up first. */
async function lookUp(kind: string, id: string, trust: Trust, client: Client): Promise<object> {
  if (kind === 'release') {
    const { digest, gates } = await client.call('getRelease', { id });
    // What rests on a sampling of production rests on its record. The model that it sampled is not at fault.
    return id.startsWith(SAMPLING_PREFIX) ? { kind: 'object', id: gates[0]?.record } : { kind, id, digest };
  }
  if (kind === 'key') checkListed(trust, id);
  else if (kind === 'object')
    demand((await client.call('getUpload', { digest: id })).stored, `there is no object ${id}`);
  else return { kind: 'object', id: await fileOf(kind, id, client) };
  return { kind, id };
}

async function fileOf(file: string, gate: string, client: Client): Promise<string> {
  const files = (await suiteInForce(client))?.body.gates.find(({ name }) => name === gate)?.files;
  demand(files, `the suite has no gate ${gate}`);
  const digest = new Map(Object.entries(files)).get(file);
  demand(digest, `the gate ${gate} has no ${file}; revoke a key, release, object, ${Object.keys(files).join(' or ')}`);
  return digest;
}
