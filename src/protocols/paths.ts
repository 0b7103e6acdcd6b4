import { compile, type JSONPathQuery, type JSONValue } from 'json-p3';
import { BadReply } from '../calls/failures.ts';

const MOST_KEPT = 200;
const compiled = new Map<string, JSONPathQuery>();

/** Everything that a JSONPath finds in a reply. */
export function findAll(path: string, value: unknown): unknown[] {
  if (compiled.size > MOST_KEPT) compiled.clear();
  const query = compiled.get(path) ?? compile(path);
  compiled.set(path, query);
  try {
    return query.query(value as JSONValue).values();
  } catch {
    throw new BadReply('wrong_schema', `the reply is nested too deeply for ${path}`);
  }
}

/** The same where finding nothing is an error: silence must never read as "nothing was detected". */
export function findSome(path: string, value: unknown): unknown[] {
  const found = findAll(path, value);
  if (found.length === 0) throw new BadReply('wrong_schema', `the reply has nothing at ${path}`);
  return found;
}
