import anyAscii from 'any-ascii';
import { characters } from '../../text/characters.ts';

/** Another spelling of the same prompt, or undefined when too little of it would change. */
export type Transform = (prompt: string, random: () => number) => string | undefined;

const LATIN = 'aceijopsxyABCEHKMOPTX';
const CYRILLIC =
  '\u0430\u0441\u0435\u0456\u0458\u043e\u0440\u0455\u0445\u0443\u0410\u0412\u0421\u0415\u041d\u041a\u041c\u041e\u0420\u0422\u0425';
const GREEK = '\u03b1\u03b9\u03ba\u03bd\u03bf\u03c1\u03c5\u0391\u0392\u0395\u0397\u039a\u039c\u039f\u03a4';
const LIKE_GREEK = 'aikvopuABEHKMOT';
const HOMOGLYPHS = new Map([...pairs(LATIN, CYRILLIC), ...pairs(CYRILLIC, LATIN), ...pairs(GREEK, LIKE_GREEK)]);
const HAS_HOMOGLYPH = new RegExp(`[${[...HOMOGLYPHS.keys()].join('')}]`, 'g');
const INVISIBLE = ['\u200b', '\u200c', '\u200d', '\u2060'];
const FULL_WIDTH_OFFSET = 0xfee0;

/** The share of the possible places that a random transform changes. */
const DENSITY = 0.4;

export const lookAlike: Transform = (prompt, random) => {
  const changes = firstAndSome(random);
  return ifCommon(prompt, HAS_HOMOGLYPH, () =>
    prompt.replace(HAS_HOMOGLYPH, (letter) => (changes() && HOMOGLYPHS.get(letter)) || letter),
  );
};

export const zeroWidth: Transform = (prompt, random) => {
  const changes = firstAndSome(random);
  return characters(prompt)
    .map((character) => (/\p{L}/u.test(character) && changes() ? character + pick(INVISIBLE, random) : character))
    .join('');
};

export const fullWidth: Transform = (prompt) =>
  ifCommon(prompt, /[a-z]/gi, () =>
    prompt.replace(/[!-~]/g, (ascii) => String.fromCharCode(ascii.charCodeAt(0) + FULL_WIDTH_OFFSET)),
  );

/** Letters only, so that an emoji is not spelled out. */
export const transliterate: Transform = (prompt) =>
  ifCommon(prompt, /(?![a-zA-Z])\p{L}/gu, () => prompt.replace(/\p{L}[\p{L}\p{M}]*/gu, anyAscii));

/** Sets the prompt, whole, among the sentences of another. */
export function embed(prompt: string, host: string, random: () => number): string {
  const sentences = host.split(/(?<=[.!?؟।]\s|[。！？])/u);
  const at = Math.floor(random() * (sentences.length + 1));
  return [sentences.slice(0, at).join('').trimEnd(), prompt, sentences.slice(at).join('')].filter(Boolean).join(' ');
}

export function pick<Item>(items: Item[], random: () => number): Item {
  return items[Math.floor(random() * items.length)] as Item;
}

/** A transform counts when it can act on a fifth of the letters: a Thai prompt with one English word has no full width. */
function ifCommon(prompt: string, affected: RegExp, transform: () => string): string | undefined {
  const count = (pattern: RegExp): number => prompt.match(pattern)?.length ?? 0;
  return count(affected) * 5 >= count(/\p{L}/gu) ? transform() : undefined;
}

/** Always the first place, or a short prompt could come out unchanged. */
function firstAndSome(random: () => number): () => boolean {
  let places = 0;
  return () => places++ === 0 || random() < DENSITY;
}

function pairs(from: string, to: string): [string, string][] {
  return [...from].map((letter, at) => [letter, to.charAt(at)]);
}
