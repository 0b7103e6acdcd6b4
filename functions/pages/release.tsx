import type { GateProgress } from '../../schemas/release.ts';
import { readReport } from '../../src/gates/reports.ts';
import { wordReport } from '../../src/report/findings.ts';
import { Evidence } from '../../src/report/parts/evidence.tsx';
import { Notes } from '../../src/report/parts/gate.tsx';
import { Badge } from '../../src/report/parts/marks.tsx';
import { Verdict } from '../../src/report/parts/verdict.tsx';
import { gatePath } from '../../src/report/paths.ts';
import { notesOf, type ShownGate, stateOfGate } from '../../src/report/subject.ts';
import type { Html } from '../../src/report/view.ts';
import { capitalised } from '../../src/text/words.ts';
import { withProgress } from '../routes/releases.ts';
import { show, type Visit } from './frame.tsx';
import { isUnderWay, RunProgress, stageOf } from './progress.tsx';
import { type OpenRelease, openRelease } from './subject.ts';

export async function releasePage(visit: Visit): Promise<Response> {
  const opened = await openRelease(visit);
  const status = await withProgress(opened.status, visit.env);
  const gates: ShownGate[] = [];
  for (const run of status.gates) {
    // This page needs no figures, and twenty gates' worth of them would fill the isolate.
    const stored = run.outcome?.report ? await readReport(opened.objects, run) : undefined;
    const report = stored && { ...wordReport(run.kind, stored), summary: null };
    gates.push({ name: run.name, kind: run.kind, report });
  }
  const subject = { ...opened, status, gates };
  const main = (
    <>
      <h1>
        <bdi>{status.release}</bdi> <small>{status.project}</small>
      </h1>
      <Verdict subject={subject} hrefOf={({ name }) => gatePath(status, name)} />
      <h2>Gates</h2>
      <div class="cards">{gates.map((gate, at) => cardOf(gate, status.gates[at] as GateProgress, subject))}</div>
      <Evidence subject={subject} />
    </>
  );
  return show(visit, { title: status.release, breadcrumbs: opened.breadcrumbs, main, stage: stageOf([status]) });
}

function cardOf(gate: ShownGate, run: GateProgress, subject: OpenRelease): Html {
  const { status } = subject;
  const obstacle = run.outcome?.reason ?? run.refusal?.reason;
  const notes = notesOf(gate, subject);
  return (
    <section class="card">
      <header>
        <h3>
          {gate.name} {gate.kind !== gate.name && <small>{gate.kind}</small>}
        </h3>
        <Badge grade={stateOfGate(gate, subject)} />
      </header>
      {isUnderWay(run, status) && <RunProgress gate={run} status={status} />}
      {obstacle && <p>{capitalised(obstacle)}</p>}
      {notes.length > 0 && <Notes notes={notes} />}
      {gate.report && (
        <p>
          <a class="button" href={gatePath(status, gate.name)}>
            Open the report of {gate.name}
          </a>
        </p>
      )}
    </section>
  );
}
