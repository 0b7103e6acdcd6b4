import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseJson } from '../src/files/json.ts';
import { byCodePoint } from '../src/text/order.ts';
import { visible } from '../src/text/visible.ts';

describe('strict JSON', () => {
  it('reads whatever JSON.stringify writes', () => {
    const same = (text) => {
      expect(parseJson(text, 'input')).toEqual(JSON.parse(text));
    };
    fc.assert(fc.property(fc.json({ maxDepth: 6, stringUnit: fc.constantFrom(...'"\\:{}[]a😀') }), same), { seed: 1 });
  });

  it.each([
    ['{"a":1,"a":1}', '"a" is repeated'],
    ['[{"x":{"a":1,\n"\\u0061":2}}]', '"a" is repeated on line 2'],
    ['{"__proto__":1,"__proto__":2}', 'repeated'],
    ['{"a":NaN}', 'at column 6'],
    ['[1,\n]', 'line 2, column 1'],
    ['', 'ValueExpected'],
    ['['.repeat(100_000), 'nested more than 64'],
  ])('refuses bad input %#', (text, cause) => {
    expect(() => parseJson(text, 'input')).toThrow(cause);
  });

  it('never quotes the text that it refuses', () => {
    expect(() => parseJson('{"prompt":"private words" x}', 'input')).toThrow(/^(?!.*private)/);
  });

  it('drops a byte-order mark and refuses other encodings', () => {
    expect(parseJson(Buffer.from('\uFEFF[1]'), 'input')).toEqual([1]);
    expect(() => parseJson(Buffer.from('"ü"', 'latin1'), 'input')).toThrow('UTF-8');
  });
});

it('orders strings as their UTF-8 bytes are ordered', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'é', '\uFB33', '😀', '😁', '𐀀') });
  const agrees = (a, b) => Math.sign(byCodePoint(a, b)) === Buffer.compare(Buffer.from(a), Buffer.from(b));
  fc.assert(fc.property(text, text, agrees), { seed: 1, numRuns: 1000 });
});

it('spells out escapes and direction marks, and leaves letters alone', () => {
  expect(visible('a\u001b[2J\u202Eمرحبا')).toBe('a\\u{1b}[2J\\u{202e}مرحبا');
});
