import { html } from 'hono/html';
import { groupBy } from '../lists.ts';
import { visibleLines } from '../text/visible.ts';
import { conclude, isLocal, isWaived, isYes, type ReportSubject, type ShownGate, stateOfGate } from './subject.ts';
import type { Html } from './view.ts';
import { viewFor } from './views.ts';
import { GRADES } from './words.ts';

interface TestCase {
  name: string;
  /** Anything but a pass is a failure, too little data as well: CI shows a skipped test as green. */
  failure?: { type: string; lines: string[] };
  waived?: string;
  output?: string;
}

/** A suite for each gate with a test for each segment, scenario or prompt, and one more for the release's state. */
export function junitXml(subject: ReportSubject): string {
  const suites = subject.gates.map((gate): [string, TestCase[]] => [gate.name, casesOf(gate, subject)]);
  if (!isLocal(subject)) suites.unshift(['release', [releaseCase(subject)]]);
  const all = suites.flatMap(([, cases]) => cases);
  const body = html`<testsuites name="${subject.title}" ${totalsOf(all)}>\n${suites.map(suiteOf)}</testsuites>`;
  return `<?xml version="1.0" encoding="UTF-8"?>\n${visibleLines(String(body))}\n`;
}

function releaseCase(subject: ReportSubject): TestCase {
  const { state, meaning, takenOnTrust } = conclude(subject);
  const lines = [meaning, ...((subject.status ?? subject.decision)?.reasons ?? [])];
  const output = takenOnTrust.map((line) => `Taken on trust: ${line}`).join('\n');
  return { name: 'may be promoted', failure: isYes(state) ? undefined : { type: state, lines }, output };
}

function casesOf(gate: ShownGate, subject: ReportSubject): TestCase[] {
  const { report } = gate;
  const found = groupBy(report?.findings ?? [], (finding) => finding.subject);
  const measured = report
    ? viewFor(gate.kind)
        .table(report)
        .rows.map(([name = '']) => name)
    : [];
  const cases = [...new Set([...found.keys(), ...measured])].map((name): TestCase => {
    const findings = found.get(name) ?? [];
    const [worst] = findings;
    if (!worst) return { name };
    if (findings.every((finding) => isWaived(finding, gate, subject))) return { name, waived: worst.message };
    const lines = findings.map(({ certainty, message }) => `${GRADES[certainty].label}: ${message}`);
    return { name, failure: { type: worst.certainty, lines } };
  });
  const state = stateOfGate(gate, subject);
  if (isYes(state)) return cases.length > 0 ? cases : [{ name: 'the gate' }];
  if (cases.some(({ failure }) => failure)) return cases;
  const reasons = subject.decision?.gates.find(({ name }) => name === gate.name)?.reasons ?? [];
  return [{ name: 'the gate', failure: { type: state, lines: [GRADES[state].label, ...reasons] } }, ...cases];
}

function suiteOf([suite, cases]: [string, TestCase[]]): Html {
  const elements = cases.map(({ name, failure, waived, output }) => {
    const outcome = failure
      ? html`<failure type="${failure.type}" message="${failure.lines[0]}">${failure.lines.join('\n')}</failure>`
      : waived && html`<skipped message="Waived: ${waived}"/>`;
    const printed = output && html`<system-out>${output}</system-out>`;
    return html`    <testcase classname="lockgate.${suite}" name="${name}" time="0">${outcome}${printed}</testcase>\n`;
  });
  return html`  <testsuite name="${suite}" ${totalsOf(cases)}>\n${elements}  </testsuite>\n`;
}

function totalsOf(cases: TestCase[]): Html {
  const [failures, skipped] = [cases.filter(({ failure }) => failure), cases.filter(({ waived }) => waived)];
  return html`tests="${cases.length}" failures="${failures.length}" errors="0" skipped="${skipped.length}" time="0"`;
}
