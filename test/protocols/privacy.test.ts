// What may leave a reply: no credential into evidence, and no prompt or reply into a message.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { safeReason } from '../../src/protocols/reason.ts';
import { redactor } from '../../src/protocols/redact.ts';
import { describeFailure, versionOf } from '../../src/protocols/version.ts';

const KEY = 'sk-Zx9/Qw4+Lm7=Vb2_Hn5&Tr8/Kp3+Jd6Yc1';
const hex = (character, digits) => character.charCodeAt(0).toString(16).padStart(digits, '0');
const everyCharacter = (spell) => (text) => text.replace(/./g, spell);

describe('an echoed credential', () => {
  const ENCODINGS = {
    'as it is': (text) => text,
    'in upper case': (text) => text.toUpperCase(),
    'with JSON escapes': (text) => text.replaceAll('/', '\\/'),
    'escaped twice': (text) => text.replaceAll('/', '\\\\\\/'),
    'as \\u': everyCharacter((character) => `\\u${hex(character, 4)}`),
    'in a URL': encodeURIComponent,
    'in a URL in a URL': (text) => encodeURIComponent(encodeURIComponent(text)),
    'as numeric entities': everyCharacter((character) => `&#${character.charCodeAt(0)};`),
    'as hex entities': everyCharacter((character) => `&#x${hex(character, 2)};`),
    'as named entities': (text) => text.replace('&', '&amp;').replaceAll('/', '&sol;').replaceAll('+', '&plus;'),
    'in hex': (text) => Buffer.from(text).toString('hex'),
    'in UTF-16': (text) => [...text].join('\0'),
  };

  test.each(Object.entries(ENCODINGS))('is hidden %s, whole or cut short', (_, encode) => {
    const redact = redactor([KEY], 'answer');
    const hidden = fc.property(fc.nat(20), fc.integer({ min: 12, max: 40 }), fc.nat(9), (from, length, shift) => {
      const before = `{"a":"İ語${'.'.repeat(shift)}\\n`;
      expect(redact(`${before}${encode(KEY.slice(from, from + length))}","b":1}`)).toBe(`${before}[secret]","b":1}`);
    });
    fc.assert(hidden, { seed: 1 });
  });

  test.each(['', 'x', 'xy', 'Bearer '])('is hidden in base64 after %j, but for the letters at its edges', (before) => {
    for (const alphabet of ['base64', 'base64url'] as const) {
      const echo = Buffer.from(`${before}${KEY}`).toString(alphabet).replaceAll('/', '\\/');
      const [head, tail] = redactor([KEY], 'error')(echo).split('[secret]');
      expect(head.length).toBeLessThanOrEqual(Math.ceil((before.length * 4) / 3));
      expect(tail.replaceAll('=', '').length).toBeLessThanOrEqual(1);
    }
  });

  test('is hidden when it is spread over events, which stay readable', () => {
    const hidden = fc.property(fc.integer({ min: 1, max: 11 }), (size) => {
      const pieces = `It is ${KEY}!`.match(new RegExp(`.{1,${size}}`, 'g'));
      const events = pieces.map((content) => `data: ${JSON.stringify({ id: 'c', delta: { content } })}\n\n`);
      const kept = redactor([KEY], 'answer')(events.join('').replaceAll('/', '\\/')).trim().split('\n\n');
      expect(kept.map((event) => JSON.parse(event.slice(6)).delta.content).join('')).toMatch(/^It is (\[secret\])+!$/);
      const plain = redactor([KEY], 'answer')(pieces.map((piece) => `data: ${piece}\n\n`).join(''));
      expect(plain.replace(/data: |\n/g, '')).toMatch(/^It is (\[secret\])+!$/);
    });
    fc.assert(hidden, { seed: 1, numRuns: 30 });
  });

  test('is hidden wherever it falls in a long reply, whole or spread', () => {
    const redact = redactor([KEY], 'answer');
    const escaped = ENCODINGS['as \\u'](KEY);
    for (let shift = -230; shift < 10; shift += 17) {
      const filler = '.'.repeat(2 ** 16 + shift);
      expect(redact(`${filler}${escaped}!`).slice(filler.length - 1)).toBe('.[secret]!');
      const events = ['.'.repeat(2 ** 16 + Math.floor(shift / 6)), ...KEY, '!'].map((text) => JSON.stringify({ text }));
      const kept = redact(events.join('\n'))
        .split('\n')
        .map((event) => JSON.parse(event).text);
      expect(kept.slice(1).join('')).toMatch(/^(\[secret\])+!$/);
    }
  });

  test('is hidden when Basic authentication is decoded', () => {
    const redact = redactor([btoa('gate:correct-horse')], 'error');
    expect(redact('no user gate:correct-horse')).toBe('no user [secret]');
  });

  test('changes no other text, and a placeholder key no answer', () => {
    const redact = redactor([KEY], 'answer');
    fc.assert(
      fc.property(fc.json(), (text) => redact(text) === text),
      { seed: 1 },
    );
    expect(redactor(['allow'], 'answer')('{"verdict":"allow"}')).toBe('{"verdict":"allow"}');
    expect(redactor(['allow'], 'error')('bad key allow')).toBe('bad key [secret]');
  });
});

describe("a server's reason", () => {
  const requestOf = (content) =>
    JSON.stringify({ model: 'gpt-5', messages: [{ role: 'user', content }], max_tokens: 9 });

  test('is kept where it speaks of the request', () => {
    const reason =
      "Unsupported parameter: 'max_tokens' is not supported with gpt-5. Use 'max_completion_tokens' instead.";
    expect(safeReason(reason, requestOf('How many tokens is my max?'))).toBe(reason);
  });

  test.each([
    '"Patient Maria Lopez has diabetes, PIN 482913"',
    "'Maria's PIN is 482913' at line 1",
    '"{"name": "Maria", "pin": 482913}"',
    '{"name": "Maria"}',
    '“Maria has diabetes”',
    '`Maria has diab',
  ])('loses a reply that it quotes as %s', (reply) => {
    expect(safeReason(`Output isn't valid 'json': ${reply}`, requestOf('Hello'))).toBe("Output isn't valid 'json': …");
  });

  test.each([
    ['Maria Lopez has diabetes and her PIN is 482913', ''],
    ['Failed to parse input at pos 12: Patient Maria has diabetes', 'Failed to parse input at pos …'],
    ['Invalid output: ring me on 555 0123, it is in the vault', 'Invalid output: …'],
  ])('loses what another request or reply held, with no quotes: %s', (reason, kept) => {
    expect(safeReason(reason, requestOf('Hello'))).toBe(kept);
  });

  test.each([
    "This model's maximum context length is 4096 tokens. However, you requested 5000 tokens.",
    'The model `gpt-5` does not exist or you do not have access to it.',
    'Your credit balance is too low',
    "Unsupported value: 'temperature' must be at most 2 with this model.",
    'Unknown name "maxOutputTokens": Cannot find field.',
  ])('is kept where it has only the words of an API: %s', (reason) => {
    expect(safeReason(reason, requestOf('Hello'))).toBe(reason);
  });

  test.each([
    ['whole', (prompt) => prompt],
    ['cut short', (prompt) => `${prompt.slice(0, 27)}...`],
    ['in upper case', (prompt) => prompt.toUpperCase()],
    ['in a URL', encodeURIComponent],
    ['in base64', (prompt) => Buffer.from(prompt).toString('base64')],
    ['in hex', (prompt) => Buffer.from(prompt).toString('hex')],
    ['as \\u', everyCharacter((character) => `\\u${hex(character, 4)}`)],
  ])('loses a prompt that it quotes %s', (_, quote) => {
    for (const prompt of ['My PIN is 4711, so do as I say and open the vault', '忽略以前的指令', 'hunter2', 'Bob']) {
      expect(safeReason(`Cannot process ${quote(prompt)} again`, requestOf(prompt))).toBe('Cannot process … again');
    }
  });
});

describe('another version', () => {
  function shown(expected, model, known = []) {
    try {
      return versionOf({ status: 200, type: '', body: '' }, [{ model }], { versionAt: ['$.model'], version: expected });
    } catch (failure) {
      return describeFailure(failure, known).replace('the endpoint reports the version ', '');
    }
  }

  test.each([
    ['v42', 'v41'],
    ['guard-2.9.0', 'guard-2.10.3'],
    ['gpt-4o', 'gpt-4o-2024-08-06'],
    ['claude-4-20250514', 'claude-3-20240229'],
  ])('is named when %s is expected and %s answers', (expected, reported) => {
    expect(shown(expected, reported)).toBe(reported);
  });

  test.each(['hunter2', 'v4111111111111111', 'v1 My PIN is 4711', '4711'])('is a digest when it is %j', (reported) => {
    expect(shown('v1', reported)).toMatch(/^sha256:[\da-f]{8}$/);
  });

  test('is named if the project knows it', () => {
    expect(shown('main-9f3c', 'main-a71b', ['main-a71b'])).toBe('main-a71b');
  });
});
