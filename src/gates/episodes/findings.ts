import type { Finding, Remedy } from '../../../schemas/report.ts';
import { sum } from '../../lists.ts';
import { counted, firstFew } from '../../text/words.ts';
import type { Breach } from './checks/frame.ts';
import type { EpisodeName, Gap, SummaryFinding } from './summary.ts';

const EVERY_SCENARIO = 'all scenarios';
const MOST_NAMED = 3;

/** The same findings twice: in the specification's format and order, and in every gate's, worst first. */
export function findingsOf(
  breaches: Breach[],
  pointers: EpisodeName[][],
  gaps: Gap[],
  toFill: Remedy,
): { specified: SummaryFinding[]; findings: Finding[] } {
  const specified = breaches.map(({ check, scenario_id, observed, limit, message }, at) => {
    return { check, scenario_id, observed, limit, message, episodes: pointers[at] };
  });
  const failures = breaches.map(({ check, scenario_id, message, against, certainty = 'proven_bad' }, at): Finding => {
    const named = (pointers[at] ?? []).slice(0, MOST_NAMED).map(spell);
    return {
      subject: String(scenario_id ?? EVERY_SCENARIO),
      check,
      certainty,
      status: 'fail',
      message: named.length > 0 ? `${message}. Worst: ${named.join(', ')}` : message,
      waivable: certainty === 'undecided',
      remedy: certainty === 'undecided' ? 'more_cases' : 'new_candidate',
      against,
    };
  });
  const lacks = gaps.map(({ check, message, subject = EVERY_SCENARIO, remedy = toFill, against }): Finding => {
    const waivable = remedy === 'more_cases';
    return { subject, check, certainty: 'unmeasured', status: 'insufficient_data', message, waivable, remedy, against };
  });
  return {
    specified: [
      ...specified,
      ...gaps.map(({ check, message, observed, episodes }) => ({ check, observed, message, episodes })),
    ],
    findings: [
      ...failures.sort((a, b) => Number(a.certainty !== 'proven_bad') - Number(b.certainty !== 'proven_bad')),
      ...lacks,
    ],
  };
}

/** `errors` counts the runner's failed requests by their codes. */
export function runnerGaps(errors: Record<string, number>): Gap[] {
  const failed = sum(Object.values(errors));
  const causes = Object.entries(errors).map(([code, times]) => `${times} ${code}`);
  const message = `the runner gave no usable answer to ${counted(failed, 'request')} (${causes.join(', ')})`;
  return failed > 0 ? [{ check: 'runner_errors', message, observed: failed }] : [];
}

/** For the columns that a table lacks, and those that it should not have. */
export function columnGaps(missing: string[], surplus: string[]): Gap[] {
  const faults = [
    ...(missing.length ? [`lacks the columns ${missing.join(', ')}`] : []),
    ...(surplus.length ? [`has columns that are not in the specification: ${firstFew(surplus)}`] : []),
  ];
  return faults.map((fault) => ({ check: 'table_columns', message: `the Parquet table ${fault}` }));
}

/** `row` counts from 1. */
export function nullGap(column: string, row: number): Gap {
  return { check: 'null_value', message: `${column} is null in row ${row} of the table` };
}

function spell({ episode_id, seed, step }: EpisodeName): string {
  return `${episode_id} (seed ${seed}${step === undefined ? '' : `, step ${step}`})`;
}
