import { type Command, InvalidArgumentError } from 'commander';
import { demand } from '../problem.ts';

/** For a flag that may be repeated. */
export function each(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** For a flag that may be repeated, or list its values with commas. */
export function list(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(',').map((item) => item.trim())].filter(Boolean);
}

export function count(value: string): number {
  if (!/^[1-9]\d{0,8}$/.test(value)) throw new InvalidArgumentError('Expected a whole number above 0.');
  return Number(value);
}

export function whole(value: string): number {
  if (!/^\d{1,9}$/.test(value)) throw new InvalidArgumentError('Expected a whole number.');
  return Number(value);
}

export function number(value: string): number {
  if (value.trim() === '' || !Number.isFinite(Number(value))) throw new InvalidArgumentError('Expected a number.');
  return Number(value);
}

export function rate(value: string): number {
  const share = value.endsWith('%') ? number(`${value.slice(0, -1)}e-2`) : number(value);
  if (share < 0 || share > 1) throw new InvalidArgumentError('Expected a rate such as 0.95 or 95%.');
  return share;
}

/** The pattern is that of `Duration`, which would load zod at every start. */
export function duration(value: string): string {
  if (!/^\d{1,5}(ms|s|m|h|d)$/.test(value)) throw new InvalidArgumentError('Expected a duration such as 30s or 7d.');
  return value;
}

/** The values of a repeated flag of the form `name=value`. */
export function pairs(values: string[] = [], flag: string, pattern = /^(.*?)=(.*)$/s): [string, string][] {
  return values.map((value) => {
    const [, left, right = ''] = pattern.exec(value) ?? [];
    demand(left !== undefined, `${flag} ${value} lacks an "="`);
    return [left, right];
  });
}

export const CONFIG_FLAG = [
  '--config <file>',
  "the project's lockgate.yaml (default: the one in this folder)",
] as const;
export const TEXT_FLAG = ['--with-text', 'quote prompts and replies in report.html'] as const;
export const JSON_FLAG = ['--json', 'print the result as JSON'] as const;

export interface ProjectFlags {
  config?: string;
  url?: string;
  project?: string;
  json?: boolean;
}

/** The flags of every command that talks to a deployment. The token is never a flag: others could read it there. */
export function withProjectFlags(command: Command): Command {
  return command
    .optionsGroup('Which project:')
    .option('--config <file>', 'its lockgate.yaml (default: the one in this folder)')
    .option('--url <url>', 'the API Worker (default: LOCKGATE_URL, lockgate.yaml, or lockgate dev)')
    .option('--project <name>', 'its name (default: LOCKGATE_PROJECT, or lockgate.yaml)')
    .optionsGroup('Options:')
    .option(...JSON_FLAG);
}

export function projectCommand(parent: Command, name: string, description: string): Command {
  return withProjectFlags(parent.command(name).description(description));
}

export interface CheckFlags {
  out: string;
  withText?: boolean;
  json?: boolean;
}

export function withCheckFlags(command: Command): Command {
  return command
    .requiredOption('--out <dir>', 'where to write the results')
    .option(...TEXT_FLAG)
    .option('--json', 'print the report as JSON');
}

export interface CallFlags extends CheckFlags {
  concurrency?: number;
  resume?: boolean;
  state?: string;
}

/** The flags of a check that calls endpoints. */
export function withCallFlags(command: Command): Command {
  return withCheckFlags(command)
    .option('--concurrency <n>', 'the most requests open at once (default: 16)', count)
    .option('--resume', 'keep the answers of an earlier check with this --out, and ask only for the rest')
    .option('--state <dir>', "where to keep the prompts and answers for --resume (default: the user's cache)");
}
