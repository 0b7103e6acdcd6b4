import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import type { Source } from '../../schemas/webhooks.ts';
import { demand, messageOf, Problem } from '../problem.ts';
import { toBytes } from '../text/utf8.ts';
import { standardKey } from './secrets.ts';

/** A request as it arrived. Header names are in lower case. */
export interface WebhookRequest {
  headers: Record<string, string | undefined>;
  bytes: Uint8Array;
}

/** Throws unless the holder of the source's secret sent these very bytes. Returns the delivery's ID, if that is signed. */
export function authenticate(source: Source, secret: string, request: WebhookRequest): string | undefined {
  const { headers, bytes } = request;
  switch (source.kind) {
    case 'github':
      // Octokit's verify() takes text, and decoding the body first would change what is checked.
      return checkHeader(request, 'x-hub-signature-256', `sha256=${hmac(secret, bytes)}`);
    case 'huggingface':
      return checkHeader(request, 'x-webhook-secret', secret);
    case 'mlflow':
      // The same scheme as Standard Webhooks under other names, but keyed by the secret's own bytes.
      return checkStandard(new Webhook(toBytes(secret), { format: 'raw' }), bytes, {
        'webhook-id': headers['x-mlflow-delivery-id'],
        'webhook-timestamp': headers['x-mlflow-timestamp'],
        'webhook-signature': headers['x-mlflow-signature'],
      });
    default:
      // The secret chooses between GitLab's two schemes, so that a sender cannot pick the weaker.
      if (source.kind === 'gitlab' && !secret.startsWith('whsec_'))
        return checkHeader(request, 'x-gitlab-token', secret);
      return checkStandard(standardKey(secret, source.secret), bytes, headers);
  }
}

/** The headers of a Standard Webhook. `id` must stay the same when the body is sent again. */
export function signedHeaders(key: Webhook, id: string, body: string, now: number): Record<string, string> {
  return {
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now / 1000)),
    'webhook-signature': key.sign(id, new Date(now), body),
  };
}

function checkStandard(key: Webhook, bytes: Uint8Array, headers: WebhookRequest['headers']): string | undefined {
  try {
    key.verify(bytes, headers as Record<string, string>, { jsonParse: false });
  } catch (error) {
    throw new Problem('unauthenticated', `the signature does not hold: ${messageOf(error).toLowerCase()}`);
  }
  return headers['webhook-id'];
}

function checkHeader({ headers }: WebhookRequest, name: string, expected: string): undefined {
  const given = headers[name];
  demand(given, `the header ${name} is missing; give the sender its secret`, 'unauthenticated');
  // Hashing first makes the lengths equal, so not even the secret's length shows in the timing.
  const hash = (text: string): Buffer => createHash('sha256').update(text).digest();
  demand(timingSafeEqual(hash(given), hash(expected)), `the header ${name} does not match`, 'unauthenticated');
}

function hmac(secret: string, bytes: Uint8Array): string {
  return createHmac('sha256', secret).update(bytes).digest('hex');
}
