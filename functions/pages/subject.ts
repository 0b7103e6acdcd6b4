import { bucketOf } from '../../durable-objects/env.ts';
import { ReleaseId } from '../../schemas/common.ts';
import type { ReleaseStatus } from '../../schemas/release.ts';
import type { Objects } from '../../src/evidence/objects.ts';
import { corpusOf, gateOf, readReport } from '../../src/gates/reports.ts';
import { validate } from '../../src/problem.ts';
import { wordReport } from '../../src/report/findings.ts';
import { gatePath, projectPath, releasePath } from '../../src/report/paths.ts';
import type { ReportedGate, ReportSubject } from '../../src/report/subject.ts';
import type { Visit, WebPage } from './frame.tsx';
import { type Reader, readerOf } from './session.ts';

/** The release that an address names, with no gate read yet. */
export interface OpenRelease extends ReportSubject {
  reader: Reader;
  status: ReleaseStatus;
  objects: Objects;
  breadcrumbs: NonNullable<WebPage['breadcrumbs']>;
}

export async function openRelease(visit: Visit): Promise<OpenRelease> {
  const reader = await readerOf(visit);
  const { name, project, withText } = reader;
  const id = validate(ReleaseId, visit.req.param('id'), 'the release in the address');
  const status = await project.status(id);
  const decision = status.stage === 'decided' ? await project.decision(id) : undefined;
  const breadcrumbs: OpenRelease['breadcrumbs'] = [
    [name, projectPath(name)],
    [id, releasePath(status)],
  ];
  return { title: id, reader, status, decision, gates: [], objects: bucketOf(visit.env, name), withText, breadcrumbs };
}

/** The gate that an address names. */
export async function openGate(visit: Visit, { status, objects }: OpenRelease): Promise<ReportedGate> {
  const run = gateOf(status, visit.req.query('gate') ?? '');
  const report = wordReport(run.kind, await readReport(objects, run));
  return { name: run.name, kind: run.kind, report, corpus: await corpusOf(objects, run.record) };
}

export function breadcrumbsTo({ name }: ReportedGate, { breadcrumbs, status }: OpenRelease): WebPage['breadcrumbs'] {
  return [...breadcrumbs, [name, gatePath(status, name)]];
}
