import type * as z from 'zod';
import { Candidate } from '../../../schemas/candidate.ts';
import type { GateProgress } from '../../../schemas/release.ts';
import { GateSettings } from '../../../schemas/suite.ts';
import { credentialsOf, endpointsOf } from '../../calls/destination.ts';
import { Client } from '../../client/client.ts';
import { objectsOf } from '../../client/objects.ts';
import { fingerprint } from '../../evidence/digest.ts';
import { gateFor } from '../../gates/index.ts';
import { ignoreRefusal, Problem, validate } from '../../problem.ts';
import type { CallFlags } from '../flags.ts';
import { startWorkers, type Tls } from '../local/workers.ts';
import { firstTrust, keyOf, setupOf } from '../project/identity.ts';
import { follow } from '../releases/follow.ts';
import { issueSuite } from '../suite/issue.ts';
import type { Uploads } from '../uploads.ts';
import { finishCheck } from './finish.ts';
import { openState } from './state.ts';

const PROJECT = 'check';

interface WorkerCheck {
  gate: z.input<typeof GateSettings>;
  /** Holds the gate's files. */
  uploads: Uploads;
  version: string;
  /** The values of the `ENDPOINT_*` secrets that the gate names. */
  secrets?: Record<string, string>;
  tls?: Tls;
}

/** Runs one gate as a release of a throwaway project, with no verifier, and finishes the check with its report. */
export async function checkThroughWorker(check: WorkerCheck, flags: CallFlags): Promise<void> {
  const { uploads, version, secrets, tls } = check;
  const limits = { concurrency: flags.concurrency, ...check.gate.limits, wait_for_version: false, max_attempts: 20 };
  const settings = validate(GateSettings, { ...check.gate, limits }, 'the check');
  const { requestForm, algorithm } = gateFor(settings.kind);
  const digest = `sha256:${fingerprint([version, settings.endpoints, requestForm?.(settings, algorithm)])}`;
  const candidate = validate(Candidate, { digest, version }, 'the candidate');
  endpointsOf(settings, candidate, true);

  const { folder: state, identity, lock } = await openState(digest, flags);
  const workers = await startWorkers({ ...setupOf(identity), verifier: undefined, state, secrets, tls });
  try {
    const client = new Client({ url: workers.url, project: PROJECT, token: identity.tokens.admin });
    const trust = firstTrust(PROJECT, identity, { revision: Date.now(), credentials: credentialsOf(settings) });
    await client.call('putTrust', { body: trust.envelope });
    await stopEarlier(client);
    await uploads.sendTo(client);
    const suite = await issueSuite(client, { gates: [settings] }, keyOf(identity, 'policy'));

    const id = `check-${suite.body.revision}`;
    await client.call('submit', { id, body: candidate });
    const { gates } = await follow(client, id, { until: ({ stage }) => stage !== 'running' });
    checkReported(gates[0] as GateProgress);
    const report = await client.call('getReport', { id, query: { gate: settings.name } });
    const corpus = (settings.files as Record<string, string>).corpus;
    await finishCheck({ kind: settings.kind, report, corpus, objects: uploads.objects(objectsOf(client)) }, flags);
  } finally {
    await workers.stop().finally(() => lock.close());
  }
}

/** An interrupted check's answers stand once it is cancelled, so the next release asks only for the rest. */
async function stopEarlier(client: Client): Promise<void> {
  const { releases } = await client.call('listReleases', {});
  for (const { release: id, stage } of releases) {
    if (stage === 'running') await client.call('cancel', { id }).catch(ignoreRefusal('conflict'));
  }
}

function checkReported({ outcome, refusal }: GateProgress): void {
  if (outcome?.report) return;
  const reason = outcome?.reason ?? refusal?.reason ?? 'the run made no report';
  throw new Problem(outcome?.status === 'invalid' ? 'invalid' : 'unavailable', reason);
}
