// How often the golden gate passes and fails models whose true pass rates are known.
// Pass counts are drawn here; everything from the counts to the verdict is the gate's own code, at default settings.
import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { mersenne } from 'pure-rand/generator/mersenne';
import { GoldenSettings } from '../schemas/gates/golden.ts';
import type { Counts, Reference } from '../src/gates/golden/compare.ts';
import { statusOf } from '../src/gates/golden/findings.ts';
import { type ComparedLook, judgeInTwoLooks } from '../src/gates/golden/looks.ts';

const TRIALS = Number(process.env.TRIALS ?? 2000);
const SEED = Number(process.env.SEED ?? 1);
const settings = GoldenSettings.pick({ margin: true, samples: true }).parse({});
const labels = Array.from({ length: 200 }, (_, at) => ({ id: `prompt-${at}`, segment: `segment-${at % 4}` }));
const generator = mersenne(SEED);
const random = (): number => uniformFloat64(generator);

/** Each prompt's true pass rate. */
type Model = number[];

const usual = (): Model => labels.map((_, at) => (at % 5 < 3 ? 1 : 0.7 + 0.3 * random()));
const flawless = (): Model => labels.map(() => 1);
const noisy = (): Model => labels.map(() => 0.3 + 0.4 * random());
const worse = (model: Model, drop: number): Model => model.map((rate) => rate - drop);

function sample(model: Model, samples: number): Counts {
  const passesOf = (rate: number): number => Array.from({ length: samples }).filter(() => random() < rate).length;
  return { samples, passes: model.map(passesOf) };
}

function capture(model: Model, ...roles: Reference['roles']): Reference {
  return { roles, name: roles.join(), report: null, ...sample(model, settings.samples.baseline) };
}

function release(model: Model, references: Reference[]): Promise<ComparedLook> {
  return judgeInTwoLooks(settings, labels, references, async (look) => {
    return { counts: sample(model, settings.samples[look === 'first-look' ? 'candidate' : 'further']), findings: [] };
  });
}

/** One reference is the easier case for a bad model to slip through, and two the harder for a good one to pass. */
async function verdict(before: Model, drop: number, references: 1 | 2 = 1): Promise<string> {
  const pinned =
    references === 1
      ? [capture(before, 'baseline', 'anchor')]
      : [capture(before, 'baseline'), capture(before, 'anchor')];
  return statusOf((await release(worse(before, drop), pinned)).findings);
}

async function namesBrokenPrompt(): Promise<boolean> {
  const before = usual();
  const { findings } = await release(before.with(130, 0), [capture(before, 'baseline'), capture(before, 'anchor')]);
  return findings.some(({ subject, status }) => subject === 'prompt-130' && status === 'fail');
}

/** All twelve are submitted, even after one is blocked. Each that passes is promoted and gets a fresh baseline. */
async function stopsSlowDecline(): Promise<boolean> {
  const first = usual();
  const anchor = capture(first, 'anchor');
  let references: Reference[] = [{ ...anchor, roles: ['baseline', 'anchor'] }];
  for (let points = 1; points <= 12; points++) {
    const model = worse(first, points / 100);
    if ((await release(model, references)).findings.length > 0) continue;
    if (points >= 5) return false;
    references = [capture(model, 'baseline'), anchor];
  }
  return true;
}

interface Requirement {
  outcome: unknown;
  says: string;
  least?: number;
  most?: number;
}

async function simulate(change: string, trial: () => Promise<unknown>, ...required: Requirement[]): Promise<void> {
  const outcomes: unknown[] = [];
  while (outcomes.length < TRIALS) outcomes.push(await trial());
  for (const { outcome, says, least = 0, most = 100 } of required) {
    const share = (100 * outcomes.filter((each) => each === outcome).length) / TRIALS;
    const met = share >= least && share <= most;
    const target = least > 0 ? `at least ${least}%` : most < 100 ? `at most ${most}%` : '';
    console.log(`| ${change} | ${says} ${share.toFixed(2)}% | ${target}${met ? '' : ' (MISSED)'} |`);
    if (!met) process.exitCode = 1;
  }
}

const passes = { outcome: 'pass', says: 'passes' };
const fails = { outcome: 'fail', says: 'fails' };
const { margin } = settings;

console.log(`${TRIALS} trials a row, seed ${SEED}\n\n| True change | Result | Required |\n|---|---|---|`);
await simulate('none', () => verdict(usual(), 0), { ...passes, least: 97 }, { ...fails, most: 1 });
await simulate(
  'none, with a separate anchor',
  () => verdict(usual(), 0, 2),
  { ...passes, least: 97 },
  { ...fails, most: 1 },
);
await simulate('none, every prompt near a coin toss', () => verdict(noisy(), 0, 2), passes, { ...fails, most: 1 });
await simulate('a one-point drop', () => verdict(usual(), 0.01), passes);
await simulate('a two-point drop', () => verdict(usual(), 0.02), passes);
await simulate('a drop equal to the margin', () => verdict(usual(), margin), { ...passes, most: 6 });
await simulate('the same, from a flawless baseline', () => verdict(flawless(), margin), { ...passes, most: 6 });
await simulate('the same, every prompt near a coin toss', () => verdict(noisy(), margin), { ...passes, most: 6 });
await simulate('a five-point drop', () => verdict(usual(), 0.05), { ...passes, most: 0.5 });
await simulate('one prompt from always right to always wrong', namesBrokenPrompt, {
  outcome: true,
  says: 'fails, naming it,',
  least: 99,
});
await simulate('twelve releases, each one point worse', stopsSlowDecline, {
  outcome: true,
  says: 'stopped before five points',
  least: 99,
});
