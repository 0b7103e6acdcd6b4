import { type BaselineHistory, BaselineQuery, type ListedBaseline } from '../../../schemas/baseline.ts';
import { Candidate } from '../../../schemas/candidate.ts';
import { milliseconds } from '../../../schemas/common.ts';
import { GoldenSettings } from '../../../schemas/gates/golden.ts';
import type { Client } from '../../client/client.ts';
import { setupOf } from '../../gates/golden/references.ts';
import { demand, validate } from '../../problem.ts';
import { OTHER_SETUP, points } from '../../report/golden/sentences.ts';
import { percent } from '../../text/numbers.ts';
import { firstFew } from '../../text/words.ts';
import { exitWith } from '../exit.ts';
import type { ProjectFlags } from '../flags.ts';
import { connect, Home } from '../project/home.ts';
import { follow } from '../releases/follow.ts';
import { setAnchor } from '../suite/anchor.ts';
import { readDraft } from '../suite/config.ts';
import { publish } from '../suite/publish.ts';
import { answer, formatTable } from '../terminal.ts';

export interface BaselineFlags extends ProjectFlags {
  gate?: string;
}

interface CaptureFlags extends BaselineFlags {
  version?: string;
  digest?: string;
  wait: boolean;
  timeout: string;
}

export async function captureCommand(flags: CaptureFlags): Promise<void> {
  const { gate, version, digest } = flags;
  demand(!version === !digest, 'give both --version and --digest, or neither');
  const candidate = version ? validate(Candidate, { version, digest }, 'the candidate') : undefined;
  const client = await connect(flags);
  const begun = await client.call('captureBaseline', { body: { gate, candidate } });
  const id = begun.release;
  if (!flags.wait) return answer(flags, begun, `Sampling production. Next: lockgate status ${id}`);

  const status = await follow(client, id, { timeoutMs: milliseconds(flags.timeout) });
  const history = await client.call('listBaselines', { query: { gate, limit: 1 } });
  const baseline = history.baselines.find(({ release }) => release === id);
  if (!baseline) {
    answer(flags, status, [`${id} gave no baseline: ${status.state}`, ...status.reasons].join('\n  '));
    return exitWith(status.state);
  }
  const { notes = [] } = (await client.call('getDecision', { id })).gates[0] ?? {};
  const lines = [`${describeBaseline(baseline)} is in force until ${baseline.expires_at}.`, firstFew(notes, '\n')];
  answer(flags, baseline, [...lines, ...describeObstacles(history)].filter(Boolean).join('\n'));
}

export async function approveCommand(which: string | undefined, flags: BaselineFlags): Promise<void> {
  const home = await Home.open(flags);
  await home.key('policy');
  const baseline = await findBaseline(await home.client(), flags.gate, which);
  const config = (await readDraft(home.config)).content.gates.find(({ name }) => name === baseline.gate);
  demand(config?.kind === 'golden', `${home.config} has no golden gate ${baseline.gate}`);
  demand(
    setupOf(validate(GoldenSettings, config, home.config)) === baseline.setup,
    `baseline ${baseline.sequence} ${OTHER_SETUP} than ${home.config} ` +
      'gives; run lockgate publish, then lockgate baseline capture',
  );

  await setAnchor(home, baseline.gate, baseline.record);
  const { revision } = (await publish(home)).body;
  const text = `${describeBaseline(baseline)} is the anchor from revision ${revision} of the suite. Commit ${home.config}.`;
  answer(flags, { gate: baseline.gate, sequence: baseline.sequence, anchor: baseline.record, revision }, text);
}

export async function listCommand(flags: BaselineFlags & { limit: number }): Promise<void> {
  const { gate, limit } = flags;
  const history = await (await connect(flags)).call('listBaselines', { query: { gate, limit } });
  const { baselines, sampling, refused, next_sampling_at } = history;
  const columns = ['baseline', 'version', 'cause', 'sampled', 'passed', 'drop from anchor', 'drift', ''];
  const lines = [
    baselines.length > 0 && formatTable({ columns, rows: baselines.map(rowOf) }),
    sampling && `${sampling} is sampling production.`,
    refused,
    next_sampling_at && `Production is next sampled at the first tick from ${next_sampling_at}.`,
    ...describeObstacles(history),
  ];
  answer(flags, history, lines.filter(Boolean).join('\n'));
}

/** `which` is a number or `anchor`; without it, the baseline in force. */
export async function findBaseline(client: Client, gate: string | undefined, which?: string): Promise<ListedBaseline> {
  const query = validate(BaselineQuery, { gate, only: which }, 'the baseline');
  const history = await client.call('listBaselines', { query: { ...query, limit: 1 } });
  const [baseline] = history.baselines;
  const wanted = which === 'anchor' ? which : `baseline ${which ?? 'yet'}`;
  demand(baseline, `the gate ${history.gate} has no ${wanted}; see lockgate baseline list`, 'not_found');
  return baseline;
}

export function describeBaseline({ sequence, gate, candidate, pass_rate }: ListedBaseline): string {
  return `Baseline ${sequence} of ${gate} (${candidate.version}, ${percent(pass_rate ?? 0)} passed)`;
}

function describeObstacles({ obstacles }: BaselineHistory): string[] {
  return obstacles.map((obstacle) => `Releases are blocked: ${obstacle}`);
}

function rowOf(baseline: ListedBaseline, at: number): string[] {
  const { sequence, candidate, cause, sampled_at, pass_rate, against_anchor, drift, is_anchor } = baseline;
  const roles = [is_anchor && 'anchor', at === 0 && `in force until ${baseline.expires_at}`];
  return [
    String(sequence),
    candidate.version,
    cause,
    sampled_at,
    percent(pass_rate ?? 0),
    against_anchor ? points(against_anchor.drop) : '',
    drift?.toFixed(3) ?? '',
    roles.filter(Boolean).join(', '),
  ];
}
