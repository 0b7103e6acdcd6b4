import { deleteCookie, getSignedCookie, setSignedCookie } from 'hono/cookie';
import type { CookieOptions } from 'hono/utils/cookie';
import { registryOf } from '../../durable-objects/env.ts';
import type { Project } from '../../durable-objects/project/project.ts';
import { isLocal } from '../../durable-objects/settings.ts';
import { type Digest, Name } from '../../schemas/common.ts';
import { sha256 } from '../../src/evidence/digest.ts';
import { demand, validate } from '../../src/problem.ts';
import { findProject } from '../projects.ts';
import type { Visit } from './frame.tsx';

const COOKIE = 'lockgate';
const SECONDS = 12 * 3600;

/** A signed-in reader of one project. */
export interface Reader {
  name: string;
  project: DurableObjectStub<Project>;
  withText: boolean;
}

/**
 * The cookie holds the token's digest, so it is of no use at the API whatever the token may do. Trust files list those
 * digests, hence the signature.
 */
export async function signIn(visit: Visit, token: string): Promise<void> {
  const tokenHash = sha256(token);
  await registryOf(visit.env).visibleTo(tokenHash, false);
  const value = `${tokenHash}-${Date.now() + SECONDS * 1000}`;
  await setSignedCookie(visit, COOKIE, value, secretOf(visit), { ...optionsOf(visit), maxAge: SECONDS });
}

export function signOut(visit: Visit): void {
  deleteCookie(visit, COOKIE, optionsOf(visit));
}

export async function signedInAs(visit: Visit): Promise<Digest> {
  const value = await getSignedCookie(visit, secretOf(visit), COOKIE, optionsOf(visit).prefix);
  const [tokenHash, until] = (value || '').split('-');
  demand(tokenHash && Date.now() < Number(until), 'sign in first', 'unauthenticated');
  return tokenHash;
}

/** The project is asked at every request, so a token that is withdrawn is signed out at once. */
export async function readerOf(visit: Visit, named = visit.req.param('project')): Promise<Reader> {
  const tokenHash = await signedInAs(visit);
  const name = validate(Name, named, 'the project in the address');
  const project = await findProject(visit.env, name);
  const { scopes } = await project.authorise(tokenHash, ['read']);
  return { name, project, withText: scopes.includes('corpus') };
}

function secretOf({ env }: Visit): string {
  return sha256(`lockgate cookie\n${env.EVALUATOR_KEY}`);
}

/** Only local mode may do without HTTPS. */
function optionsOf({ env }: Visit): CookieOptions {
  return { httpOnly: true, sameSite: 'Lax', path: '/', ...(!isLocal(env) && { secure: true, prefix: 'host' }) };
}
