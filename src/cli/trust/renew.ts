import { SUITE } from '../../evidence/formats.ts';
import { open } from '../../evidence/signed.ts';
import { later, timeOf } from '../../time.ts';
import type { ProjectFlags } from '../flags.ts';
import { Home } from '../project/home.ts';
import { TRUST_LIFETIME } from '../project/identity.ts';
import { changeTrust, trustInForce } from '../project/trust-file.ts';
import { nextSuite, putInForce } from '../suite/issue.ts';
import { answer } from '../terminal.ts';

interface Renewed {
  revision: number;
  not_after: string;
}

export async function renewCommand(what: 'trust' | 'suite', flags: ProjectFlags & { for?: string }): Promise<void> {
  const { revision, not_after } = await (what === 'trust' ? renewTrust : renewSuite)(await Home.open(flags), flags.for);
  const name = what === 'trust' ? 'trust file' : what;
  answer(flags, { revision, not_after }, `Revision ${revision} of the ${name} is in force until ${not_after}.`);
}

async function renewTrust(home: Home, lifetime = TRUST_LIFETIME): Promise<Renewed> {
  return (await changeTrust(home, () => ({ not_after: later(timeOf(Date.now()), lifetime) }))).body;
}

async function renewSuite(home: Home, lifetime?: string): Promise<Renewed> {
  const [key, client] = [await home.key('policy'), await home.client()];
  // Its signature is checked first, or the API could have the policy key sign whatever it liked.
  const current = open(SUITE, await client.call('getSuite', {}), (await trustInForce(home, client)).body);
  const asLongAgain = timeOf(Date.now() + Date.parse(current.body.not_after) - Date.parse(current.body.issued_at));
  const next = nextSuite(home.project, current.body, current.body, lifetime);
  return (await putInForce(client, lifetime ? next : { ...next, not_after: asLongAgain }, current, key)).body;
}
