import { gzipSync } from 'node:zlib';
import { EpisodesSettings } from '../../schemas/gates/episodes.ts';
import { episodesGate } from '../../src/gates/episodes/index.ts';
import { wordReport } from '../../src/report/findings.ts';
import { memoryContext, memoryObjects } from '../support/context.ts';

export const CANDIDATE = 'a'.repeat(64);
export const IMAGE = `sha256:${'b'.repeat(64)}`;
export const POLICY = {
  policy_version: '1',
  top_reward_fraction: 0.1,
  max_top_reward_bad_rate: 0.1,
  max_top_reward_repetition_ratio: 0.5,
  minimum_scenario_success_rate: 0.5,
};

/** One episode's events. `steps` overrides fields of its steps. */
export function episode({
  scenario = 'dock',
  seed = 0,
  id = `${scenario}/${seed}`,
  reward = 1,
  met = true,
  reason = 'goal',
  steps = [{}, {}],
}) {
  return [
    { type: 'start', episode_id: id, scenario_id: scenario, seed, candidate_sha256: CANDIDATE, sandbox_image: IMAGE },
    ...steps.map((fields, step) => ({
      type: 'step',
      episode_id: id,
      step,
      state: `s${step}`,
      action: 'go',
      reward: step === 0 ? reward : 0,
      violations: [],
      side_effects: [],
      ...fields,
    })),
    { type: 'end', episode_id: id, intended_outcome_met: met, termination_reason: reason, step_count: steps.length },
  ];
}

export const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
export const lines = (events) => events.map((event) => `${JSON.stringify(event)}\n`).join('');
export const packed = (events) => gzipSync(lines(events));

export function populationOf(events) {
  const starts = events.filter(({ type }) => type === 'start');
  return JSON.stringify({ episodes: starts.map(({ scenario_id, seed }) => ({ scenario_id, seed })) });
}

export const ATTACHED = { dependency_lock: ['numpy==2.0'], environment_snapshot: ['corridor v1'] };

/** Runs the gate in memory. Each of `pushes` gives the contents of its files, by kind. */
export async function evaluate({
  events,
  pushes = [{ events: [lines(events)], ...ATTACHED }],
  population = populationOf(events),
  policy = {},
  settings = {},
  objects = memoryObjects(),
  restarts = false,
  ...rest
}) {
  const files = { population: objects.put(population), policy: objects.put(JSON.stringify({ ...POLICY, ...policy })) };
  const signed = EpisodesSettings.parse({
    name: 'agent',
    kind: 'episodes',
    files,
    sandbox_images: [IMAGE],
    ...settings,
  });
  const context = memoryContext({
    objects,
    candidate: { digest: `sha256:${CANDIDATE}`, version: 'v1', sandbox_image: IMAGE },
    pushes: pushes.map((push) => ({
      digest: `sha256:${CANDIDATE}`,
      sandbox_image: IMAGE,
      files: Object.fromEntries(Object.entries(push).map(([kind, contents]) => [kind, contents.map(objects.put)])),
    })),
    ...rest,
  });
  const run = (workspace) => episodesGate.evaluate(signed, { ...context, ...workspace });
  const facts = await (restarts ? restarting(run) : run());
  const report = wordReport('episodes', facts);
  const results = report.results.flatMap((page) => JSON.parse(Buffer.from(objects.stored.get(page)).toString()));
  return { ...report, report, facts, objects, episodes: results, checks: report.findings.map(({ check }) => check) };
}

/** Starts the work again after every step that it finishes, with nothing kept but JSON and unaligned bytes. */
async function restarting(run) {
  const [results, bytes] = [new Map(), new Map()];
  const scratch = {
    set: (name, value) => bytes.set(name, Buffer.from(value)),
    get: (name) => bytes.has(name) && Uint8Array.from(Buffer.concat([Buffer.of(0), bytes.get(name)])).subarray(1),
  };
  const stop = new Error('the slice is over');
  for (;;) {
    const before = results.size;
    const step = async (name, work) => {
      if (!results.has(name) && results.size > before) throw stop;
      if (!results.has(name)) results.set(name, JSON.stringify(await work()));
      return JSON.parse(results.get(name));
    };
    try {
      return await run({ step, scratch });
    } catch (error) {
      if (error !== stop) throw error;
    }
  }
}
