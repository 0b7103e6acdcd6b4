import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import type { Digest } from '../../../schemas/common.ts';
import type { DecisionSummary } from '../../../schemas/release.ts';
import type { Client } from '../../client/client.ts';
import { objectsOf, remoteObjects } from '../../client/objects.ts';
import type { PublicKey } from '../../evidence/keys.ts';
import { parseEnvelope } from '../../evidence/signed.ts';
import { corpusOf } from '../../gates/reports.ts';
import { demand } from '../../problem.ts';
import { storedOf } from '../../releases/decision.ts';
import { summaryOf } from '../../report/answer.ts';
import { wordReport } from '../../report/findings.ts';
import { reportHtml } from '../../report/html.tsx';
import { type Audited, auditDecision } from '../../verifier/audit.ts';
import type { UncheckedObjects } from '../../verifier/checked-objects.ts';
import { fileObjects, namesIn, readInput, writeOutput } from '../files.ts';

export const DECISION_FILE = 'decision.dsse.json';

const pathOf = (bundle: string, digest: Digest): string => join(bundle, 'objects', digest);

export async function auditBundle(bundle: string, roots: PublicKey[]): Promise<Audited> {
  const path = join(bundle, DECISION_FILE);
  const present = async (digest: Digest): Promise<void> =>
    demand(existsSync(pathOf(bundle, digest)), `the bundle lacks the object ${digest}`, 'not_found');
  return auditDecision(parseEnvelope(await readInput(path), path), objectsIn(bundle, present), roots);
}

/** Replays a release's decision, keeping each object that the replay reads: so a bundle holds those and no others. */
export async function writeBundle(
  client: Client,
  id: string,
  roots: PublicKey[],
  out: string,
  withText = false,
): Promise<Audited> {
  demand((await namesIn(out)).length === 0, `${out} is not empty`);
  const { decision: digest } = await client.call('getRelease', { id });
  const stored = await objectsOf(client).read(digest ?? (await client.call('getDecision', { id })).object);

  await mkdir(dirname(resolve(out)), { recursive: true });
  // It holds the corpus, so only its owner may read it. It is renamed into place once it is complete.
  const partial = await mkdtemp(join(dirname(resolve(out)), `.${basename(resolve(out))}-`));
  const downloads = new Map<Digest, Promise<void>>();
  const download = (object: Digest): Promise<void> => {
    const started = downloads.get(object) ?? writeOutput(pathOf(partial, object), remoteObjects(client).stream(object));
    downloads.set(object, started);
    return started;
  };
  try {
    const audited = await auditDecision(parseEnvelope(stored, 'the decision'), objectsIn(partial, download), roots);
    const { project, release } = audited.decision.body;
    demand(project === client.project && release === id, `the API gave the decision on ${project} ${release}`);
    await writeOutput(join(partial, DECISION_FILE), stored);
    await writeOutput(join(partial, 'report.html'), await reportPage(audited, withText));
    await rename(partial, out);
    return audited;
  } finally {
    await rm(partial, { recursive: true, force: true });
  }
}

export function summaryOfAudit({ decision, caveats }: Audited): DecisionSummary {
  return summaryOf({ ...storedOf(decision), caveats });
}

async function reportPage(audited: Audited, withText: boolean): Promise<string> {
  const { decision, reports, objects } = audited;
  const { project, release } = decision.body;
  const gates = await Promise.all(
    decision.body.gates.map(async ({ name, kind, record }) => {
      const report = reports.get(name);
      return { name, kind, report: report && wordReport(kind, report), corpus: await corpusOf(objects, record) };
    }),
  );
  return reportHtml({ title: `${project} ${release}`, decision: summaryOfAudit(audited), gates, objects, withText });
}

function objectsIn(bundle: string, ready: (digest: Digest) => Promise<void>): UncheckedObjects {
  const files = fileObjects((digest) => pathOf(bundle, digest));
  return {
    range: (digest, offset, length) => ready(digest).then(() => files.range(digest, offset, length)),
    async *stream(digest) {
      await ready(digest);
      yield* files.stream(digest);
    },
  };
}
