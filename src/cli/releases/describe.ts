import type { Exception } from '../../../schemas/exception.ts';
import type { GateAnswer, GateProgress, ReleaseStatus } from '../../../schemas/release.ts';
import { formatTable } from '../terminal.ts';

/** The gate's answer in words: the state, why, on what exceptions, and what to do next. */
export function describeAnswer(answer: GateAnswer): string {
  const { release, state, not_after, next } = answer;
  return [
    `${release}: ${state}${not_after ? ` until ${not_after}` : ''}`,
    ...describeGrounds(answer),
    ...(next ? [`Next: ${next.command}`, `  by ${next.who}`] : []),
  ].join('\n');
}

/** Indented lines: the reasons, the exceptions, and what was taken on trust. */
export function describeGrounds(answer: Pick<GateAnswer, 'reasons' | 'exceptions' | 'taken_on_trust'>): string[] {
  const caveats = answer.taken_on_trust.map((caveat) => `taken on trust: ${caveat}`);
  return [...answer.reasons, ...answer.exceptions.map(describeException), ...caveats].map((line) => `  ${line}`);
}

export function describeException(exception: Exception): string {
  const { gate, reason, not_after } = exception;
  const what =
    exception.kind === 'waiver' ? `${exception.segments.join(', ')} waived until ${not_after}` : 'a fresh start';
  return `exception at ${gate}: ${what} (${reason})`;
}

export function describeGates({ gates }: ReleaseStatus): string {
  const rows = gates.map((gate) => [gate.name, gate.kind, progressOf(gate), gate.record ?? '']);
  return formatTable({ columns: ['gate', 'kind', 'run', 'record'], rows });
}

export function describeReleases(releases: ReleaseStatus[]): string {
  const rows = releases.map(({ release, state, candidate, submitted_at, promoted_at = '' }) => {
    return [release, state, candidate.version, submitted_at, promoted_at];
  });
  return formatTable({ columns: ['release', 'state', 'version', 'submitted', 'promoted'], rows });
}

function progressOf({ outcome, refusal, waiting, progress }: GateProgress): string {
  const running = progress && `${progress.activity} (${progress.answered} of ${progress.total})`;
  return outcome?.status ?? refusal?.state ?? waiting ?? running ?? 'starting';
}
