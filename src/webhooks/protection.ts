import { createPrivateKey } from 'node:crypto';
import { sign } from 'hono/jwt';
import * as z from 'zod';
import type { GateAnswer } from '../../schemas/release.ts';
import type { Protection } from '../../schemas/webhooks.ts';
import { parseJson } from '../files/json.ts';
import { demand, isPermanent, Problem, validate } from '../problem.ts';
import { mapQuestion } from './fields.ts';
import { secretOf } from './secrets.ts';
import { postJson } from './send.ts';

const MAX_COMMENT = 1024;

const ReviewRequest = z.object({
  environment: z.string().max(255),
  deployment_callback_url: z.string().max(1000),
  installation: z.object({ id: z.int().positive() }),
});

/** A deployment that GitHub holds until Lockgate approves or rejects it. */
export interface Review {
  callback: string;
  installation: number;
  environment: string;
  /** The release that it would ship, or why that is unknown. */
  question: { id: string; digest?: string } | { fault: string };
}

export interface ReviewDecision {
  state: 'approved' | 'rejected';
  comment: string;
}

export function reviewOf(event: unknown, protection: Protection, repository: string): Review {
  const {
    environment,
    deployment_callback_url: callback,
    installation,
  } = validate(ReviewRequest, event, 'the request');
  // The app's token is sent there.
  const runs = `${apiOf(protection)}/repos/${repository}/actions/runs/`.toLowerCase();
  const isOwn =
    callback.toLowerCase().startsWith(runs) && /^\d+\/deployment_protection_rule$/.test(callback.slice(runs.length));
  demand(isOwn, `the callback is not under ${runs}`, 'forbidden');
  return { callback, installation: installation.id, environment, question: questionOf(event, protection) };
}

/** A request that cannot be mapped is rejected, rather than left to hang for thirty days. */
function questionOf(event: unknown, protection: Protection): Review['question'] {
  try {
    return mapQuestion(protection, event);
  } catch (error) {
    if (!isPermanent(error)) throw error;
    return { fault: error.message };
  }
}

/** Nothing while the release is pending. */
export function reviewDecisionOf({ release, digest, state, reasons, next }: GateAnswer): ReviewDecision | undefined {
  if (state === 'pending') return undefined;
  if (state === 'approved') return { state, comment: `${release} (${digest}) is approved` };
  return {
    state: 'rejected',
    comment: `${release} is ${state}: ${reasons[0]?.replace(/\.$/, '')}. Next: ${next?.command}`,
  };
}

/** Signs in as the app's installation, and returns a function that posts a decision to GitHub. */
export async function signIn(
  review: Review,
  protection: Protection,
  bindings: object,
): Promise<(decision: ReviewDecision) => Promise<unknown>> {
  const headersFor = (token: string): Record<string, string> => ({
    authorization: `Bearer ${token}`,
    accept: 'application/vnd.github+json',
  });
  const now = Math.floor(Date.now() / 1000);
  const claims = { iss: String(protection.app_id), iat: now - 60, exp: now + 480 };
  const jwt = await sign(claims, appKeyOf(secretOf(bindings, protection.key), protection.key), 'RS256');
  const url = `${apiOf(protection)}/app/installations/${review.installation}/access_tokens`;
  const granted = parseJson(await postJson(url, headersFor(jwt), '{}', true), "GitHub's reply");
  const { token } = validate(z.object({ token: z.string() }), granted, "GitHub's reply");

  return ({ state, comment }) => {
    // The comment is shown as Markdown, and a reason may quote a name that users chose.
    const quoted = `Lockgate: \`${comment.replace(/[`\s]+/g, ' ').slice(0, MAX_COMMENT - 12)}\``;
    const body = { environment_name: review.environment, state, comment: quoted };
    return postJson(review.callback, headersFor(token), JSON.stringify(body));
  };
}

/** GitHub issues PKCS#1 keys, and WebCrypto reads only PKCS#8. */
export function appKeyOf(pem: string, name: string): string {
  try {
    return createPrivateKey(pem).export({ type: 'pkcs8', format: 'pem' }) as string;
  } catch {
    throw new Problem('unavailable', `the secret ${name} is not a private key in PEM`);
  }
}

function apiOf({ api }: Protection): string {
  return api.replace(/\/$/, '');
}
