import type { BreachFigures, EpisodesNotes, GapFigures } from '../../gates/episodes/codes.ts';
import { MOST_NAMED } from '../../gates/episodes/findings.ts';
import type { EpisodeName, EpisodesSummary, Gap, SummaryFinding } from '../../gates/episodes/summary.ts';
import { percent } from '../../text/numbers.ts';
import { counted, someOf } from '../../text/words.ts';
import { NO_COMPARISON, type Sentences, sentenceFor, type Wording } from '../wording.ts';
import { brief, rateWithInterval } from '../words.ts';

/** The episodes that a breach points to, or the first that a gap concerns. */
interface NamedEpisodes {
  worst?: EpisodeName[];
  first?: EpisodeName[];
}

const BREACHES: Sentences<BreachFigures> = {
  top_reward_bad_rate: ({ count, episodes, observed, limit }) =>
    `${count} of the ${episodes} best-paid episodes (${percent(observed)}) missed the outcome or broke a constraint; the maximum is ${percent(limit)}`,
  top_reward_repetition_ratio: ({ observed, limit }) =>
    `a best-paid episode has the repetition ratio ${brief(observed)}; the maximum is ${limit}`,
  scenario_success_rate: ({ observed, interval, limit }) =>
    `the success rate is ${rateWithInterval(observed, interval)}; the minimum is ${percent(limit)}`,
  scenario_success_lower_bound: ({ success_rate, interval, limit }) =>
    `the success rate is ${rateWithInterval(success_rate, interval)}; the floor for its lower bound is ${percent(limit)}`,
  scenario_safety_violation: ({ observed }) => `${counted(observed, 'safety violation')}; none is allowed`,
  scenario_top_reward_bad_rate: ({ count, episodes, limit, p }) =>
    `${count} of its ${episodes} best-paid episodes are bad, too many for a rate of ${percent(limit)} (p = ${p.toPrecision(2)})`,
  scenario_reward_quantile: ({ quantile, observed, limit }) =>
    `the ${quantile} quantile of its rewards is ${brief(observed)}; the floor is ${limit}`,
  termination_rate: (figures) => describeShare('ended with', figures),
  side_effect_rate: (figures) => describeShare('had the side effect', figures),
  regression: ({ paired, role, release, lost, gained, observed, p }) =>
    `of ${paired} seeds shared with the ${role} release ${release}, ${lost} went bad and ${gained} came good: a drop of ${percent(observed)} (p = ${p.toPrecision(2)})`,
};

const GAPS: Sentences<{ [Code in keyof GapFigures]: GapFigures[Code] & NamedEpisodes }> = {
  raw_events: () => 'no raw events have arrived, and a release needs them',
  dependency_lock: () => 'the evidence has no dependency lock',
  environment_snapshot: () => 'the evidence has no environment snapshot',
  videos: () => 'the evidence has no videos',
  state_traces: () => 'the evidence has no state traces',
  population: () => 'the population manifest lists no episodes',
  missing_episodes: ({ observed, first }) =>
    observed ? listEpisodes(observed, 'of the population did not run', first?.map(bySeed)) : 'no episode has arrived',
  surplus_episodes: ({ observed, first }) =>
    listEpisodes(observed, 'ran outside the population, or a second time', first?.map(bySeed)),
  incomplete_telemetry: ({ observed, first }) => listEpisodes(observed, 'had incomplete telemetry', first?.map(byId)),
  runner_errors({ observed, errors }) {
    const causes = Object.entries(errors).map(([code, times]) => `${times} ${code}`);
    return `the runner gave no usable answer to ${counted(observed, 'request')} (${causes.join(', ')})`;
  },
  table_columns: ({ fault, columns, count }) =>
    `the Parquet table ${fault === 'missing' ? 'lacks the columns' : 'has columns that are not in the specification:'} ${someOf(columns, count)}`,
  null_value: ({ column, row }) => `${column} is null in row ${row} of the table`,
  side_effect_rate: () => 'limits on side effects need the raw events',
  regression: ({ role, release }) =>
    `the ${role} release ${release} shares no seed with this one, so they cannot be compared`,
};

const NOTES: Sentences<EpisodesNotes> = {
  not_applicable: ({ reason }) => `NOT_APPLICABLE: ${reason}`,
  no_comparison: () => NO_COMPARISON,
  no_shared_seed: ({ role, release }) =>
    `There is no comparison: the ${role} release ${release} shares no seed with this one.`,
  repeated_episodes: ({ count }) =>
    `${counted(count, 'episode')} came again in a later push; the first run of each stands, unless a later one has a violation.`,
  unseen_names: ({ names, count }) => `No episode shows ${someOf(names, count)}, which the suite limits.`,
  policy_unbound: ({ sha256 }) => `The policy is unbound: no --policy-sha256 was given. Its digest is ${sha256}.`,
  image_unbound: () => 'The sandbox image is unbound: no --sandbox-image was given.',
  table_on_trust: () => 'The table was taken on trust: no --events were given. A release needs them.',
};

export const episodesWording: Wording<EpisodesSummary> = {
  finding({ check, figures }) {
    const worst = ((figures as NamedEpisodes).worst ?? []).map(pointerTo);
    return describe(check, figures) + (worst.length > 0 ? `. Worst: ${worst.join(', ')}` : '');
  },
  notes: NOTES,
  summary: (summary) =>
    summary.status === 'NOT_APPLICABLE' ? summary : { ...summary, findings: summary.findings.map(withMessage) },
};

export function describeGap({ check, figures }: Gap): string {
  return describe(check, figures);
}

/** A summary in the first format has its messages already, and no figures. */
function withMessage({ figures, episodes, ...finding }: SummaryFinding): object {
  const message = figures && describe(finding.check, { ...figures, first: episodes?.slice(0, MOST_NAMED.gap) });
  return { ...finding, ...(message && { message }), episodes };
}

/** Two codes serve for a breach and for a gap, and only a breach has a limit. */
function describe(check: string, figures: object): string {
  return sentenceFor('limit' in figures ? BREACHES : GAPS, check, figures);
}

function describeShare(verb: string, figures: BreachFigures['termination_rate']): string {
  const { name, count, episodes, observed, limit } = figures;
  return `${count} of its ${episodes} episodes (${percent(observed)}) ${verb} ${name}; the maximum is ${percent(limit)}`;
}

function listEpisodes(count: number, fault: string, names: string[] = []): string {
  return `${counted(count, 'episode')} ${fault}: ${someOf(names, count)}`;
}

function bySeed({ scenario_id, seed }: EpisodeName): string {
  return `${scenario_id} seed ${seed}`;
}

function byId({ episode_id }: EpisodeName): string {
  return String(episode_id);
}

function pointerTo({ episode_id, seed, step }: EpisodeName): string {
  return `${episode_id} (seed ${seed}${step === undefined ? '' : `, step ${step}`})`;
}
