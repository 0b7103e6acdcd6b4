import type { Suite } from '../../../schemas/suite.ts';
import { credentialsOf } from '../../calls/destination.ts';
import type { Signed } from '../../evidence/signed.ts';
import { demand, messageOf } from '../../problem.ts';
import { webhookSecretsOf } from '../../webhooks/secrets.ts';
import type { ProjectFlags } from '../flags.ts';
import { Home } from '../project/home.ts';
import { changeTrust, trustInForce } from '../project/trust-file.ts';
import { answer, warn } from '../terminal.ts';
import { readDraft } from './config.ts';
import { nextSuite, putInForce, suiteInForce } from './issue.ts';
import { conflictOf, notePublished } from './stale.ts';

export async function publishCommand(flags: ProjectFlags & { replace?: number }): Promise<void> {
  const { body, object } = await publish(await Home.open(flags), flags.replace);
  const { project, revision, not_after } = body;
  const gates = body.gates.map(({ name, kind, files }) => ({ name, kind, files }));
  const text = `Revision ${revision} of ${project}'s suite is in force until ${not_after}: ${gates.map(({ name }) => name).join(', ')}.`;
  answer(flags, { project, revision, object, not_after, gates }, text);
}

/** Uploads what lockgate.yaml names, and signs it as the project's next suite. The revision `replace` may be undone without a conflict. */
export async function publish(home: Home, replace?: number): Promise<Signed<Suite>> {
  const [key, client] = [await home.key('policy'), await home.client()];
  const { content, lifetime, uploads } = await readDraft(home.config, key);
  const { credentials } = (await trustInForce(home, client)).body;
  const inForce = await suiteInForce(client);
  const current = inForce?.body;
  const suite = nextSuite(home.project, content, current, lifetime);
  const conflict = current && current.revision !== replace && (await conflictOf(home, client, current, suite));
  demand(!conflict, `${conflict}`, 'conflict');

  const used = [...suite.gates.flatMap(credentialsOf), ...webhookSecretsOf(suite)];
  const lacking = [...new Set(used)].filter((name) => !credentials.includes(name));
  if (lacking.length > 0 && home.hasKey('root')) {
    await changeTrust(home, (trust) => ({ credentials: [...trust.credentials, ...lacking] }));
    warn(`The root key has granted ${lacking.join(', ')} to ${home.project}.`);
  }
  await uploads.sendTo(client);
  // The revision follows the one that was checked, so the deployment refuses it if another has come in since.
  const signed = await putInForce(client, nextSuite(home.project, content, current, lifetime), inForce, key);
  // The suite is in force by now, so a read-only checkout is no failure.
  await notePublished(home, signed.object).catch((error) => warn(`lockgate.lock was not updated: ${messageOf(error)}`));
  return signed;
}
