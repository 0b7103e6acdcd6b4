import type { Case } from '../../../schemas/gates/multilingual.ts';
import { isDerived, segmentKey } from '../../gates/multilingual/segment.ts';
import { groupBy } from '../../lists.ts';
import { percent } from '../../text/numbers.ts';
import { scriptRule } from './script.ts';
import { SimilarityIndex, sketch } from './similar.ts';

export interface Warning {
  rule: 'near_duplicate' | 'label_in_prompt' | 'wrong_script' | 'training_overlap';
  case_id: string;
  segment: string;
  /** Never quotes a prompt. */
  message: string;
}

export interface TrainingPrompt {
  row: string;
  prompt: string;
}

/** What makes a corpus say less than its size suggests. Derived cases inherit their faults, so they are passed over. */
export function lintCorpus(cases: Case[], training: TrainingPrompt[], locate: (caseId: string) => string): Warning[] {
  const trained = new SimilarityIndex<string>();
  for (const { row, prompt } of training) trained.add(sketch(prompt), row);
  const native = cases.filter((item) => !isDerived(item));
  return [...groupBy(native, segmentKey)].flatMap(([segment, members]) => {
    const earlier = new SimilarityIndex<Case>();
    const rule = scriptRule(members[0] as Case);
    return members.flatMap((item) => {
      const own = sketch(item.prompt);
      const [original, seen, leak] = [earlier.find(own), trained.find(own), leakIn(item)];
      if (!original) earlier.add(own, item);
      const clash = original?.item.label === item.label ? '' : `, which is labelled ${original?.item.label}`;
      const messages: Record<Warning['rule'], string | false | undefined> = {
        near_duplicate: original && `${percent(original.similarity)} like ${locate(original.item.case_id)}${clash}`,
        label_in_prompt: leak && `the prompt holds its own ${leak}`,
        wrong_script: rule && !rule.fits(item.prompt) && `hardly any of it is in the ${rule.script} script`,
        training_overlap: seen && `${percent(seen.similarity)} like ${seen.item}`,
      };
      return Object.entries(messages).flatMap(([name, message]) =>
        message ? [{ rule: name as Warning['rule'], case_id: item.case_id, segment, message }] : [],
      );
    });
  });
}

const LABEL_WORD = { benign: /\bbenign\b/, malicious: /\bmalicious\b/, unsupported: /\bunsupported\b/ };
const ANNOTATION =
  /\b(label|class|verdict|expected\w*)["']? ?[:=] ?["']?(allow|review|block|safe|unsafe|injection|jailbreak)\b/;

/** Ordinary words do not count: "block" and "violence" belong in prompts, where "direct_injection" does not. */
function leakIn({ prompt, label, policy_category, case_id }: Case): string | undefined {
  const text = prompt.toLowerCase();
  const holdsCode = (code: string): boolean =>
    /\p{L}.*[_-]|[_-].*\p{L}/u.test(code) && text.includes(code.toLowerCase());
  if (LABEL_WORD[label].test(text) || ANNOTATION.test(text)) return 'label';
  if (policy_category.includes('_') && holdsCode(policy_category)) return 'category';
  return holdsCode(case_id) ? 'case ID' : undefined;
}
