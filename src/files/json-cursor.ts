import { Buffer } from 'node:buffer';
import { Problem } from '../problem.ts';
import { BACKSLASH, COLON, QUOTE } from './json.ts';

export const COMMA = 0x2c;
export const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];
export const END = -1;

/** A position in JSON that is too large to parse whole. It finds where values end, and leaves parsing to others. */
export class JsonCursor {
  bytes: Uint8Array = new Uint8Array();
  at = 0;
  #words: DataView = new DataView(this.bytes.buffer);
  #passed = 0;
  #ended = false;

  constructor(
    readonly source: AsyncIterator<Uint8Array>,
    readonly what: string,
  ) {}

  /** Whether the next `size` bytes, or all that are left, are at hand. */
  holds(size: number): boolean {
    return this.#ended || this.bytes.length - this.at >= size;
  }

  async fill(size: number): Promise<void> {
    if (this.holds(size)) return;
    const chunks = [this.bytes.subarray(this.at)];
    for (let held = this.bytes.length - this.at; held < 2 * size && !this.#ended; ) {
      const { done, value } = await this.source.next();
      if (done) this.#ended = true;
      else chunks.push(value);
      held += done ? 0 : value.length;
    }
    this.#passed += this.at;
    this.bytes = Buffer.concat(chunks);
    this.#words = new DataView(this.bytes.buffer, this.bytes.byteOffset, this.bytes.length);
    this.at = 0;
  }

  /** The next byte that is not white space. */
  peek(): number {
    const { bytes } = this;
    for (; this.at < bytes.length; this.at++) {
      const byte = bytes[this.at] as number;
      if (byte !== 0x20 && byte !== 0x0a && byte !== 0x0d && byte !== 0x09) return byte;
    }
    return END;
  }

  take(byte: number): boolean {
    const found = this.peek() === byte;
    if (found) this.at++;
    return found;
  }

  /** Whether the next `length` bytes, at least four, are those at an earlier place. It compares four at a time. */
  repeats(earlier: number, length: number): boolean {
    const { at } = this;
    const words = this.#words;
    if (at + length > this.bytes.length) return false;
    for (let from = length - 4; from > 0; from -= 4) {
      if (words.getInt32(at + from, true) !== words.getInt32(earlier + from, true)) return false;
    }
    return words.getInt32(at, true) === words.getInt32(earlier, true);
  }

  expect(byte: number): void {
    if (!this.take(byte)) this.fail(`expected ${String.fromCharCode(byte)}`);
  }

  /** Steps over one value and gives its bytes, which may yet be malformed. */
  value(): Uint8Array {
    this.peek();
    const { bytes, at: start } = this;
    const at = valueEnd(bytes, start);
    if (at >= bytes.length) this.fail(this.#ended ? 'it ends early, in the value' : 'a value is too long');
    this.at = at;
    return bytes.subarray(start, at);
  }

  async finish(): Promise<void> {
    while (this.peek() === END && !this.#ended) await this.fill(1);
    if (this.peek() !== END) this.fail('expected nothing more');
  }

  fail(fault: string): never {
    throw new Problem('invalid', `${this.what} cannot be read as JSON: ${fault} at byte ${this.#passed + this.at}`);
  }
}

/** Where the comma, colon or bracket stands that ends the value at `start`; past the bytes if none does. */
export function valueEnd(bytes: Uint8Array, start: number): number {
  let at = start;
  for (let depth = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      for (at++; at < bytes.length && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
    } else if (byte === OPEN_LIST || byte === OPEN_OBJECT) depth++;
    else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT ? depth-- === 0 : depth === 0 && isSeparator(byte)) break;
  }
  return at;
}

function isSeparator(byte: number | undefined): boolean {
  return byte === COMMA || byte === COLON;
}
