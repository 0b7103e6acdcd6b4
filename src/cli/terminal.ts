import stringWidth from 'string-width';
import type { Table } from '../text/table.ts';
import { visible, visibleLines } from '../text/visible.ts';

/** Every line that the command prints goes through here, so no file or reply can send the terminal an escape. */
export function say(text = ''): void {
  process.stdout.write(`${visibleLines(text)}\n`);
}

export function warn(text: string): void {
  process.stderr.write(`${visibleLines(text)}\n`);
}

/** Prints the value for programs when `--json` was given, and the text for people otherwise. */
export function answer(options: { json?: boolean }, value: unknown, text: string): void {
  if (options.json) process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
  else say(text);
}

export function formatTable({ columns, rows }: Table): string {
  const lines = [columns, ...rows].map((cells) => cells.map(visible));
  const widths = columns.map((_, at) => lines.reduce((most, cells) => Math.max(most, stringWidth(cells[at] ?? '')), 0));
  const pad = (cell: string, at: number): string => cell + ' '.repeat((widths[at] ?? 0) - stringWidth(cell));
  return lines.map((cells) => cells.map(pad).join('  ').trimEnd()).join('\n');
}
