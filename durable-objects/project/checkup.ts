import type { GateSettings } from '../../schemas/suite.ts';
import type { Role } from '../../schemas/trust.ts';
import type { Check, CheckIn } from '../../schemas/upkeep.ts';
import { credentialsOf } from '../../src/calls/destination.ts';
import { keyId } from '../../src/evidence/keys.ts';
import { whyCannotSign } from '../../src/evidence/trust.ts';
import { urlOf } from '../../src/notifications/send.ts';
import { demand, messageOf } from '../../src/problem.ts';
import { alertOn, watchedGates } from '../../src/production/sighting.ts';
import { suiteObjections } from '../../src/releases/admission.ts';
import { expiryOf, timeOf } from '../../src/time.ts';
import { checkWebhooks } from '../../src/webhooks/admission.ts';
import { appKeyOf } from '../../src/webhooks/protection.ts';
import { secretOf, standardKey } from '../../src/webhooks/secrets.ts';
import { bucketOf, evaluatorKeyOf, registryOf } from '../env.ts';
import { isLocal, rootKeyOf } from '../settings.ts';
import type { Ledger } from './ledger.ts';
import { productionOf } from './production.ts';
import type { Services } from './services.ts';

/** Three missed ticks. */
const SILENCE_MS = 16 * 60_000;
const STUCK_MS = 60 * 60_000;

type Deployment = Services & { now: number };

/** Each says what it found, or throws what is wrong and how to mend it. */
const CHECKS: Record<string, (deployment: Deployment) => string | Promise<string>> = {
  bucket,
  'trust file': trustFile,
  suite,
  'evaluator key': ({ ledger, env, now }) => trustedKey(ledger, 'evaluator', evaluatorKeyOf(env).publicKey, now),
  'endpoint credentials': endpointCredentials,
  'webhook secrets': webhookSecrets,
  cron,
  verifier,
  notifications,
  production,
};

export async function checkUp(deployment: Deployment): Promise<Check[]> {
  const checks: Check[] = [];
  for (const [name, check] of Object.entries(CHECKS)) {
    try {
      checks.push({ name, ok: true, detail: await check(deployment) });
    } catch (error) {
      checks.push({ name, ok: false, detail: messageOf(error) });
    }
  }
  return checks;
}

export function noteCheckIn({ kv, evaluations }: Ledger, { stalled, ...checkIn }: CheckIn, now: number): void {
  const release = stalled && evaluations.find(stalled.release);
  if (release?.stage === 'verifying' && release.evaluated === stalled?.evaluated)
    evaluations.save({ ...release, stalled: stalled?.reason });
  kv.put('check-in', { ...checkIn, at: now });
}

async function bucket({ ledger, env }: Deployment): Promise<string> {
  const found = await bucketOf(env, ledger.project).has(ledger.trust.object);
  demand(found, "EVIDENCE is not the bucket that this project's evidence was written to");
  return "EVIDENCE holds this project's evidence";
}

function trustFile({ ledger, now }: Deployment): string {
  const { revision, not_after } = ledger.trust.body;
  refuse(expiryOf('it', not_after, now), 'run lockgate renew trust');
  return `revision ${revision}, until ${not_after}`;
}

function suite({ ledger, now }: Deployment): string {
  const signed = ledger.currentSuite();
  refuse(suiteObjections(signed, ledger.trust.body, now)[0]?.reason, 'run lockgate publish');
  refuse(expiryOf('it', signed.body.not_after, now), 'run lockgate renew suite');
  return `revision ${signed.body.revision}, until ${signed.body.not_after}`;
}

function trustedKey(ledger: Ledger, role: Role, publicKey: string, now: number): string {
  const remedy = `set ${role.toUpperCase()}_KEY to a key that the trust file names`;
  refuse(whyCannotSign(ledger.trust.body, role, publicKey, now), remedy);
  return `${keyId(publicKey)} is trusted`;
}

function endpointCredentials({ ledger, env }: Deployment): string {
  const names = credentialsIn(ledger.suite?.body.gates ?? []);
  const missing = names.filter((name) => !Reflect.get(env, name));
  demand(missing.length === 0, `the API Worker lacks ${missing.join(', ')}`);
  return names.join(', ') || 'none are needed';
}

function webhookSecrets({ ledger, env }: Deployment): string {
  const { webhooks = [], notifications: channels = [] } = ledger.suite?.body ?? {};
  if (ledger.suite) checkWebhooks(ledger.suite.body, ledger.trust.body, isLocal(env));
  for (const source of webhooks) {
    const secret = secretOf(env, source.secret);
    if (source.kind === 'standard' || (source.kind === 'gitlab' && secret.startsWith('whsec_')))
      standardKey(secret, source.secret);
    const key = source.kind === 'github' && source.protection?.key;
    if (key) appKeyOf(secretOf(env, key), key);
  }
  for (const channel of channels) {
    urlOf(channel, env, isLocal(env));
    if (channel.secret) standardKey(secretOf(env, channel.secret), channel.secret);
  }
  return [...webhooks, ...channels].map(({ name }) => name).join(', ') || 'none are needed';
}

async function cron({ env, now }: Deployment): Promise<string> {
  const at = await registryOf(env).lastTick();
  demand(at, "the API Worker's cron trigger has never fired; a new one can take 20 minutes");
  demand(now - at < SILENCE_MS, `the API Worker's cron trigger last fired at ${timeOf(at)}`);
  return `last fired at ${timeOf(at)}`;
}

function verifier({ ledger, env, now }: Deployment): string {
  const told = ledger.kv.get<CheckIn & { at: number }>('check-in');
  const suspects = 'check that it is deployed, that its cron trigger fires, and its VERIFIER_TOKEN';
  demand(told, `it has never called; ${suspects}`);
  demand(now - told.at < SILENCE_MS, `it last called at ${timeOf(told.at)}; ${suspects}`);
  demand(told.key, told.fault ?? 'it has no key');
  demand(told.root === rootKeyOf(env), "its ROOT_PUBLIC_KEY is not the API Worker's");
  const key = trustedKey(ledger, 'verifier', told.key, now);

  const missing = neededByVerifier(ledger).filter((name) => !told.credentials.includes(name));
  demand(missing.length === 0, `it lacks ${missing.join(', ')}, for spot checks or for reading production`);
  const [oldest] = ledger.evaluations.inStage('verifying', 1);
  const since = oldest && ledger.log.entry(oldest.evaluated ?? 0)?.at;
  const stuck = since && now - Date.parse(since) > STUCK_MS;
  demand(!stuck, `${oldest?.id} has waited for it since ${since}: ${oldest?.stalled ?? 'it has not said why'}`);
  return `${key}; last called at ${timeOf(told.at)}`;
}

function notifications({ notifier, ledger }: Deployment): string {
  const recent = notifier.recent(200);
  const channels = ledger.suite?.body.notifications ?? [];
  for (const { name } of channels) {
    const last = recent.find(({ channel, state, fault }) => channel === name && (fault || state === 'done'));
    demand(!last?.fault, `the last one for ${name} did not arrive: ${last?.fault}`);
  }
  return channels.length > 0 ? 'none is failing' : 'the suite has no channel, so alerts reach the log alone';
}

function production({ ledger }: Deployment): string {
  const { release, gates } = productionOf(ledger);
  if (gates.length === 0) return 'no gate has a production endpoint to read back';
  if (!release) return 'nothing has been promoted yet';
  const alert = gates.map(({ sighting }) => sighting && alertOn(sighting)).find(Boolean);
  demand(!alert, alert ?? '');
  return gates.every(({ sighting }) => sighting) ? `it runs ${release}` : `${release} has not been seen there yet`;
}

function neededByVerifier({ suite: signed }: Ledger): string[] {
  const only = (role: 'candidate' | 'production') => (settings: GateSettings) =>
    ({ ...settings, endpoints: { [role]: Reflect.get(settings.endpoints, role) } }) as GateSettings;
  const spotChecked = signed?.body.gates.filter(({ spot_check }) => spot_check) ?? [];
  const watched = signed ? watchedGates(signed.body) : [];
  return credentialsIn([...spotChecked.map(only('candidate')), ...watched.map(only('production'))]);
}

function credentialsIn(gates: GateSettings[]): string[] {
  return [...new Set(gates.flatMap(credentialsOf))];
}

function refuse(fault: string | undefined, remedy: string): void {
  demand(!fault, `${fault}; ${remedy}`);
}
