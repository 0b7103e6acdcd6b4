import type { Channel, Notice } from '../../schemas/notifications.ts';
import { checkUrl } from '../calls/url.ts';
import { Problem } from '../problem.ts';
import { visible } from '../text/visible.ts';
import { spaced } from '../text/words.ts';
import { secretOf, standardKey } from '../webhooks/secrets.ts';
import { postJson } from '../webhooks/send.ts';
import { signedHeaders } from '../webhooks/signatures.ts';

const SLACK_CHARACTERS = 2900;

export async function sendNotice(
  { id, notice }: { id: string; notice: Notice },
  channel: Channel,
  bindings: object,
  local: boolean,
): Promise<void> {
  const body = JSON.stringify(channel.format === 'slack' ? forSlack(notice) : notice);
  const key = channel.secret && standardKey(secretOf(bindings, channel.secret), channel.secret);
  await postJson(urlOf(channel, bindings, local), key ? signedHeaders(key, id, body, Date.now()) : {}, body);
}

export function urlOf({ url }: Channel, bindings: object, local: boolean): string {
  if (typeof url === 'string') return url;
  const secret = secretOf(bindings, url.secret);
  try {
    checkUrl(`${new URL(secret).origin}/`, local);
  } catch {
    // The check's own message would quote the secret.
    throw new Problem('unavailable', `the Worker secret ${url.secret} is not an HTTPS URL with a public host name`);
  }
  return secret;
}

/** Slack reads <…> as a link or a mention, and a reason may quote a name that users chose. */
function forSlack({ type, data }: Notice): object {
  const text = visible(`${data.project}, ${spaced(type)}: ${data.message}`).slice(0, SLACK_CHARACTERS);
  const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return { text: escaped, mrkdwn: false, unfurl_links: false };
}
