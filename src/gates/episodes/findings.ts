import type { Finding, FindingRemedy } from '../../../schemas/report.ts';
import { type FailureCode, kindOf } from '../../calls/failures.ts';
import { sum } from '../../lists.ts';
import type { Breach } from './checks/frame.ts';
import type { EpisodeName, Gap, SummaryFinding } from './summary.ts';

const EVERY_SCENARIO = 'all scenarios';

/** How many episodes a finding names. The summary lists more episodes. */
export const MOST_NAMED = { breach: 3, gap: 5 };

/** The findings in the specification's format and order. */
export function specifiedFindings(breaches: Breach[], pointers: EpisodeName[][], gaps: Gap[]): SummaryFinding[] {
  return [
    ...breaches.map(({ check, scenario_id, figures }, at) => {
      return { check, scenario_id, observed: figures.observed, limit: figures.limit, figures, episodes: pointers[at] };
    }),
    ...gaps.map(({ check, figures, episodes }) => {
      return { check, observed: (figures as { observed?: number }).observed, figures, episodes };
    }),
  ];
}

/** The findings in the format that all gates share, worst first. `toFill` is the remedy for missing episodes. */
export function findingsOf(
  breaches: Breach[],
  pointers: EpisodeName[][],
  gaps: Gap[],
  toFill: FindingRemedy,
): Finding[] {
  const failures = breaches.map(({ check, scenario_id, figures, against, certainty = 'proven_bad' }, at): Finding => {
    return {
      subject: String(scenario_id ?? EVERY_SCENARIO),
      check,
      certainty,
      status: 'fail',
      waivable: certainty === 'undecided',
      remedy: certainty === 'undecided' ? 'more_cases' : 'new_candidate',
      against,
      figures: { ...figures, worst: pointers[at]?.slice(0, MOST_NAMED.breach) },
    };
  });
  const lacks = gaps.map(
    ({ check, figures, episodes, subject = EVERY_SCENARIO, remedy = toFill, against }): Finding => {
      return {
        subject,
        check,
        certainty: 'unmeasured',
        status: 'insufficient_data',
        waivable: remedy === 'more_cases',
        remedy,
        against,
        figures: { ...figures, first: episodes?.slice(0, MOST_NAMED.gap) },
      };
    },
  );
  return [...failures.sort((a, b) => Number(a.waivable) - Number(b.waivable)), ...lacks];
}

/** `errors` counts the runner's failed requests by their codes. */
export function runnerGaps(errors: Record<string, number>): Gap[] {
  const observed = sum(Object.values(errors));
  const stands = Object.keys(errors).some((code) => kindOf(code as FailureCode) === 'candidate');
  const remedy = stands ? 'new_candidate' : 'retry';
  return observed > 0 ? [{ check: 'runner_errors', figures: { observed, errors }, remedy }] : [];
}
