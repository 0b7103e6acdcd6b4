import type { ReleaseStatus } from '../../../schemas/release.ts';
import type { Client } from '../../client/client.ts';
import { objectsOf } from '../../client/objects.ts';
import { corpusOf } from '../../gates/reports.ts';
import { ignoreRefusal } from '../../problem.ts';
import { releasePath } from '../../report/paths.ts';
import type { ShownGate } from '../../report/subject.ts';
import { writeReports } from '../reports.ts';
import { warn } from '../terminal.ts';

export interface OutputFlags {
  out?: string;
  withText?: boolean;
}

/** Writes a release's reports with as much as the token may read: its state, then figures, then results. */
export async function writeOutputs(client: Client, status: ReleaseStatus, flags: OutputFlags): Promise<void> {
  if (!flags.out && !process.env.GITHUB_STEP_SUMMARY) return;
  const { project, release: id, stage, suite } = status;
  const ifForbidden = ignoreRefusal('forbidden');
  const stored = objectsOf(client);
  const mayReadObjects = flags.out && (await stored.read(suite).catch(ifForbidden));
  const objects = mayReadObjects ? stored : undefined;
  if (flags.withText && !objects) warn('No text is quoted: that needs --out, and a token with the corpus scope.');

  const gates: ShownGate[] = [];
  for (const { name, kind, outcome, record } of status.gates) {
    const report = outcome?.report
      ? await client.call('getReport', { id, query: { gate: name } }).catch(ifForbidden)
      : undefined;
    gates.push({ name, kind, report, corpus: objects && (await corpusOf(objects, record)) });
  }
  const decision = stage === 'decided' ? await client.call('getDecision', { id }).catch(ifForbidden) : undefined;
  const link = new URL(releasePath(status), client.url).href;
  const subject = { title: `${project} ${id}`, status, decision, gates, objects, withText: flags.withText, link };
  await writeReports(subject, flags.out);
}
