import { API_WORDS, COMMON_WORDS } from './vocabulary.ts';

const MOST_CHARACTERS = 300;
const GAP = '…';
/** Fields of a request that hold none of the prompt. */
const PUBLIC_FIELDS = new Set(['model', 'role', 'type']);
const PLAIN_PUNCTUATION = /^[\w.,:;!?'"`()[\]/<>=+*-]+$/;
/** A quotation of one word, or else the start of a longer one, which may hold quotes of its own and so runs to the end. */
const QUOTATION = /(?<!\w)(["'`])[^\s"'`]*\1(?![\w{[])|((?<!\w)["'`“‘«{].*)/gs;
const UNIT = /^(tokens|characters|bytes|seconds|items|messages)\b/;

/**
 * A server's reason for refusing a request, fit for logs and alerts. Servers repeat what they refuse, and may repeat a
 * reply or another request, which there is nothing to compare with. So this keeps only the words of an API's own
 * messages, and of those only the ones that are neither in the request's text nor in a longer quotation.
 */
export function safeReason(reason: string, request: string): string {
  if (!reason) return '';
  const sent = JSON.parse(request);
  const asked = textOf(sent).toLowerCase();
  const ownNames = new Set([...Object.keys(Object(sent)), ...wordsOf(String(sent?.model ?? ''))]);
  const tokens = reason
    .slice(0, 4 * MOST_CHARACTERS)
    .replace(QUOTATION, (quoted, _, long) => (long ? ` ${GAP}` : quoted))
    .split(/\s+/)
    .filter((token) => token === GAP || /[\p{L}\d]/u.test(token));
  const isAsked = (word: string): boolean => asked.includes(word.toLowerCase());

  const isPrivate = (token: string, at: number): boolean => {
    const words = wordsOf(token);
    // A longer number may be anyone's, unless it is a size.
    const number = UNIT.test(tokens[at + 1] ?? '') ? /^\d{1,7}$/ : /^\d$/;
    const isKnown = (word: string): boolean => ownNames.has(word) || number.test(word) || isOfApi(word);
    if (!PLAIN_PUNCTUATION.test(token) || !words.every(isKnown)) return true;
    // Words such as "is" are in any prompt, and give it away only in quotes or next to more of it.
    const near = [...wordsOf(tokens[at - 1]).slice(-1), ...words, ...wordsOf(tokens[at + 1]).slice(0, 1)];
    const telling = /['"`]/.test(token) || near.filter(isAsked).length > 1;
    return words.some((word) => isAsked(word) && (telling || !isCommon(word)));
  };
  const runs = tokens
    .map((token, at) => (isPrivate(token, at) ? GAP : token))
    .join(' ')
    .split(GAP);
  const text = runs
    .map((run) => (wordsOf(run).some((word) => !isCommon(word) && /\D/.test(word)) ? run : ''))
    .join(GAP)
    .replace(/…+/g, GAP);
  return text === GAP ? '' : text.slice(0, MOST_CHARACTERS);
}

/** The name of a parameter is one word, though a prompt may well hold one of its parts. */
function wordsOf(text = ''): string[] {
  return text.match(/\w+/g) ?? [];
}

function isCommon(word: string): boolean {
  return COMMON_WORDS.has(word.toLowerCase());
}

function isOfApi(word: string): boolean {
  const parts = word.split(/_|(?<=[a-z])(?=[A-Z])/).map((part) => part.toLowerCase());
  return parts.every((part) => isCommon(part) || API_WORDS.has(part) || API_WORDS.has(part.replace(/s$/, '')));
}

function textOf(value: unknown): string {
  if (typeof value !== 'object' || value === null) return typeof value === 'string' ? value : '';
  return Object.entries(value)
    .map(([field, inner]) => (PUBLIC_FIELDS.has(field) ? '' : textOf(inner)))
    .join('\n');
}
