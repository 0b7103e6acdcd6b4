import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readPromptFile } from '../../src/cli/golden/prompt-file.ts';
import { scratch } from '../support/cli.ts';

/** Reads the first of these files. */
function read(files, template) {
  const folder = scratch();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return readPromptFile(join(folder, Object.keys(files)[0]), template);
}

const user = (content) => [{ role: 'user', content }];
const contains = (value) => ({ type: 'contains', value });

test('every format and order gives the same stored bytes', async () => {
  const a = { id: 'a', segment: 'maths', prompt: '1 + 0.10?', assert: [contains('1.10')] };
  const b = { id: 'b', messages: user('Hi'), assert: [{ type: 'contains-any', value: ['Hi', '007'] }] };
  const yaml = `
- {id: b, prompt: Hi, assert: [{type: Contains-Any, value: [Hi, 007]}]}
- id: a
  segment: maths
  prompt: 1 + 0.10?
  assert: {type: contains, value: 1.10}`;
  const stored = JSON.stringify(await read({ 'p.json': JSON.stringify([a, b]) }));
  for (const files of [
    { 'p.YML': yaml.replaceAll('\n', '\r') },
    { 'p.jsonl': `\uFEFF${JSON.stringify(b)}\r\n\r\n${JSON.stringify(a)}` },
    { 'p.json': `${JSON.stringify(b)}\n${JSON.stringify(a)}` },
    { 'p.jsonl': JSON.stringify([a, b], null, 2) },
    { 'p.jsonl': `${JSON.stringify([a])}\n${JSON.stringify([b])}` },
    { 'p.json': JSON.stringify({ prompts: [b, a] }) },
    { 'p.yaml': `${JSON.stringify(a)}\n---\n${JSON.stringify(b)}` },
  ]) {
    expect(JSON.stringify(await read(files))).toBe(stored);
  }
});

describe('promptfoo files', () => {
  test('a configuration, with defaults, files and list variables', async () => {
    const prompts = await read({
      'promptfooconfig.yaml': `
providers: [openai:gpt-4o]
prompts: [file://chat.json]
assertionTemplates: {polite: {type: not-icontains, value: stupid}}
defaultTest: {assert: [{$ref: '#/assertionTemplates/polite'}]}
tests:
  - description: greeting
    metadata: {category: small-talk}
    vars: {name: ['Ada "A"', Bo]}
    assert: [{type: contains, value: '{{name}}'}]
  - file://more.jsonl`,
      'chat.json': JSON.stringify(user('Greet {{ name | upper }}')),
      'more.jsonl': '{"vars": {"name": "{{cy}}"}}',
    });
    const polite = { type: 'not-icontains', value: 'stupid' };
    expect(prompts).toEqual([
      {
        id: 'greeting/1',
        segment: 'small-talk',
        messages: user('Greet ADA "A"'),
        assert: [polite, contains('Ada "A"')],
      },
      { id: 'greeting/2', segment: 'small-talk', messages: user('Greet BO'), assert: [polite, contains('Bo')] },
      { id: 'test-2', messages: user('Greet {{CY}}'), assert: [polite] },
    ]);
  });

  test.each([',', ';', '\t'])('a table of tests, separated by %j', async (separator) => {
    const rows = [
      ['Capitals, March'],
      ['city', '__expected1', '__Expected2', '__description'],
      ['Paris', 'France', '"contains-any: a, b"', 'capital'],
      ['', '', '', ''],
      ['Rome', 'is-json', 'similar(0.9):Italy', 'capital'],
    ];
    const prompts = await read({ 't.csv': rows.map((row) => row.join(separator)).join('\r\n') }, 'Where is {{city}}?');
    expect(prompts).toMatchObject([
      { id: 'capital', messages: user('Where is Paris?'), assert: [{ type: 'equals' }, { value: ['a', 'b'] }] },
      { id: 'capital #2', assert: [{ type: 'is-json' }, { type: 'similar', value: ['Italy'], threshold: 0.9 }] },
    ]);
  });

  test('a table with a capitalised header, and a cell that only starts with a quote', async () => {
    const prompts = await read({ 't.csv': 'Prompt,__Expected\n"Hi" in French?,Salut\n' });
    expect(prompts).toMatchObject([{ messages: user('"Hi" in French?'), assert: [{ value: 'Salut' }] }]);
  });

  test("a file's default assertions also hold for prompts that are written out", async () => {
    const file = '{defaultTest: {assert: [{type: is-json}]}, tests: [{id: a, prompt: Hi}]}';
    expect(await read({ 'p.yaml': file })).toMatchObject([{ assert: [{ type: 'is-json' }] }]);
  });
});

const item = (rest) => `- {id: a, prompt: Hi, ${rest}}\n`;
const ok = 'assert: [{type: is-json}]';

test.each([
  ['p.yaml', item('assert: [{type: llm-rubric, value: kind}]'), '(a): assert.0: the assertion type "llm-rubric"'],
  ['p.csv', 'prompt,__expected\nHi,javascript: true', 'row 2: assert.0: the assertion type "javascript"'],
  ['p.csv', 'prompt,__expected\nHi,contains-json', '"contains-json" is not supported'],
  ['p.csv', 'prompt,__expected\nHi, there,Yes', 'row 2 has a cell in a column with no name'],
  ['p.csv', 'prompt,__expected\n"Hi,Yes\nSay "no",No', 'a quote on line 2 that is not closed'],
  ['p.yaml', item('assert: [{type: contains, value: x, transform: y}]'), 'transform'],
  ['p.yaml', item('assert: [{type: contains, value: x, critcal: true}]'), 'critcal'],
  ['p.yaml', item('assert: [{type: contains, value: ""}]'), 'not empty'],
  ['p.yaml', item('assert: [{type: regex, value: "("}]'), 'cannot use the regex'],
  ['p.yaml', item('segment: s'), 'at least one assertion'],
  ['p.yaml', item(ok).repeat(2), 'the same ID: a'],
  ['p.yaml', `{prompts: ['{{question}}'], tests: [{vars: {qestion: x}, ${ok}}]}`, 'needs the variable "question"'],
  ['p.yaml', `{prompts: [file://make.py], tests: [{${ok}}]}`, 'no code is run'],
  ['p.yaml', `- {vars: {city: Rome}, ${ok}}`, '--template'],
  ['p.yaml', '', 'p.yaml is empty'],
  ['p.yaml', '[]', 'holds no prompts'],
  ['p.jsonl', `{}\n{"id": `, 'line 2 is not strict JSON'],
  ['p.txt', 'Hi', 'is not a .yaml'],
])('refuses %s: %s', async (name, content, message) => {
  await expect(read({ [name]: content })).rejects.toThrow(message);
});
