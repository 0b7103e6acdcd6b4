import { isWaived, notesOf, type ReportedGate, type ReportSubject, type ShownGate, stateOfGate } from '../subject.ts';
import type { FigureProps, Html } from '../view.ts';
import { adviceOn, viewFor } from '../views.ts';
import { Findings } from './findings.tsx';
import { Card } from './layout.tsx';
import { Badge } from './marks.tsx';
import { Prose } from './text.tsx';

export function GateHeading({ gate, subject }: { gate: ShownGate; subject: ReportSubject }): Html {
  return (
    <>
      {gate.name} {gate.kind !== gate.name && <small>{gate.kind}</small>} <Badge grade={stateOfGate(gate, subject)} />
    </>
  );
}

/** For a page that shows one gate without the release's verdict above it. */
export function OpenFindings({ gate, subject }: { gate: ReportedGate; subject: ReportSubject }): Html {
  const open = gate.report.findings.filter((finding) => !isWaived(finding, gate, subject));
  if (open[0] === undefined) return null;
  return (
    <Card title="Findings" lead={<Prose text={adviceOn(gate.kind, open[0])} />}>
      <Findings findings={open.map((finding) => ({ ...finding, grade: finding.certainty }))} shown={3} />
    </Card>
  );
}

interface GateProps extends Pick<FigureProps<unknown>, 'linkTo'> {
  gate: ReportedGate;
  subject: ReportSubject;
}

/** One gate's charts, and what a reviewer should know even of a pass. */
export async function GateFigures({ gate, subject, linkTo }: GateProps): Promise<Html> {
  const { report, baselines } = gate;
  const { objects, withText } = subject;
  const notes = notesOf(gate, subject);
  const waived = report.findings
    .filter((finding) => isWaived(finding, gate, subject))
    .map((finding) => ({ ...finding, grade: 'waived' as const }));
  return (
    <>
      {await viewFor(gate.kind).Figures({ report, baselines, objects, withText, linkTo })}
      {waived.length > 0 && (
        <Card title="Waived findings">
          <Findings findings={waived} shown={5} />
        </Card>
      )}
      {notes.length > 0 && (
        <Card title="Notes">
          <Notes notes={notes} />
        </Card>
      )}
    </>
  );
}

export function Notes({ notes }: { notes: string[] }): Html {
  return (
    <ul class="notes">
      {notes.map((note) => (
        <li>
          <Prose text={note} />
        </li>
      ))}
    </ul>
  );
}
