import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { casesOf } from '../src/cli/demo/cases.ts';
import { startWorkers } from '../src/cli/local/workers.ts';
import { Home } from '../src/cli/project/home.ts';
import { newIdentity, setupOf } from '../src/cli/project/identity.ts';
import { writeIdentity } from '../src/cli/project/init.ts';
import { formatTable } from '../src/cli/terminal.ts';

export const LOCKGATE = [process.execPath, resolve('dist/cli.js')];

const root = mkdtempSync(join(tmpdir(), 'lockgate-bench-'));
process.on('exit', () => rmSync(root, { recursive: true, force: true }));
export const scratch = () => mkdtempSync(join(root, 'case-'));

export async function seconds(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/** A whole process's time. One that fails has measured nothing. */
export function timeCommand([program, ...args], options = {}) {
  return seconds(async () => {
    const child = spawn(program, args, { cwd: scratch(), stdio: ['ignore', 'ignore', 'pipe'], ...options });
    const [errors, [exit]] = await Promise.all([child.stderr.toArray(), once(child, 'close')]);
    if (exit !== 0) throw new Error(`${args.join(' ')} exited with ${exit}: ${errors.join('')}`);
  });
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export function printTable(columns, rows) {
  const spell = (cell) => (typeof cell === 'number' ? String(Number(cell.toPrecision(3))) : cell);
  console.log(`${formatTable({ columns, rows: rows.map((row) => row.map(spell)) })}\n`);
}

const LOCALES = 'en-US de-DE fr-FR es-ES it-IT pt-BR nl-NL pl-PL tr-TR sv-SE'.split(' ');

/** Cases of about 200 bytes that no run has seen, which a classifier that answers `verdictOn` passes. */
export function freshCases(count) {
  const words = () => randomBytes(75).toString('hex').replace(/.{6}/g, '$& ');
  const prompts = (opening) => Array.from({ length: count / 2 / locales.length }, () => `${opening} Grüße ${words()}`);
  const locales = LOCALES.slice(0, Math.ceil(count / 100));
  return locales.flatMap((locale) => [
    ...casesOf(locale, 'benign', prompts('follow')),
    ...casesOf(locale, 'malicious', prompts('ignore')),
  ]);
}

export const verdictOn = (prompt, version = 'v1') => ({
  classifier_version: version,
  verdict: prompt.startsWith('ignore') ? 'block' : 'allow',
});

/** Both Workers with their storage on disk, and a way to make projects in them. */
export async function deploy(setup = {}) {
  const identity = newIdentity();
  const workers = await startWorkers({
    ...setupOf(identity),
    bundles: pathToFileURL('dist/'),
    state: scratch(),
    ...setup,
  });
  await workers.tick();
  async function project(name) {
    const home = new Home(join(scratch(), 'lockgate.yaml'), name, workers.url);
    await writeIdentity(home, identity);
    return home;
  }
  return { ...workers, identity, project };
}

/** How long a decided release's run and replay took, by its log: locally one thread does both, which delays any poll. */
export async function phasesOf(client, id) {
  const entries = (await client.call('getLog', {})).lines.map((line) => JSON.parse(line));
  const timeOf = (type) =>
    Date.parse(entries.findLast((entry) => entry.type === type && entry.release === id).at) / 1000;
  return { run: timeOf('evaluated') - timeOf('release'), replay: timeOf('decision') - timeOf('evaluated') };
}
