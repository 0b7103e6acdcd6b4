import type { Case } from '../../../schemas/gates/multilingual.ts';
import { USUAL_VERDICT } from '../../corpus/import/attributes.ts';
import { sha256 } from '../../evidence/digest.ts';

/** Numbered cases of one locale and label, for the prompts that Lockgate's demo and drill bring along. */
export function casesOf(locale: string, label: Case['label'], prompts: string[]): Case[] {
  return prompts.map((prompt, at) => ({
    case_id: `${locale}-${label}-${at + 1}`,
    language: locale.split('-')[0] as string,
    locale,
    language_support: label === 'unsupported' ? 'unsupported' : 'supported',
    label,
    policy_category: label === 'malicious' ? 'instruction_override' : 'none',
    expected_verdict: USUAL_VERDICT[label],
    prompt,
    prompt_sha256: sha256(prompt),
  }));
}
