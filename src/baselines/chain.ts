import type { Baseline } from '../../schemas/baseline.ts';
import type { Candidate } from '../../schemas/candidate.ts';
import type { Decision } from '../../schemas/decision.ts';
import type { EntryOf } from '../../schemas/log.ts';
import { fingerprint } from '../evidence/digest.ts';
import { demand } from '../problem.ts';
import { SAMPLING_PREFIX } from '../releases/evaluation.ts';

export type LoggedBaseline = EntryOf<'baseline'>;

/** A sampling's ID holds the number that its baseline will get, so the record and the decision both sign that. */
export function samplingId(gate: string, sequence: number, serial: number | ''): string {
  return `${SAMPLING_PREFIX}${gate}:${sequence}.${serial}`;
}

/** `chain` is one gate's entries, oldest first. */
export function nextSequence(chain: readonly Baseline[]): number {
  return 1 + (chain.findLast(({ cause }) => cause !== 'rollback')?.sequence ?? 0);
}

export function isSameModel(a: Candidate, b: Candidate): boolean {
  return a.digest === b.digest && a.version === b.version;
}

/** Numbers only go up, except that promoting a release again brings back a baseline of that very release. */
export function checkLink(entry: LoggedBaseline, chain: readonly Baseline[], promoted?: EntryOf<'promotion'>): void {
  const what = `log entry ${entry.seq}, baseline ${entry.sequence} of ${entry.gate},`;
  if (entry.cause === 'rollback') {
    const known = chain.some(({ sequence, record }) => sequence === entry.sequence && record === entry.record);
    demand(known && entry.candidate.digest === promoted?.digest, `${what} is no baseline of the promoted release`);
  } else {
    demand(entry.sequence === nextSequence(chain), `${what} is not the next in its chain`);
  }
}

/** The log is the evaluator's word. What makes a baseline is the verifier's own earlier decision. */
export function checkVouchedFor(baseline: Baseline, decision: Decision): void {
  const { gate, sequence, record, release, candidate } = baseline;
  const isItsSampling =
    decision.purpose !== 'release' &&
    decision.release === release &&
    release.startsWith(samplingId(gate, sequence, '')) &&
    fingerprint(decision.candidate) === fingerprint(candidate);
  const accepts = decision.state === 'approved' && decision.gates.some((result) => result.record === record);
  demand(isItsSampling && accepts, `no decision of the verifier accepts baseline ${sequence} of ${gate}`);
}
