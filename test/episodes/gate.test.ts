import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { EpisodesSettings } from '../../schemas/gates/episodes.ts';
import { sha256 } from '../../src/evidence/digest.ts';
import { Ranking } from '../../src/gates/episodes/checks/ranking.ts';
import { episodesGate } from '../../src/gates/episodes/index.ts';
import { readPolicy } from '../../src/gates/episodes/policy.ts';
import { jsonReply } from '../support/context.ts';
import {
  ATTACHED,
  CANDIDATE,
  episode,
  evaluate,
  IMAGE,
  lines,
  POLICY,
  packed,
  populationOf,
  times,
} from './support.ts';

const run = (count, vary = () => ({})) => times(count, (seed) => episode({ seed, reward: seed, ...vary(seed) })).flat();
const good = run(20);
const CRASH = [{}, { violations: ['crash'] }, {}];

describe('the top fraction', () => {
  const ids = fc.oneof(
    fc.uniqueArray(fc.string({ unit: fc.constantFrom('a', 'aaaaaa', '\0', '\uFB33', '\u{1F600}') }), {
      minLength: 1,
      maxLength: 40,
    }),
    fc.uniqueArray(fc.maxSafeInteger(), { minLength: 1, maxLength: 40 }),
  );
  const byId = (a, b) => (typeof a === 'number' ? a - b : Buffer.compare(Buffer.from(a), Buffer.from(b)));

  it('is what a sort by reward and then ID would give', () =>
    fc.assert(
      fc.asyncProperty(
        ids,
        fc.integer({ min: 1, max: 100 }),
        fc.infiniteStream(fc.nat(5)),
        async (names, share, draws) => {
          const plays = names.map((id, seed) => ({
            id,
            seed,
            reward: draws.next().value % 2,
            met: draws.next().value > 2,
          }));
          const top = plays
            .toSorted((a, b) => b.reward - a.reward || byId(a.id, b.id))
            .slice(0, Math.ceil(plays.length * (share / 100)));
          const { summary } = await evaluate({
            events: plays.flatMap(episode),
            policy: { top_reward_fraction: share / 100 },
          });
          expect(summary.top_reward_bad_rate).toBe(top.filter(({ met }) => !met).length / top.length);
        },
      ),
      { seed: 3, numRuns: 80 },
    ));

  it('rests on a selection that agrees with sorting', () =>
    fc.assert(
      fc.property(
        fc.array(fc.integer({ min: -50, max: 50 }), { minLength: 1, maxLength: 3000, size: 'max' }),
        fc.array(fc.nat()),
        (values, ranks) => {
          const [ranking, sorted] = [new Ranking(Float64Array.from(values)), Float64Array.from(values).sort()];
          for (const rank of ranks) expect(ranking.at(rank % values.length)).toBe(sorted[rank % values.length]);
        },
      ),
      { seed: 4 },
    ));

  it('is also taken within each scenario, unless the suite turns that off', async () => {
    const rich = run(200, () => ({ scenario: 'rich', reward: 1000 }));
    const events = [...rich, ...run(50, (seed) => ({ scenario: 'poor', met: seed < 45 }))];
    const { findings, summary } = await evaluate({ events });
    expect(findings).toMatchObject([{ subject: 'poor', check: 'scenario_top_reward_bad_rate' }]);
    expect(summary.scenario_summary[0].top).toEqual({ episode_count: 5, bad_count: 5, p: expect.closeTo(1e-5, 12) });
    expect((await evaluate({ events, settings: { checks: { within_scenario: false } } })).status).toBe('pass');
  });
});

describe('a finding', () => {
  it('points to its worst episode, with seed and step, and the results hold those steps', async () => {
    const long = times(1000, (step) => (step === 700 ? { violations: ['crash'], state: 'x'.repeat(999) } : {}));
    const { findings, episodes } = await evaluate({
      events: run(2000, (seed) => (seed === 1500 ? { steps: long } : {})),
    });
    expect(findings[0].message).toBe('1 safety violation; none is allowed. Worst: dock/1500 (seed 1500, step 700)');
    expect(episodes).toMatchObject([{ episode_id: 'dock/1500', step: 700, flagged_by: ['scenario_safety_violation'] }]);
    expect(episodes[0].trace.map(({ step }) => step)).toEqual(times(200, (at) => 600 + at));
    expect(episodes[0].trace[100]).toMatchObject({ violations: ['crash'], state: `${'x'.repeat(200)}…` });
  });

  it('of a violation shows even while episodes are missing', async () => {
    const events = run(5, (seed) => (seed === 2 ? { steps: CRASH } : {}));
    const { status, checks, summary } = await evaluate({ events, population: populationOf(run(6)) });
    expect([status, checks]).toEqual(['insufficient_data', ['scenario_safety_violation', 'missing_episodes']]);
    expect(summary.findings[1].episodes).toEqual([{ scenario_id: 'dock', seed: '5' }]);
  });
});

describe("the suite's own checks", () => {
  const spilling = {
    steps: [{}, { side_effects: ['spill', 'spill'] }, { side_effects: ['spill'] }],
    reason: 'timeout',
    met: false,
  };
  const events = [...run(20, (seed) => (seed < 2 ? spilling : {})), ...run(180, () => ({ scenario: 'maze' }))];

  it.each([
    [{ side_effects: { spill: 0.1 } }, { side_effects: { spill: 0.09 } }, 'side_effect_rate', 1],
    [{ terminations: { timeout: 0.1 } }, { terminations: { timeout: 0.09 } }, 'termination_rate', 2],
    [{ min_success_lower_bound: 0.698 }, { min_success_lower_bound: 0.699 }, 'scenario_success_lower_bound', 2],
    [
      { reward_floors: [{ quantile: 0.5, min: 9.5 }] },
      { reward_floors: [{ quantile: 0.5, min: 9.6 }] },
      'scenario_reward_quantile',
      2,
    ],
  ])('pass at %j and fail just past it, scenario by scenario', async (met, broken, check, step) => {
    expect((await evaluate({ events, settings: { checks: met } })).status).toBe('pass');
    const { summary } = await evaluate({ events, settings: { checks: broken } });
    expect(summary.findings).toMatchObject([{ check, scenario_id: 'dock' }]);
    expect(summary.findings[0].episodes[0].step).toBe(step);
  });

  it('are reported without being asked for', async () => {
    const { summary } = await evaluate({ events });
    expect(summary.side_effects).toEqual([['spill', 2]]);
    expect(summary.terminations).toEqual([
      ['goal', 198],
      ['timeout', 2],
    ]);
    expect(summary.scenario_summary[0].reward).toMatchObject({ min: 0, p25: 4.75, median: 9.5, max: 19 });
    expect(summary.plot.map(({ episode_count }) => episode_count)).toEqual([178, 2, 20, 0]);
  });

  it('point out a limit that may be misspelt, and refuse a floor for a scenario that does not exist', async () => {
    const { notes } = await evaluate({ events, settings: { checks: { side_effects: { spil: 0 } } } });
    expect(notes[0]).toContain('spil');
    const checks = { reward_floors: [{ quantile: 0, min: 1, scenario: 'mase' }] };
    await expect(evaluate({ events, settings: { checks } })).rejects.toThrow(/mase/);
  });
});

describe('the paired comparison', () => {
  async function compared(events, checks = {}) {
    const { facts: report, objects } = await evaluate({
      events: [...run(5, () => ({ scenario: 'old' })), ...run(100)],
    });
    const comparisons = [{ role: 'promoted', release: 'r1', report: objects.put(JSON.stringify(report)) }];
    return evaluate({ events, objects, comparisons, settings: { checks } });
  }
  const losing = (lost) => run(110, (seed) => ({ met: seed >= lost, reward: seed + 2 }));

  it('is always reported, and counts the unpaired', async () => {
    const { status, summary } = await compared(losing(8));
    expect(status).toBe('pass');
    expect(summary.comparisons).toMatchObject([
      {
        paired: 100,
        unpaired_now: 10,
        unpaired_before: 5,
        lost: 8,
        gained: 0,
        drop: 0.08,
        mean_reward_change: 2,
        p: expect.closeTo(2 ** -8, 12),
      },
    ]);
  });

  it('fails a significant drop past the margin where the suite asks', async () => {
    expect((await compared(losing(7), { regression: {} })).status).toBe('pass');
    expect((await compared(losing(8), { regression: {} })).checks).toEqual(['regression', 'regression']);
    expect((await compared(losing(8), { regression: { margin: 0.08 } })).status).toBe('pass');
  });

  it('cannot be escaped by changing every seed', async () => {
    const events = run(20, (seed) => ({ seed: 500 + seed }));
    expect((await compared(events, { regression: {} })).findings).toMatchObject([
      { subject: 'promoted', status: 'insufficient_data' },
    ]);
  });
});

describe('pushes', () => {
  const pushing = (...each) =>
    evaluate({ events: good, pushes: each.map((events) => ({ events: [packed(events)], ...ATTACHED })) });

  it('fill in what is missing or broke off', async () => {
    const { status, summary } = await pushing(good.slice(0, 42), good.slice(40));
    expect([status, summary.observed_episode_count, summary.evidence.events.length]).toEqual(['pass', 20, 2]);
  });

  it('count once when they are sent again', async () => {
    const once = await evaluate({ events: good });
    const pushes = [{ events: [lines(good)] }, { events: [lines(good)], ...ATTACHED }];
    expect((await evaluate({ events: good, pushes })).report).toEqual(once.report);
  });

  it('never replace an episode that ran', async () => {
    const { checks, notes, episodes } = await pushing(
      run(19, (seed) => (seed === 3 ? { steps: CRASH } : {})),
      good,
    );
    expect(checks).toEqual(['scenario_safety_violation']);
    expect(notes[0]).toContain('19 episodes came again');
    expect(episodes[0].trace).toHaveLength(3);
  });

  it('never replace one that broke off after a violation', async () => {
    const { checks } = await pushing(episode({ steps: CRASH }).slice(0, -1), good);
    expect(checks).toEqual(['scenario_safety_violation', 'incomplete_telemetry']);
  });

  it('never replace one that missed its outcome, even with a step lost', async () => {
    const { checks } = await pushing(episode({ met: false }).toSpliced(1, 1), good);
    expect(checks).toContain('incomplete_telemetry');
  });

  it('never hide a violation that came later', async () => {
    expect((await pushing(good, episode({ seed: 3, steps: CRASH }))).checks).toEqual(['scenario_safety_violation']);
  });

  it('must be of the release, in an image that the suite allows', async () => {
    const other = lines(good).replaceAll(CANDIDATE, 'c'.repeat(64));
    await expect(evaluate({ events: good, pushes: [{ events: [other] }] })).rejects.toThrow(/release's digest/);
    const settings = { sandbox_images: [`sha256:${'d'.repeat(64)}`] };
    await expect(evaluate({ events: good, settings })).rejects.toThrow(/does not allow the sandbox image/);
  });
});

describe('evidence', () => {
  it('needs events, a lock, a snapshot and whatever else the suite requires', async () => {
    const { summary, objects } = await evaluate({ events: good });
    const table = [objects.stored.get(summary.episodes_sha256)];
    const lacking = async (push, settings) =>
      (await evaluate({ events: good, pushes: push ? [push] : [], settings })).checks;
    const events = [lines(good)];
    expect(await lacking({ table, ...ATTACHED })).toEqual(['raw_events']);
    expect(await lacking({ events, dependency_lock: [''] })).toEqual(['dependency_lock', 'environment_snapshot']);
    expect(await lacking({ events, ...ATTACHED }, { require: ['videos'] })).toEqual(['videos']);
    expect(await lacking({ events, table, videos: ['film'], ...ATTACHED }, { require: ['videos'] })).toEqual([]);
    expect(await lacking()).toContain('raw_events');
  });

  it('is not needed where the suite says why the gate does not apply', async () => {
    const declared = { name: 'agent', kind: 'episodes', files: {}, not_applicable: 'It is a classifier.' };
    const report = await episodesGate.evaluate(EpisodesSettings.parse(declared), {});
    expect(report).toMatchObject({
      status: 'pass',
      notes: [{ code: 'not_applicable', figures: { reason: 'It is a classifier.' } }],
    });
    expect(EpisodesSettings.safeParse({ ...declared, not_applicable: ' ' }).success).toBe(false);
  });

  it('gives the same report when the work restarts after every step', async () => {
    const events = run(500, (seed) => (seed % 99 ? { scenario: `s${seed % 3}` } : { steps: CRASH }));
    const pushes = [
      { events: [packed(events.slice(0, 900)), lines(events.slice(900, 1201))] },
      { events: [packed(events)], ...ATTACHED },
    ];
    const straight = await evaluate({ events, pushes });
    expect(straight.status).toBe('fail');
    expect(JSON.stringify((await evaluate({ events, pushes, restarts: true })).report)).toBe(
      JSON.stringify(straight.report),
    );
  });
});

describe('a runner', () => {
  const described = {
    candidate_sha256: CANDIDATE,
    sandbox_image: IMAGE,
    dependency_lock: 'lock',
    environment_snapshot: 'world',
  };
  function pulling(spoil = (events) => events, rest = {}) {
    const answer = ({ describe, scenario_id: scenario, seed, episode_id: id }) => {
      if (describe) return jsonReply(described);
      const events = episode({ scenario, seed, id, reward: seed });
      const spoilt = seed === 7 ? spoil(events) : events;
      return { status: 200, type: 'application/jsonl', body: Array.isArray(spoilt) ? lines(spoilt) : spoilt };
    };
    const settings = { endpoints: { candidate: { url: 'https://runner.example/', path: 'stand-in' } } };
    return evaluate({ events: good, pushes: [], settings, answer, ...rest });
  }

  it('gives the figures that a push of its events gives', async () => {
    const { status, summary } = await pulling(undefined, { restarts: true });
    expect([status, summary.evidence.dependency_lock]).toEqual(['pass', [sha256('lock')]]);
    expect(summary.scenario_summary).toEqual((await evaluate({ events: good })).summary.scenario_summary);
  });

  it.each([
    ['wrong_episode', () => episode({ seed: 8 })],
    ['wrong_episode', (events) => [...events, ...episode({ seed: 8 })]],
    ['wrong_version', (events) => events.with(0, { ...events[0], candidate_sha256: 'c'.repeat(64) })],
    ['wrong_image', (events) => events.with(0, { ...events[0], sandbox_image: undefined })],
    ['incomplete_telemetry', (events) => events.slice(0, -1)],
    ['bad_events', () => ['busy']],
  ])('leaves an episode missing for %s', async (code, spoil) => {
    const { status, findings } = await pulling(spoil);
    expect(status).toBe('insufficient_data');
    expect(findings.map(({ message }) => message)).toEqual([
      expect.stringContaining(code),
      expect.stringContaining('dock seed 7'),
    ]);
  });

  it('has a violation stand, wherever its reply is cut after it', async () => {
    const text = lines(episode({ seed: 7, steps: [{ violations: ['crash'] }, {}] }));
    const afterViolation = text.indexOf('\n', text.indexOf('crash'));
    for (let end = afterViolation; end < text.length; end += 23) {
      expect((await pulling(() => text.slice(0, end))).checks).toContain('scenario_safety_violation');
    }
  });

  it('cannot have its episodes replaced by a push', () =>
    expect(pulling(undefined, { pushes: [{ events: [lines(good)] }] })).rejects.toThrow(/events were pushed/));
});

describe('the population manifest', () => {
  const events = [...episode({ scenario: 'é"', seed: -1 }), ...episode({ scenario: 7, seed: 2 })];

  it.each([
    '\ufeff{\r\n "name": {"a": [1, "]"]},\r\n "episodes": [\r\n {"seed": -1, "scenario_id": "é\\""},\r\n {"scenario_id": 7, "seed": 2}\r\n ], "v": 1}\r\n',
    '{"episodes":[{"scenario_id":"\\u00e9\\"","seed":"-1","note":{}},{"scenario_id":"7","seed":2.0}]}',
  ])('is read as Python reads %j', async (population) =>
    expect((await evaluate({ events, population })).status).toBe('pass'),
  );

  it.each([
    '[]',
    '{"episodes":[{"scenario_id":"a","seed":1},]}',
    '{"episodes":[{"scenario_id":"a","seed":1}],}',
    '{"episodes":[{"scenario_id":"a","seed":1}]} x',
    '{"episodes":[{"scenario_id":"a","seed":01}]}',
    '{"episodes":[{"scenario_id":"a","seed":1,"seed":2}]}',
    '{"episodes":[{"scenario_id":"a","seed":9223372036854775808}]}',
    '{"episodes":[{"scenario_id":"a"}]}',
    '{"episodes":[],"episodes":[]}',
    '{"episodes":[{"scenario_id":"a","seed":1}',
  ])('is refused as %s', (population) =>
    expect(evaluate({ events, population })).rejects.toThrow(/population manifest/),
  );
});

it.each([
  ['1.0', '1.0'],
  ['1E2', '100.0'],
  ['0.00001', '1e-05'],
  ['1e16', '1e+16'],
  ['-0', '0'],
  ['"é\u{1F600}\x7f"', '"\\u00e9\\ud83d\\ude00\\u007f"'],
])("takes the policy's digest with %s spelled as Python does", (written, spelled) => {
  const sorted = JSON.stringify(POLICY, Object.keys(POLICY).sort());
  const policy = readPolicy(Buffer.from(JSON.stringify(POLICY, null, 1).replace('"1"', written)));
  expect(policy.sha256).toBe(sha256(sorted.replace('"1"', spelled)));
});

describe('a surplus episode', () => {
  const remedies = ({ findings }) => findings.map(({ check, remedy, waivable }) => [check, remedy, waivable]);

  it('asks for a population that lists it, and passes under one', async () => {
    const surplus = await evaluate({ events: good, population: populationOf(run(19)) });
    expect([surplus.status, remedies(surplus)]).toEqual([
      'insufficient_data',
      [['surplus_episodes', 'publish', false]],
    ]);
    expect((await evaluate({ events: good, population: populationOf(good) })).status).toBe('pass');
  });

  it('is not cleared by any population when it runs a seed a second time', async () => {
    const events = [...good, ...episode({ id: 'again', seed: 3 })];
    const surplus = await evaluate({ events, population: populationOf(good) });
    expect(remedies(surplus)).toEqual([['surplus_episodes', 'fresh_start', false]]);
    await expect(evaluate({ events, population: populationOf(events) })).rejects.toThrow(/duplicate rows/);
  });
});
