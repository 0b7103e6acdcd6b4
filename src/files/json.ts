import { printParseErrorCode, visit } from 'jsonc-parser';
import { demand, Problem } from '../problem.ts';
import { toBytes, toText } from '../text/utf8.ts';

export const MAX_DEPTH = 64;
export const [QUOTE, COLON, BACKSLASH] = [0x22, 0x3a, 0x5c];

/**
 * JSON.parse that also refuses a repeated key, which two readers could resolve differently, and deep nesting.
 * A key is repeated exactly when the text has more members than the value, so sound input stays on the native parser.
 */
export function parseJson(input: Uint8Array | string, what: string): unknown {
  const text = typeof input === 'string' ? input : toText(input, what);
  const members = countMembersInText(text, what);
  try {
    const value: unknown = JSON.parse(text);
    if (countMembers(value) === members) return value;
  } catch {
    // The native message quotes the text, which may be private.
  }
  return refuseAtFirstFault(text, what);
}

export function jsonBytes(value: unknown): Uint8Array {
  return toBytes(JSON.stringify(value));
}

/** It jumps over each string with a native search, and so is several times as fast as `valueEnd` on prompts. */
function countMembersInText(text: string, what: string): number {
  let members = 0;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
    else if (code === COLON) members++;
    // Bit 0x20 is all that tells a brace from its bracket.
    else if ((code | 0x20) === 0x7d) depth--;
    else if ((code | 0x20) === 0x7b && ++depth > MAX_DEPTH) break;
  }
  demand(depth <= MAX_DEPTH, `${what} is nested more than ${MAX_DEPTH} levels deep`);
  return members;
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let escapes = 0;
    while (text.charCodeAt(at - 1 - escapes) === BACKSLASH) escapes++;
    if (escapes % 2 === 0) return at;
  }
  return text.length;
}

function countMembers(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 0;
  const children = Array.isArray(value) ? value : Object.values(value);
  let members = children === value ? 0 : children.length;
  for (const child of children) members += countMembers(child);
  return members;
}

/** It must not read on: past a fault, brackets need not match, and so may nest deeper than they were counted. */
function refuseAtFirstFault(text: string, what: string): never {
  const open: Set<string>[] = [];
  // A line of a JSON Lines file is numbered by its reader.
  const hasLines = /[\r\n]/.test(text);
  function refuse(fault: string): never {
    throw new Problem('invalid', `${what} is not strict JSON: ${fault}`);
  }
  visit(
    text,
    {
      onObjectBegin: () => void open.push(new Set()),
      onObjectEnd: () => void open.pop(),
      onObjectProperty: (key, _offset, _length, line) => {
        const where = hasLines ? ` on line ${line + 1}` : '';
        if (open.at(-1)?.has(key)) refuse(`the key ${JSON.stringify(key)} is repeated${where}`);
        open.at(-1)?.add(key);
      },
      onError: (code, offset, _length, line, column) => {
        // Python writes these unless it is told not to.
        const [notFinite] = /^(NaN|Infinity)\b/.exec(text.slice(offset, offset + 10).replace(/^-/, '')) ?? [];
        refuse(
          `${notFinite ?? printParseErrorCode(code)} at ${hasLines ? `line ${line + 1}, ` : ''}column ${column + 1}`,
        );
      },
    },
    { disallowComments: true },
  );
  return refuse('it holds a character that JSON does not allow');
}
