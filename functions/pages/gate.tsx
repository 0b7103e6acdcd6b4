import type { BaselineHistory } from '../../schemas/baseline.ts';
import { withFigures } from '../../src/baselines/history.ts';
import { isPermanent } from '../../src/problem.ts';
import { GateFigures, GateHeading, OpenFindings } from '../../src/report/parts/gate.tsx';
import { Badge } from '../../src/report/parts/marks.tsx';
import { releasePath, resultsPath } from '../../src/report/paths.ts';
import type { Filter } from '../../src/report/view.ts';
import { viewFor } from '../../src/report/views.ts';
import { show, type Visit } from './frame.tsx';
import { breadcrumbsTo, type OpenRelease, openGate, openRelease } from './subject.ts';

const BASELINES = 30;

export async function gatePage(visit: Visit): Promise<Response> {
  const subject = await openRelease(visit);
  const { status } = subject;
  const opened = await openGate(visit, subject);
  const gate = { ...opened, baselines: await baselinesOf(opened.name, subject) };
  const linkTo = (filter: Filter): Record<string, string> => ({ href: resultsPath(status, gate.name, filter) });
  const main = (
    <>
      <header class="title">
        <h1>
          <GateHeading gate={gate} subject={subject} />
        </h1>
        {gate.report.results.length > 0 && (
          <a class="button" {...linkTo({})}>
            {viewFor(gate.kind).listing.title}
          </a>
        )}
      </header>
      <p class="muted">
        This is one gate of{' '}
        <a href={releasePath(status)}>
          <bdi>{status.release}</bdi>
        </a>
        , whose state now is <Badge grade={status.state} />
      </p>
      <h2 class="unseen">Report</h2>
      <OpenFindings gate={gate} subject={subject} />
      <GateFigures gate={gate} subject={subject} linkTo={linkTo} />
    </>
  );
  return show(visit, { title: `${gate.name} in ${status.release}`, breadcrumbs: breadcrumbsTo(gate, subject), main });
}

/** The project refuses for a gate that keeps no baselines, or has left the suite. */
async function baselinesOf(gate: string, { reader, objects }: OpenRelease): Promise<BaselineHistory | undefined> {
  try {
    return await withFigures(await reader.project.baselines({ gate, limit: BASELINES }), objects);
  } catch (error) {
    if (isPermanent(error)) return undefined;
    throw error;
  }
}
