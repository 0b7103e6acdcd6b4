import type { Segment } from '../../gates/multilingual/segment.ts';
import { demand } from '../../problem.ts';

/** Names in common use that CLDR does not give. */
const OTHER_NAMES = { bengali: 'bn', farsi: 'fa', mandarin: 'zh', tagalog: 'fil', mixed: 'mul', multilingual: 'mul' };

let tagOfName: Map<string, string> | undefined;

/** A row's segment from whichever of the two cells it has. Languages joined by "+" make a mixed-language segment. */
export function segmentOf(language: string, locale: string): Segment {
  const raw = language || locale;
  demand(raw, 'it has no language or locale');
  const [first = '', ...others] = tagsOf(raw, language ? 'language' : 'locale');
  const own = language && locale ? localeOf(locale, first) : first;
  return { language: [...new Set([first, ...others].map(primary))].join('+'), locale: own };
}

function localeOf(raw: string, language: string): string {
  // Beside the language pt, "BR" is Brazil and not Breton.
  const region = /^[A-Z]{2}$/.test(raw) && raw.toLowerCase() !== primary(language) && raw;
  return tagsOf(region ? `${primary(language)}-${region}` : raw, 'locale')[0] as string;
}

function tagsOf(raw: string, field: string): string[] {
  const tags = raw.split(/\s*[+/,&]\s*/).map((part) => canonicalTag(part) ?? namedTag(part));
  const value = raw.slice(0, 40);
  const refusal = `the ${field} "${value}" is not a tag such as de or pt-BR; try --map "${field}:${value}=TAG"`;
  demand(
    tags.every((tag) => tag !== undefined),
    refusal,
  );
  return tags;
}

function canonicalTag(raw: string): string | undefined {
  // POSIX spells it de_DE.UTF-8. Intl alone would also take "German" for a tag.
  const tag = raw.replace(/\.utf-?8$/i, '').replaceAll('_', '-');
  if (!/^[a-z]{2,3}(-|$)/i.test(tag)) return undefined;
  try {
    return Intl.getCanonicalLocales(tag)[0];
  } catch {
    return undefined;
  }
}

function namedTag(name: string): string | undefined {
  tagOfName ??= languageNames();
  return tagOfName.get(name.toLowerCase());
}

/** Languages by their English names and their own. */
function languageNames(): Map<string, string> {
  const letters = [...'abcdefghijklmnopqrstuvwxyz'];
  const longer = (codes: string[]): string[] => codes.flatMap((code) => letters.map((letter) => code + letter));
  const english = new Intl.DisplayNames('en', { type: 'language', fallback: 'none' });
  const names = new Map(Object.entries(OTHER_NAMES));
  for (const code of [...longer(letters), ...longer(longer(letters))]) {
    const name = english.of(code);
    if (!name || names.has(name.toLowerCase())) continue;
    const tag = canonicalTag(code) as string;
    const own = new Intl.DisplayNames([tag, 'en'], { type: 'language' }).of(tag) as string;
    names.set(name.toLowerCase(), tag);
    if (!names.has(own.toLowerCase())) names.set(own.toLowerCase(), tag);
  }
  return names;
}

function primary(tag: string): string {
  return tag.replace(/-.*/, '');
}
