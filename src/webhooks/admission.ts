import type { Suite } from '../../schemas/suite.ts';
import type { Trust } from '../../schemas/trust.ts';
import type { DigestField } from '../../schemas/webhooks.ts';
import { checkUrl } from '../calls/url.ts';
import { demand } from '../problem.ts';
import { checkField } from './fields.ts';
import { webhookSecretsOf } from './secrets.ts';

/** What a suite's sources and channels must meet to come into force. */
export function checkWebhooks(suite: Suite, trust: Trust, local: boolean): void {
  checkGranted(webhookSecretsOf(suite), trust);
  for (const source of suite.webhooks ?? []) {
    const { name, release, digest, version, sandbox_image } = source;
    const protection = source.kind === 'github' ? source.protection : undefined;
    const fields: Record<string, DigestField | null | undefined> = {
      release,
      digest,
      version,
      sandbox_image,
      'protection.release': protection?.release,
      'protection.digest': protection?.digest,
    };
    for (const [part, field] of Object.entries(fields))
      if (field) checkField(field, `the ${part} of the source ${name}`);
    if (protection) checkUrl(protection.api.replace(/\/?$/, '/'), local);
  }
  for (const { name, url, format } of suite.notifications ?? []) {
    if (typeof url !== 'string') continue;
    const exposed = `the URL of the channel ${name} is a credential, and readers see the suite; give it as a secret`;
    demand(format !== 'slack' || local, exposed);
    checkUrl(url, local);
  }
}

/** Projects share a Worker's secrets, so only the root key can give one to a project, and it can take one back. */
export function checkGranted(secrets: string[], trust: Trust): void {
  const foreign = secrets.find((name) => !trust.credentials.includes(name));
  demand(!foreign, `the suite uses ${foreign}, which the trust file does not grant to this project`);
}
