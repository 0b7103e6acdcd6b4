import type { Table } from '../text/table.ts';
import { visible } from '../text/visible.ts';
import { clip, spaced } from '../text/words.ts';
import { caveatsOf, conclude, notesOf, type ReportSubject, type ShownGate, stateOfGate } from './subject.ts';
import { viewFor } from './views.ts';
import { count, GRADES, type Grade, type Tone } from './words.ts';

// GitHub drops a step's summary when it is over 1 MiB.
const MOST_FINDINGS = 20;
const MOST_ROWS = 30;
const MOST_CHARACTERS = 500;

const SIGNS: Record<Tone, string> = { good: '✅', bad: '❌', unsure: '❓', blank: '➖', busy: '⏳' };

/** What could open markup, a link, a mention, a formula or an emoji. An underscore within a word opens nothing. */
const ACTIVE = /[\\`*[\]<>&|~$#@]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|:\/\/|www\.|:[\w+-]+:/iu;

/** The report in brief, for a CI job's summary or a pull request. It holds no corpus text. */
export function summaryMarkdown(subject: ReportSubject): string {
  const { state, meaning, until, reasons, takenOnTrust, findings, advice, next } = conclude(subject);
  const why = [
    ...reasons.map((reason) => `- Reason: ${plain(reason)}`),
    ...takenOnTrust.map((line) => `- Taken on trust: ${plain(line)}`),
    ...findings.slice(0, MOST_FINDINGS).map(({ certainty, gate, subject, message }) => {
      return `- ${gradeLabel(certainty)}: ${code(subject)} in ${plain(gate.name)}: ${plain(message)}`;
    }),
    ...(findings.length > MOST_FINDINGS ? [`- and ${count(findings.length - MOST_FINDINGS, 'more finding')}`] : []),
  ];
  const exceptions = (subject.status ?? subject.decision)?.exceptions ?? [];
  const blocks = [
    `## ${gradeLabel(state)}: ${plain(subject.title)}`,
    [plain(meaning), until && `The approval ends at ${until}.`, ...caveatsOf(subject)].filter(Boolean).join(' '),
    why.join('\n'),
    advice.length > 0 && `**What to do next.** ${[...new Set(advice.map(({ text }) => text))].join(' ')}`,
    next && `Next command: ${code(next.command)} (who: ${next.who}).`,
    subject.link && `[Open this release in the web view](<${subject.link}>)`,
    ...exceptions.map(({ kind, gate, reason, not_after }) => {
      return `**Exception** (${spaced(kind)}) for ${plain(gate)} until ${not_after}: ${plain(reason)}`;
    }),
    ...subject.gates.flatMap((gate) => gateBlocks(gate, subject)),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

function gateBlocks(gate: ShownGate, subject: ReportSubject): string[] {
  const notes = notesOf(gate, subject).slice(0, MOST_FINDINGS);
  return [
    `### ${gradeLabel(stateOfGate(gate, subject))}: ${plain(gate.name)}`,
    gate.report ? tableOf(viewFor(gate.kind).table(gate.report)) : '',
    notes.map((note) => `- Note: ${plain(note)}`).join('\n'),
  ];
}

function tableOf({ columns, rows }: Table): string {
  if (rows.length === 0) return '';
  const lines = [columns, columns.map(() => '---'), ...rows.slice(0, MOST_ROWS)].map((cells) => {
    return `| ${cells.map(plain).join(' | ')} |`;
  });
  const rest = rows.length > MOST_ROWS ? `\n\nThese are the worst ${MOST_ROWS} of ${count(rows.length)}.` : '';
  return lines.join('\n') + rest;
}

function gradeLabel(grade: Grade): string {
  const { tone, label } = GRADES[grade];
  return `${SIGNS[tone]} ${label}`;
}

/**
 * Text that stays text anywhere but at the start of a line. GitHub makes links and mentions even of escaped text, but
 * not of code, so every word that could become markup is set as code.
 */
function plain(text: string): string {
  return visible(clip(text, MOST_CHARACTERS)).replace(/`lockgate [a-z -]+`[.,;]?(?!\S)|(\S+)/g, (whole, word) => {
    return word && ACTIVE.test(word) ? code(word) : whole;
  });
}

/** A backtick would end the span, and a bar the table's cell. */
function code(text: string): string {
  const spelt = visible(clip(text, MOST_CHARACTERS)).replaceAll('`', '\\u{60}').replaceAll('|', '\\u{7c}');
  return `\`${spelt || ' '}\``;
}
