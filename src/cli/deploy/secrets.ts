import { existsSync } from 'node:fs';
import { WebhookSecret } from '../../../schemas/webhooks.ts';
import { demand, validate } from '../../problem.ts';
import { newWebhookSecret } from '../../webhooks/secrets.ts';
import { readText, writeSecret } from '../files.ts';
import { Home } from '../project/home.ts';
import { say } from '../terminal.ts';

export async function secretCommand(name: string, flags: { config?: string }): Promise<void> {
  const path = (await Home.open(flags)).secret(validate(WebhookSecret, name, name));
  if (!existsSync(path)) await writeSecret(path, `${newWebhookSecret()}\n`);
  say((await readText(path)).trim());
}

/** Neither Worker gets the other's key, or any key that signs a trust file, suite or exception. */
export async function workerSecretsCommand(flags: { config?: string; verifier?: boolean }): Promise<void> {
  demand(!process.stdout.isTTY, 'this prints private keys; pipe it to `wrangler secret bulk`');
  const home = await Home.open(flags);
  const own = flags.verifier
    ? { VERIFIER_KEY: await home.pem('verifier'), VERIFIER_TOKEN: await home.token('verifier') }
    : { EVALUATOR_KEY: await home.pem('evaluator'), ...(await home.webhookSecrets()) };
  say(JSON.stringify({ ROOT_PUBLIC_KEY: await readText(home.rootFile), ...own }));
}
