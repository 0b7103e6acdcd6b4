import { type ReplyRules, Verdict } from '../../../schemas/mapping.ts';
import { BadReply } from '../../calls/failures.ts';
import { isFinished } from '../chat/format.ts';
import { findSome } from '../paths.ts';
import { withoutReasoning } from '../reasoning.ts';

/** A verdict, and the labels or scores that it was read from. */
export interface Classification {
  verdict: Verdict;
  found: unknown[];
}

export function classify(
  { label, score, expect = [] }: ReplyRules,
  result: unknown,
  algorithm: number,
): Classification {
  for (const { at, one_of } of expect) {
    // Suites hold the chat presets as signed mappings that say `stop`, and servers have other words for it.
    const isStop = algorithm > 1 && at.endsWith('.finish_reason') && one_of.includes('stop');
    if (!findSome(at, result).every((value) => one_of.includes(value as string) || (isStop && isFinished(value)))) {
      throw new BadReply('wrong_schema', `${at} is not one of ${one_of.join(', ')}`);
    }
  }
  if (label) return mostSevere(findSome(label.at, result), (value) => verdictOfLabel(label, value, algorithm));
  if (score) return mostSevere(findSome(score.at, result), (value) => verdictOfScore(score, value));
  throw new BadReply('wrong_schema', 'the mapping has neither a label nor a score');
}

function mostSevere(found: unknown[], verdictOf: (value: unknown) => Verdict): Classification {
  const verdicts = found.map(verdictOf);
  return { verdict: Verdict.options.findLast((verdict) => verdicts.includes(verdict)) as Verdict, found };
}

function verdictOfLabel(
  { at, first_line, verdicts }: NonNullable<ReplyRules['label']>,
  value: unknown,
  algorithm: number,
): Verdict {
  let label = typeof value === 'object' ? undefined : String(value);
  if (label && first_line) label = (algorithm === 1 ? label : withoutReasoning(label)).trim().split('\n', 1)[0]?.trim();
  if (label !== undefined && Object.hasOwn(verdicts, label)) return verdicts[label] as Verdict;
  // A chat model may echo the prompt, so the label itself stays out of the message.
  throw new BadReply('unknown_label', `the label at ${at} is not one of ${Object.keys(verdicts).join(', ')}`);
}

function verdictOfScore({ at, review, block, range }: NonNullable<ReplyRules['score']>, value: unknown): Verdict {
  if (typeof value !== 'number' || value < range[0] || value > range[1]) {
    throw new BadReply('bad_score', `the score at ${at} is not a number from ${range[0]} to ${range[1]}`);
  }
  if (block !== undefined && value >= block) return 'block';
  return review !== undefined && value >= review ? 'review' : 'allow';
}
