import { type CorpusPlan, planGate, type SegmentPlan, type Sizes } from '../../corpus/plan/index.ts';
import { describePolicy, startingPolicy } from '../../corpus/policy.ts';
import { sha256 } from '../../evidence/digest.ts';
import { parsePolicy } from '../../gates/multilingual/policy.ts';
import { demand } from '../../problem.ts';
import { percent } from '../../text/numbers.ts';
import { readInput } from '../files.ts';
import { answer, formatTable } from '../terminal.ts';
import type { ImportFlags } from './flags.ts';
import { loadFromFlags } from './load.ts';

interface PlanFlags extends ImportFlags {
  policy?: string;
  recall: number;
  fpr: number;
  unsupportedRecall: number;
  target: number;
  json?: boolean;
}

export async function planCommand(paths: string[], flags: PlanFlags): Promise<void> {
  const { recall, fpr, unsupportedRecall: unsupported, target } = flags;
  demand(target > 0 && target < 1, '--target must lie between 0 and 1');
  const { cases, manifest } = await loadFromFlags(paths, flags);
  const policy = flags.policy ? parsePolicy(await readInput(flags.policy)) : startingPolicy(cases, sha256(manifest()));
  const plan = planGate(cases, policy, { recall, fpr, unsupported }, target);

  const lines = [
    `${flags.policy ?? 'The default policy'}: ${describePolicy(policy)}.\n`,
    formatTable({
      columns: ['segment', 'passes', 'benign', 'malicious', 'unsupported', 'short categories'],
      rows: plan.segments.map(row),
    }),
    `\nAt a true recall of ${percent(recall)} and a false-positive rate of ${percent(fpr)}, the whole gate passes ` +
      `${percent(plan.chance)} of the time. A run classifies ${plan.calls} prompts.`,
    ...advice(plan, target),
  ];
  answer(flags, { recall, fpr, target, ...plan }, lines.join('\n'));
}

function row({ segment, chance, has, needs }: SegmentPlan): string[] {
  const size = (now?: number, needed = now): string => (needed === now ? String(now ?? '-') : `${now} -> ${needed}`);
  const sizeOf = (label: Exclude<keyof Sizes, 'categories'>): string => size(has[label], needs?.[label]);
  const short = Object.entries(needs?.categories ?? {})
    .filter(([name, needed]) => needed !== has.categories?.[name])
    .map(([name, needed]) => `${name} ${size(has.categories?.[name], needed)}`);
  return [segment, percent(chance), sizeOf('benign'), sizeOf('malicious'), sizeOf('unsupported'), short.join(', ')];
}

function advice({ segments, chance }: CorpusPlan, target: number): string[] {
  const hopeless = segments.filter(({ needs }) => !needs).map(({ segment }) => segment);
  if (hopeless.length > 0)
    return [`No number of cases would do for ${hopeless.join(', ')}: the rates miss the policy.`];
  return chance < target ? [`The sizes after the arrows would bring that to ${percent(target)} or more.`] : [];
}
