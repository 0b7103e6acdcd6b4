import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { Name } from '../../../schemas/common.ts';
import { demand, validate } from '../../problem.ts';
import { writeWranglerConfig } from '../deploy/wrangler.ts';
import { writeJson, writeOutput, writeSecret } from '../files.ts';
import { editorSchema } from '../suite/config.ts';
import { notePublished } from '../suite/stale.ts';
import { answer } from '../terminal.ts';
import { CONFIG_FILE, Home } from './home.ts';
import { firstTrust, type Identity, KEY_NAMES, newIdentity, publicPem, TOKEN_NAMES } from './identity.ts';
import { shareState } from './shared-state.ts';
import { SCHEMA_FILE, startingSuite } from './template.ts';
import { saveTrust, TRUST_FILE } from './trust-file.ts';

interface InitFlags {
  dir: string;
  beside?: string;
  json?: boolean;
}

export async function initCommand(name: string | undefined, flags: InitFlags): Promise<void> {
  const guessed = basename(resolve(flags.dir))
    .toLowerCase()
    .replace(/[^a-z0-9_-]+/g, '-');
  const project = validate(Name, name ?? guessed, `the project's name, ${name ?? guessed}`);
  const home = new Home(join(flags.dir, CONFIG_FILE), project);
  const taken = [home.rootFile, home.secret(TRUST_FILE)].find(existsSync);
  demand(!taken, `${taken} is there already, so this folder has a project; nothing was changed`);

  await writeIdentity(home, await identityFor(home, flags.beside));
  await writeJson(join(home.folder, SCHEMA_FILE), editorSchema());
  if (!existsSync(home.config)) await writeOutput(home.config, startingSuite(project));
  await notePublished(home);
  await (flags.beside ? shareState(home, flags.beside) : writeWranglerConfig(home.folder));

  const secrets = dirname(home.secret('root.pem'));
  answer(
    flags,
    { project, config: resolve(home.config), root: home.rootFile, secrets },
    [
      `Made the project ${project}. Its keys and tokens are in ${secrets}, which git ignores; back it up.`,
      `Next: edit ${home.config}, start lockgate dev, and run lockgate publish.`,
    ].join('\n'),
  );
}

export async function writeIdentity(home: Home, identity: Identity): Promise<void> {
  for (const name of KEY_NAMES) await writeSecret(home.secret(`${name}.pem`), identity.keys[name]);
  for (const name of TOKEN_NAMES) await writeSecret(home.secret(`${name}.token`), `${identity.tokens[name]}\n`);
  await saveTrust(home, firstTrust(home.project, identity));
  await writeOutput(home.rootFile, publicPem(identity.keys.root));
}

/** A key that the folder has already is kept. Projects of one deployment share its root key and its Workers' secrets. */
async function identityFor(home: Home, beside: string | undefined): Promise<Identity> {
  const identity = newIdentity();
  if (beside) {
    const other = home.inFolder(beside);
    for (const name of ['root', 'evaluator', 'verifier'] as const) identity.keys[name] = await other.pem(name);
    identity.tokens.verifier = await other.token('verifier');
  }
  for (const name of KEY_NAMES) if (home.hasKey(name)) identity.keys[name] = await home.pem(name);
  return identity;
}
