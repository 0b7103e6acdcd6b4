import { type Document, Lexer, LineCounter, parseAllDocuments, type YAMLError } from 'yaml';
import { demand, messageOf, Problem } from '../problem.ts';
import { MAX_DEPTH } from './json.ts';

/** Enough for every case of the largest corpus to use several anchors. */
const MAX_ALIASES = 1_000_000;
const MAX_UNFOLDED = 64 * 2 ** 20;

export interface YamlOptions {
  /** The parser takes some fifty times a document's size in memory. */
  maxMebibytes: number;
  /** Keeps every scalar but null as it was typed: `no` is Norwegian, and `007` keeps its zeros. */
  allText?: boolean;
  /** Changes a document before its value is taken. */
  adjust?(document: Document): void;
}

/** The value of each document that holds something. */
export function parseYaml(text: string, what: string, options: YamlOptions): unknown[] {
  const values = parseYamlDocuments(text, what, options).map((document) => {
    try {
      options.adjust?.(document);
      const value: unknown = document.toJS({ maxAliasCount: MAX_ALIASES });
      if (text.includes('*')) checkUnfolded(value);
      return value;
    } catch (error) {
      throw new Problem('invalid', `${what} is not valid YAML: ${messageOf(error).split('\n')[0]}`);
    }
  });
  return values.filter((value) => value !== null);
}

/** The documents with their comments, for editing in place. */
export function parseYamlDocuments(text: string, what: string, { maxMebibytes, allText }: YamlOptions): Document[] {
  demand(
    text.length <= maxMebibytes * 2 ** 20,
    `${what} is over ${maxMebibytes} MiB, too much for YAML; use JSON`,
    'too_large',
  );
  const source = withLineFeeds(text);
  checkDepth(source, what);
  const lineCounter = new LineCounter();
  // Without prettyErrors, a message does not quote the file, which may be private.
  const common = { merge: true, lineCounter, prettyErrors: false };
  const documents = parseAllDocuments(
    source,
    allText ? { ...common, schema: 'failsafe', customTags: ['null'] } : common,
  );
  // An unknown tag would drop the first word of a text such as `!important notice`. `!!int` and its like lose nothing.
  const matters = ({ message }: YAMLError): boolean => !(allText && message.includes('tag:yaml.org,2002:'));
  const [fault] = documents.flatMap(({ errors, warnings }) => [...errors, ...warnings.filter(matters)]);
  if (!fault) return documents;
  const { line, col } = lineCounter.linePos(fault.pos[0]);
  throw new Problem('invalid', `${what} is not valid YAML: ${fault.message} at line ${line}, column ${col}`);
}

/** YAML takes a lone carriage return for a line break, and the parser does not. */
export function withLineFeeds(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}

/**
 * The parser would build all of a deep document, at hundreds of bytes a level, before its stack gave out. Only brackets
 * and markers such as `- - -` are counted: depth by indentation takes too much text to be a danger.
 */
function checkDepth(text: string, what: string): void {
  let [brackets, markers] = [0, 0];
  for (const token of new Lexer().lex(text)) {
    if (token === '[' || token === '{') brackets++;
    else if (token === ']' || token === '}') brackets = Math.max(0, brackets - 1);
    else if (token === '-' || token === '?') markers++;
    else if (token.endsWith('\n')) markers = 0;
    if (brackets + markers > MAX_DEPTH) break;
  }
  demand(brackets + markers <= MAX_DEPTH, `${what} is nested more than ${MAX_DEPTH} levels deep`);
}

/** A few aliases of one long text can stand for gigabytes. */
function checkUnfolded(shared: unknown): void {
  let size = 0;
  JSON.stringify(shared, (key, value) => {
    size += key.length + (typeof value === 'string' ? value.length : 1);
    demand(size <= MAX_UNFOLDED, 'its aliases unfold to over 64 MiB');
    return typeof value === 'string' ? undefined : value;
  });
}
