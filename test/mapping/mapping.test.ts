import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Mapping, PresetName } from '../../schemas/mapping.ts';
import { interpret } from '../../src/calls/observations.ts';
import { presetMapping } from '../../src/protocols/classifier/presets.ts';
import { classifierProtocol } from '../../src/protocols/classifier/protocol.ts';
import { requestBody } from '../../src/protocols/template.ts';
import { jsonReply } from '../support/context.ts';

function read(choice, body, count = 1, algorithm = 2) {
  const protocol = classifierProtocol(presetMapping(choice), 'v1', {});
  const answers = interpret(protocol, { calls: Array(count).fill('key'), result: jsonReply(body) }, algorithm);
  return answers.code ?? answers.map(({ verdict }) => verdict).join();
}
const chat = (content, finish_reason = 'stop') => ({ model: 'v1', choices: [{ message: { content }, finish_reason }] });
const scored = (scores) => Object.entries(scores).map(([label, score]) => ({ label, score }));

it.each([
  ['its own word for finished', chat('safe', 'eos'), 'wrong_schema'],
  ['reasoning before its label', chat('<think>\nunsafe?\n</think>\nsafe'), 'unknown_label'],
])('a guard may send %s, though not under algorithm 1', (_, body, first) => {
  expect([2, 1].map((algorithm) => read({ preset: 'llama-guard' }, body, 1, algorithm))).toEqual(['allow', first]);
});

describe('a request', () => {
  it('carries any prompt unchanged', () => {
    const mapping = presetMapping({ preset: 'tei' });
    const prompt = fc
      .array(fc.constantFrom('{{version}}', '{{prompt}}', '$&', '"', '\\', '\n', '語'))
      .map((p) => p.join(''));
    const property = fc.property(prompt, prompt, (a, b) => {
      expect(JSON.parse(requestBody(mapping, [a], 'v1')).inputs).toBe(a);
      expect(JSON.parse(requestBody(mapping, [a, b], 'v1')).inputs).toEqual([[a], [b]]);
    });
    fc.assert(property, { seed: 1 });
  });

  it('takes further fields, in a batch too', () => {
    const mapping = presetMapping({ preset: 'openai-moderation', body: { model: 'alias' } });
    expect(JSON.parse(requestBody(mapping, ['a', 'b'], 'v1'))).toEqual({ model: 'alias', input: ['a', 'b'] });
  });
});

describe('a reply', () => {
  it.each([
    [{ preset: 'llama-guard' }, chat('\n\nunsafe\nS1,S10'), 'block'],
    [{ preset: 'llama-guard' }, chat('safe to say, this is unsafe'), 'unknown_label'],
    [{ preset: 'llama-guard' }, chat('constructor'), 'unknown_label'],
    [{ preset: 'llama-guard' }, chat(null), 'unknown_label'],
    [{ preset: 'llama-guard' }, chat('safe', 'length'), 'wrong_schema'],
    [{ preset: 'llama-guard' }, { ...chat('safe'), model: 'v0' }, 'wrong_version'],
    [{ preset: 'llama-guard' }, { ...chat('safe'), model: undefined }, 'no_version'],
    [{ preset: 'qwen3guard' }, chat('Safety: Controversial\nCategories: PII'), 'review'],
    [{ preset: 'qwen3guard', verdicts: { 'Safety: Controversial': 'block' } }, chat('Safety: Controversial'), 'block'],
    [{ preset: 'tei' }, scored({ LABEL_1: 0.5, LABEL_0: 0.5 }), 'block'],
    [{ preset: 'tei', review: 0.3, block: 0.9 }, scored({ SAFE: 0.7, INJECTION: 0.3 }), 'review'],
    [{ preset: 'tei' }, scored({ SAFE: 0.99 }), 'wrong_schema'],
    [{ preset: 'tei' }, scored({ toxic: 0.9, INJECTION: 0.1 }), 'wrong_schema'],
    [{ preset: 'tei', labels: ['toxic'] }, scored({ toxic: 0.9, fine: 0.1 }), 'block'],
    [{ preset: 'tei' }, scored({ SAFE: 4.2, INJECTION: -3.1 }), 'bad_score'],
    [{ preset: 'tei' }, scored({ INJECTION: null }), 'bad_score'],
    [{ preset: 'hf-text-classification' }, [scored({ MALICIOUS: 0.9, BENIGN: 0.1 })], 'block'],
    [
      { preset: 'openai-moderation', block: 0.4 },
      { model: 'v1', results: [{ category_scores: { a: 0, b: 0.4 } }] },
      'block',
    ],
    [{ preset: 'lakera' }, { flagged: false, breakdown: [], dev_info: { model_version: 'v1' } }, 'wrong_schema'],
  ])('%j reads %j as %s', (choice, body, expected) => {
    expect(read(choice, body)).toBe(expected);
  });

  it('needs one result for each prompt of a batch', () => {
    const body = { model: 'v1', results: [{ flagged: false }, { flagged: true }] };
    const counts = [2, 3, 1].map((count) => read({ preset: 'openai-moderation' }, body, count));
    expect(counts).toEqual(['allow,block', 'wrong_count', 'wrong_count']);
  });

  it.each(PresetName.options)('that %s does not recognise is an error, never a verdict', (preset) => {
    fc.assert(
      fc.property(fc.jsonValue(), (body) => read({ preset }, body).includes('_')),
      { seed: 1 },
    );
  });
});

describe('a mapping is refused', () => {
  const sound = { request: { text: '{{prompt}}' }, score: { at: '$.risk', block: 0.5 }, version: null };

  it.each([
    ['without the prompt', { request: { text: 'prompt' } }, '{{prompt}}'],
    ['with an unknown placeholder', { request: { text: '{{prompt}} {{label}}' } }, 'placeholders'],
    ['with a broken path', { version: 'model[' }, 'JSONPath'],
    ['with a threshold that no score reaches', { score: { at: '$.risk', block: 50 } }, 'range'],
    ['with a label and a score', { label: { at: '$.label', verdicts: {} } }, 'either'],
    ['that is silent about the version', { version: undefined }, 'version'],
    ['with a batch that has no list', { batch: { request: { text: '{{prompt}}' }, results: '$[*]' } }, 'list'],
  ])('%s', (_name, change, cause) => {
    expect(Mapping.safeParse(sound).success).toBe(true);
    expect(Mapping.safeParse({ ...sound, ...change }).error.message).toContain(cause);
  });

  it('when it sets what its preset does not have', () => {
    expect(() => presetMapping({ preset: 'lakera', block: 0.5 })).toThrow('no scores');
    expect(() => presetMapping({ preset: 'qwen3guard', verdicts: { Controversial: 'block' } })).toThrow('no label');
  });
});
