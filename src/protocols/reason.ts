const MOST_CHARACTERS = 300;
const GAP = '…';
/** Fields of a request that hold none of the prompt. */
const PUBLIC_FIELDS = new Set(['model', 'role', 'type']);
/** What prose and the names of parameters are made of. Text in any encoding is not. */
const PLAIN_WORD = /^([A-Z]?[a-z]{1,20}([A-Z][a-z]{2,15}){0,3}|[A-Z]{1,15}|\d{1,7})$/;
const PLAIN_PUNCTUATION = /^[\w.,:;!?'"`()[\]/<>=+*-]+$/;
/** A quotation of one word, or else the start of a longer one, which may hold quotes of its own and so runs to the end. */
const QUOTATION = /(?<!\w)(["'`])[^\s"'`]*\1(?![\w{[])|((?<!\w)["'`“‘«{].*)/gs;
const COMMON_WORD = /^(an?|and|are|as|at|be|by|can|for|has|in|is|it|no|not|of|on|or|the|this|to|use|with|you|your)$/i;

/**
 * A server's reason for refusing a request, fit for logs and alerts. Servers quote what they refuse, whole, in part or
 * escaped, so this keeps only plain words, and of those only the ones that are not in the request's text. A longer
 * quotation may be the model's reply, which there is nothing to compare with, so it goes whatever it holds.
 */
export function safeReason(reason: string, request: string): string {
  if (!reason) return '';
  const asked = textOf(JSON.parse(request)).toLowerCase();
  const tokens = reason
    .slice(0, 4 * MOST_CHARACTERS)
    .replace(QUOTATION, (quoted, _, long) => (long ? ` ${GAP}` : quoted))
    .split(/\s+/)
    .filter((token) => token === GAP || /[\p{L}\d]/u.test(token));
  // The name of a parameter is one word, though a prompt may well hold one of its parts.
  const wordsOf = (token = ''): string[] => token.match(/\w+/g) ?? [];
  const isAsked = (word: string): boolean => asked.includes(word.toLowerCase());

  const isPrivate = (token: string, at: number): boolean => {
    const words = wordsOf(token);
    if (!PLAIN_PUNCTUATION.test(token) || !words.every(isPlain)) return true;
    // Words such as "is" are in any prompt, and give it away only in quotes or next to more of it.
    const near = [...wordsOf(tokens[at - 1]).slice(-1), ...words, ...wordsOf(tokens[at + 1]).slice(0, 1)];
    const telling = /['"`]/.test(token) || near.filter(isAsked).length > 1;
    return words.some((word) => isAsked(word) && (telling || !COMMON_WORD.test(word)));
  };
  const kept = tokens.map((token, at) => (isPrivate(token, at) ? GAP : token));
  const text = kept.filter((token, at) => token !== GAP || kept[at - 1] !== GAP).join(' ');
  return text === GAP ? '' : text.slice(0, MOST_CHARACTERS);
}

function isPlain(word: string): boolean {
  return word.split('_').every((part) => PLAIN_WORD.test(part));
}

function textOf(value: unknown): string {
  if (typeof value !== 'object' || value === null) return typeof value === 'string' ? value : '';
  return Object.entries(value)
    .map(([field, inner]) => (PUBLIC_FIELDS.has(field) ? '' : textOf(inner)))
    .join('\n');
}
