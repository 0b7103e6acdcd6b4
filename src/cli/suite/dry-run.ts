import type { ReleaseStatus } from '../../../schemas/release.ts';
import type { Suite } from '../../../schemas/suite.ts';
import type { Client } from '../../client/client.ts';
import { objectsOf } from '../../client/objects.ts';
import type { Objects } from '../../evidence/objects.ts';
import { readEnvelope } from '../../evidence/signed.ts';
import { isPermanent, isRefusal } from '../../problem.ts';
import { checkEndpoints } from '../../releases/admission.ts';
import { changedGates, evidenceEnd } from '../../releases/decision.ts';
import { rescore } from '../../releases/rescore.ts';
import { gatesOf, type LoadedSuite, loadSuite, type SuiteGate, targetOf } from '../../releases/suite.ts';
import { describeFinding } from '../../report/findings.ts';
import { firstFew } from '../../text/words.ts';
import { hasPassed, later } from '../../time.ts';
import type { ProjectFlags } from '../flags.ts';
import { Home } from '../project/home.ts';
import { releasesOf } from '../releases/status.ts';
import { answer, formatTable } from '../terminal.ts';
import { describeChanges, differencesBetween } from './changes.ts';
import { readDraft } from './config.ts';
import { gatesToSign, nextSuite, suiteInForce } from './issue.ts';
import { conflictOf } from './stale.ts';

const RECENT = 5;

type NextSuite = Pick<LoadedSuite, 'body' | 'gates'>;

interface Forecast {
  release: string;
  gate: string;
  now: string;
  retried: string;
}

/** Shows what publishing would do. It needs no key, and changes nothing here or in the deployment. */
export async function dryRunCommand(flags: ProjectFlags): Promise<void> {
  const home = await Home.open(flags);
  const client = await home.client();
  const { content, lifetime, uploads } = await readDraft(home.config);
  // A deployment that has never heard of the project knows no token of it either.
  const inForce = await suiteInForce(client).catch((error) => {
    if (!isRefusal(error, 'unauthenticated') || !home.hasKey('root')) throw error;
    return undefined;
  });
  const current = inForce?.body;
  const next = nextSuite(home.project, content, current, lifetime);
  const gates = gatesOf(next, gatesToSign(next, inForce));
  for (const settings of next.gates) checkEndpoints(settings, true);

  const releases: ReleaseStatus[] = [];
  if (current) for await (const release of releasesOf(client)) releases.push(release);
  const changes = describeChanges(differencesBetween(current, next), next);
  const conflict = current && (await conflictOf(home, client, current, next));
  const expiring = await expiringUnder({ body: next, gates }, releases, client);
  const forecasts = await forecastsUnder({ body: next, gates }, releases, uploads.objects(objectsOf(client)));

  const table = { columns: ['release', 'gate', 'now', 'after a retry'], rows: forecasts.map(Object.values) };
  const parts = [
    changes.length > 0
      ? `Revision ${next.revision} would:\n  ${changes.join('\n  ')}`
      : 'Nothing would change but the dates.',
    ...(conflict ? [`It would be refused: ${conflict}`] : []),
    `Approvals that would expire: ${firstFew(expiring, ', ', 20) || 'none'}`,
    ...(forecasts.length > 0 ? [formatTable(table)] : []),
  ];
  answer(flags, { revision: next.revision, changes, conflict, expiring, forecasts }, parts.join('\n\n'));
}

async function expiringUnder(
  { body: suite, gates }: NextSuite,
  releases: ReleaseStatus[],
  client: Client,
): Promise<string[]> {
  const now = Date.now();
  const expiring: string[] = [];
  for (const { release: id, state, rollback_until } of releases) {
    if (state !== 'approved' || rollback_until) continue;
    const decision = await client.call('getDecision', { id });
    if (changedGates(decision, gates).length > 0 || hasPassed(evidenceEnd(decision, suite), now)) expiring.push(id);
  }
  return expiring;
}

async function forecastsUnder(
  { body: suite, gates }: NextSuite,
  releases: ReleaseStatus[],
  objects: Objects,
): Promise<Forecast[]> {
  const forecasts: Forecast[] = [];
  for (const status of releases.filter(({ stage }) => stage === 'decided').slice(0, RECENT)) {
    for (const gate of gates) {
      const { settings } = gate;
      const now = status.gates.find(({ name }) => name === settings.name)?.outcome?.status ?? '-';
      const retried = await forecast(status, gate, suite, objects).catch((error) => {
        if (!isPermanent(error)) throw error;
        return `unknown: ${error.message}`;
      });
      forecasts.push({ release: status.release, gate: settings.name, now, retried });
    }
  }
  return forecasts;
}

async function forecast(status: ReleaseStatus, gate: SuiteGate, suite: Suite, objects: Objects): Promise<string> {
  const { settings } = gate;
  const { record, outcome } = status.gates.find(({ name }) => name === settings.name) ?? {};
  const { gates } = loadSuite({ envelope: await readEnvelope(objects, status.suite), object: status.suite, key: '' });
  const was = gates.find(({ settings: { name, kind } }) => name === settings.name && kind === settings.kind);
  if (!record || !was) return 'needs a run';
  if (targetOf(was, status.candidate) !== targetOf(gate, status.candidate)) return 'needs a run at the new endpoint';
  if (outcome?.observed_since && hasPassed(later(outcome.observed_since, suite.freshness), Date.now())) {
    return 'needs a run: its answers are too old';
  }
  const rescored = await rescore(record, settings, objects);
  if (rescored.status === 'unanswered') return `needs ${rescored.calls} more answers`;
  const { status: outcomeNow, worst } = rescored;
  return worst ? `${outcomeNow} (${worst.subject}: ${describeFinding(settings.kind, worst)})` : outcomeNow;
}
