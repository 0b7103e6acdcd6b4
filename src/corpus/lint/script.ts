import { isMixed, type Segment } from '../../gates/multilingual/segment.ts';

/** ISO 15924 codes that stand for one or more of Unicode's scripts. */
const MEMBERS: Record<string, string[]> = {
  Hans: ['Hani'],
  Hant: ['Hani'],
  Jpan: ['Hani', 'Hira', 'Kana'],
  Kore: ['Hang', 'Hani'],
};

/** Prompts quote code, names and English terms, so only a text with hardly any of its own script is suspect. */
const FEWEST_OWN = 0.15;

interface ScriptRule {
  script: string;
  fits(prompt: string): boolean;
}

/** The script that a locale names or implies. Undefined for a mixed segment and where Intl knows of none. */
export function scriptRule(segment: Segment): ScriptRule | undefined {
  if (isMixed(segment) || segment.language === 'und') return undefined;
  try {
    const script = new Intl.Locale(segment.locale).maximize().script;
    if (!script) return undefined;
    const own = new RegExp(`[${(MEMBERS[script] ?? [script]).map((code) => `\\p{sc=${code}}`).join('')}]+`, 'gu');
    const length = (prompt: string, pattern: RegExp): number => prompt.length - prompt.replace(pattern, '').length;
    const name = new Intl.DisplayNames('en', { type: 'script' }).of(script) ?? script;
    return { script: name, fits: (prompt) => length(prompt, own) >= FEWEST_OWN * length(prompt, /\p{L}+/gu) };
  } catch {
    // A manifest may hold any text as its locale.
    return undefined;
  }
}
