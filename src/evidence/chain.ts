import type { Envelope } from '../../schemas/envelope.ts';
import { Entry, type Head } from '../../schemas/log.ts';
import type { Trust } from '../../schemas/trust.ts';
import { parseJson } from '../files/json.ts';
import { demand, validate } from '../problem.ts';
import { sha256 } from './digest.ts';
import { LOG_HEAD } from './formats.ts';
import { open } from './signed.ts';

export const EMPTY_LOG: Head = { size: 0, hash: sha256('') };

/** Checks that a page of the log continues from `known` and ends at its signed head. */
export function extendLog(
  known: Head,
  page: { lines: string[]; head: Envelope },
  trust: Trust,
): { entries: Entry[]; head: Head } {
  let head = known;
  const entries = page.lines.map((line) => {
    const what = `log entry ${head.size + 1}`;
    const entry = validate(Entry, parseJson(line, what), what);
    demand(entry.seq === head.size + 1 && entry.previous === head.hash, `${what} does not follow the one before it`);
    head = { size: entry.seq, hash: sha256(line) };
    return entry;
  });
  const signed = open(LOG_HEAD, page.head, trust).body;
  demand(
    signed.size === head.size && signed.hash === head.hash,
    `the log's signed head (${signed.size} entries) is not the end of the ${head.size} entries seen: it was rewritten`,
  );
  return { entries, head };
}
