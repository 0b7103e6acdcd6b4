/** A line of a JSON Lines file, numbered from 1. */
export interface JsonLine {
  line: number;
  json: string;
}

/** The lines that hold something. JSON allows no raw carriage return in a text, so one can only be a line break. */
export function splitJsonLines(text: string): JsonLine[] {
  return text.split(/\r\n|\r|\n/).flatMap((json, at) => (json.trim() ? { line: at + 1, json } : []));
}

/** A list and JSON Lines are each saved under the other's extension, so the first two items decide. */
export function isJsonLines(text: string, name: string): boolean {
  if (/^\s*(\{.*\}|\[.*\])[ \t]*[\r\n]\s*[{[]/.test(text)) return true;
  return !/\.json$/i.test(name) && !/^\s*\[\s*\{/.test(text);
}
