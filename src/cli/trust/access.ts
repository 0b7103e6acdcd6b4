import { Token, Trust } from '../../../schemas/trust.ts';
import { sha256 } from '../../evidence/digest.ts';
import { demand, validate } from '../../problem.ts';
import { later, timeOf } from '../../time.ts';
import { writeSecret } from '../files.ts';
import type { ProjectFlags } from '../flags.ts';
import { Home } from '../project/home.ts';
import { newToken } from '../project/identity.ts';
import { changeTrust } from '../project/trust-file.ts';
import { answer } from '../terminal.ts';

/** The token goes to a file, never to the terminal, whose output CI systems keep. */
export async function issueCommand(
  name: string,
  flags: ProjectFlags & { scopes: string[]; for?: string },
): Promise<void> {
  const home = await Home.open(flags);
  const secret = newToken();
  const not_after = flags.for && later(timeOf(Date.now()), flags.for);
  const token = validate(Token, { name, sha256: sha256(secret), scopes: flags.scopes, not_after }, 'the token');
  await changeTrust(home, ({ tokens }) => {
    demand(!tokens.some((each) => each.name === name), `there is a token ${name} already; withdraw it first`);
    return { tokens: [...tokens, token] };
  });
  const path = home.secret(`${name}.token`);
  await writeSecret(path, `${secret}\n`);
  answer(flags, { name, scopes: token.scopes, not_after, path }, `The token ${name} is in ${path}.`);
}

export async function withdrawCommand(name: string, flags: ProjectFlags): Promise<void> {
  await changeTrust(await Home.open(flags), ({ tokens }) => {
    const kept = tokens.filter((each) => each.name !== name);
    demand(kept.length < tokens.length, `there is no token ${name}; lockgate trust show lists them`);
    return { tokens: kept };
  });
  answer(flags, { name }, `The token ${name} no longer works.`);
}

export async function grantCommand(name: string, flags: ProjectFlags): Promise<void> {
  const credential = validate(Trust.shape.credentials.unwrap().element, name, 'the credential');
  const home = await Home.open(flags);
  const { body } = await changeTrust(home, ({ credentials }) => ({
    credentials: [...new Set([...credentials, credential])],
  }));
  answer(flags, { credentials: body.credentials }, `The suite of ${home.project} may use ${credential}.`);
}
