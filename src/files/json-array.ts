import type { Digest } from '../../schemas/common.ts';

import { demand } from '../problem.ts';
import { toText } from '../text/utf8.ts';
import { parseJson } from './json.ts';
import { COMMA, OPEN_LIST, valueEnd } from './json-cursor.ts';

interface RangeReader {
  size(digest: Digest): Promise<number>;
  range(digest: Digest, offset: number, length: number): Promise<Uint8Array>;
}

/** A stretch of a stored JSON array that holds whole items. A comma stands between one part and the next. */
export interface Part {
  offset: number;
  length: number;
  last: boolean;
}

const PART_BYTES = 4 * 2 ** 20;

/** The part that starts at `offset`. Reading an array part by part is as strict as reading it whole. */
export async function findPart(objects: RangeReader, digest: Digest, offset: number, what: string): Promise<Part> {
  const rest = (await objects.size(digest)) - offset;
  if (rest <= PART_BYTES) return { offset, length: rest, last: true };
  const bytes = await objects.range(digest, offset, PART_BYTES);
  const length = lastItemEnd(bytes, offset === 0 ? bytes.indexOf(OPEN_LIST) + 1 : 0);
  demand(length > 0, `${what} is not a JSON array, or has an item of over 4 MiB near byte ${offset}`);
  return { offset, length, last: false };
}

export async function readPart(objects: RangeReader, digest: Digest, part: Part, what: string): Promise<unknown[]> {
  const first = part.offset === 0;
  const where = first ? what : `${what}, counting from byte ${part.offset},`;
  const bytes = await objects.range(digest, part.offset, part.length);
  const enclosed = Buffer.concat([Buffer.from(first ? '' : '['), bytes, Buffer.from(part.last ? '' : ']')]);
  const items = parseJson(toText(enclosed, where), where);
  demand(Array.isArray(items), `${what} must be a JSON array`);
  demand(items.length > 0 || (first && part.last), `${where} has a stray comma`);
  return items;
}

function lastItemEnd(bytes: Uint8Array, firstItem: number): number {
  let last = 0;
  for (let end = valueEnd(bytes, firstItem); bytes[end] === COMMA; end = valueEnd(bytes, end + 1)) last = end;
  return last;
}
