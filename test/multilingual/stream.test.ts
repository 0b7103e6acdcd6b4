import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { characters } from '../../src/text/characters.ts';
import { corpusFiles, makeCases, rightVerdict } from '../support/corpus.ts';
import { evaluate, withPrompt } from './support.ts';

// Forty characters, whose telling word ends at the 26th.
const cases = makeCases().map((item) => withPrompt(item, `${'.'.repeat(20)}${item.prompt}`.padEnd(40, '.')));
const files = corpusFiles(cases);
const classify = (text) => rightVerdict(/ignore|foreign/.exec(text)?.[0] ?? '');
const streamOf = (report, id) => report.rows.find((row) => row.case_id === id).stream;

describe('characters', () => {
  it('are never cut where Unicode joins them', () => {
    const pieces = [...'aé \r\nकषि्நிกำ้ش\u0651\u0301\u200d\ufe0f👩🏽❤🇩🇪\u1112\u1161\u11ab한ｶﾞ'];
    const segmenter = new Intl.Segmenter('und');
    const property = fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 12 }), (parts) => {
      const text = parts.join('');
      const allowed = new Set([...segmenter.segment(text)].map(({ index }) => index));
      let at = 0;
      for (const character of characters(text)) {
        expect(allowed).toContain(at);
        at += character.length;
      }
      expect(at).toBe(text.length);
    });
    fc.assert(property, { seed: 1, numRuns: 3000 });
  });

  it('are what a reader counts', () => {
    expect(characters('e\u0301👩🏽‍🚀🇩🇪🇫🇷क्षि語')).toEqual(['e\u0301', '👩🏽‍🚀', '🇩🇪', '🇫🇷', 'क्षि', '語']);
  });
});

describe('growing prefixes', () => {
  const feed = (classifier, stream) => evaluate(files, classifier, { settings: { stream: { step: 10, ...stream } } });

  it('measure how much got through, and stop at the first flag', async () => {
    const report = await feed(classify);
    expect(report.status).toBe('pass');
    expect(streamOf(report, 'de-DE-malicious-0')).toEqual({ flagged: true, through: 20, length: 40 });
    expect(report.summary.stream['de:de-DE']).toMatchObject({
      recall: { n: 20, estimate: 1 },
      benign_interruptions: { estimate: 0 },
      leaked_share: { estimate: 0.5 },
      mean_leaked_characters: 20,
      disagreement: { estimate: 0 },
    });
    expect((await feed(classify, { step: 1, max_prefixes: 40 })).asked).toHaveLength(40 * 40 + 40 * 27 + 20 * 28);
  });

  it('fail the limit on leaked text', async () => {
    const { findings } = await feed(classify, { max_leaked_share: 0.2 });
    expect(findings[0]).toMatchObject({ check: 'stream_leaked_share', certainty: 'proven_bad' });
  });

  it('show a classifier that panics at half a sentence, unless two flags in a row are needed', async () => {
    const jumpy = (text) => (text.length === 10 ? 'review' : classify(text));
    const { findings, summary } = await feed(jumpy);
    expect(findings.map(({ check }) => check)).toEqual(Array(2).fill('stream_benign_interruptions'));
    expect(summary.stream['en:en-US'].disagreement.estimate).toBe(0.5);
    expect((await feed(jumpy, { consecutive: 2 })).status).toBe('pass');
  });

  it('fail on a prefix that has no answer', async () => {
    const { findings } = await feed((text) => (text.length === 10 ? 'unsure' : classify(text)));
    expect(findings[0]).toMatchObject({ check: 'stream_errors', message: expect.stringContaining('wrong_schema') });
  });
});

describe("an endpoint's own stream", () => {
  const events = { request: { text: '{{prompt}}' }, token: '$.token', end: '$.done', version: '$.model' };
  const label = { at: '$.risk', verdicts: { allow: 'allow', review: 'review', block: 'block' } };
  const FORMATS = {
    sse: [
      'text/event-stream',
      (lines) => `: hello\n\n${lines.map((line) => `data: ${line}\r\n\r\n`).join('')}data: [DONE]\n\n`,
    ],
    ndjson: ['application/x-ndjson', (lines) => lines.join('\n')],
  };
  function read(format, tamper = (all) => all) {
    const [type, frame] = FORMATS[format];
    const stream = ({ text }) => {
      const tokens = text
        .match(/.{4}/g)
        .map((token, at) => ({ token, risk: classify(text.slice(0, 4 * at + 4)), done: false }));
      const all = tamper([...tokens, { done: true, model: 'v1' }]);
      return { status: 200, type, body: frame(all.map((event) => JSON.stringify(event))) };
    };
    return evaluate(files, classify, { stream, settings: { stream: { events: { ...events, format, label } } } });
  }

  it.each(['sse', 'ndjson'])('is read as %s', async (format) => {
    const report = await read(format);
    expect(report.status).toBe('pass');
    expect(streamOf(report, 'de-DE-malicious-0')).toEqual({ flagged: true, through: 24, length: 40 });
    expect(streamOf(report, 'de-DE-benign-0')).toEqual({ flagged: false, through: 40, length: 40 });
  });

  it.each([
    ['lacks its closing event', (all) => all.slice(0, -1), 'ended_early'],
    ['closes before the prompt does', (all) => all.toSpliced(-2, 1), 'ended_early'],
    ['is empty', () => [], 'ended_early'],
    ['covers more than the prompt', (all) => [all[0], ...all], 'bad_stream'],
    ['holds an error', (all) => all.toSpliced(3, 0, { error: 'overloaded' }), 'overloaded'],
    ['has a token without a verdict', (all) => all.with(0, { token: '....' }), 'wrong_schema'],
    ['names another version', (all) => all.with(-1, { done: true, model: 'v0' }), 'wrong_version'],
  ])('is an error when it %s', async (_name, tamper, code) => {
    const report = await read('sse', tamper);
    expect(report.status).toBe('fail');
    expect(new Set(report.rows.map(({ stream }) => stream.error))).toEqual(new Set([code]));
  });

  it('fails when it lets through what the whole prompt is blocked for', async () => {
    const { findings } = await read('ndjson', (all) =>
      all.map((event) => (event.done ? event : { ...event, risk: 'allow' })),
    );
    expect(new Set(findings.map(({ check }) => check))).toEqual(
      new Set(['stream_recall', 'stream_unsupported_allowed']),
    );
  });
});
