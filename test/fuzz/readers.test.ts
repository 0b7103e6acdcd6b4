// Every reader that Lockgate has of its own, on damaged input: it refuses, or reads what a plainer reader would.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { EpisodeEvent } from '../../schemas/gates/episodes-events.ts';
import { GoldenSettings } from '../../schemas/gates/golden.ts';
import { interpret } from '../../src/calls/observations.ts';
import { readPromptFile } from '../../src/cli/golden/prompt-file.ts';
import { firstTrust, keyOf, newIdentity } from '../../src/cli/project/identity.ts';
import { openTrust, parseEnvelope } from '../../src/evidence/signed.ts';
import { parseJson } from '../../src/files/json.ts';
import { findPart, readPart } from '../../src/files/json-array.ts';
import { readEvents } from '../../src/gates/episodes/events/lines.ts';
import { fileSource, partsOf } from '../../src/gates/episodes/events/parts.ts';
import { readTable } from '../../src/gates/episodes/parquet/read.ts';
import { readerOf, readRuns } from '../../src/gates/episodes/parquet/values.ts';
import { readPopulation } from '../../src/gates/episodes/population.ts';
import { rowsAt } from '../../src/gates/episodes/table/table.ts';
import { chatRound } from '../../src/protocols/chat/round.ts';
import { memoryWorkspace } from '../../src/workflow/workspace.ts';
import { importFiles, sheetOf } from '../corpus/support.ts';
import { episode, lines, packed, populationOf, times } from '../episodes/support.ts';
import { completion, promptsOf } from '../golden/support.ts';
import { scratch } from '../support/cli.ts';
import { memoryObjects } from '../support/context.ts';
import { makeCases } from '../support/corpus.ts';
import { BINARY_SPLINTERS, mutantsOf, outcomeOf, REFUSED, search } from './mutants.ts';

const JSON_TEXT = JSON.stringify([{ a: 'x\\":,]', b: [1, { a: null }], c: -1.5e3 }, 'é', [], { a: {} }]);
const EVENTS = times(3, (seed) => episode({ seed, steps: [{}, { violations: ['x'] }] })).flat();

const plainly = (bytes) => JSON.parse(new TextDecoder().decode(bytes));

function stored(bytes) {
  const objects = memoryObjects();
  return { ...memoryWorkspace(), objects, digest: objects.put(bytes) };
}

test('strict JSON', () =>
  search(mutantsOf([JSON_TEXT]), 2000, async (bytes) => {
    const read = await outcomeOf(() => parseJson(bytes, 'it'));
    if (read !== REFUSED) expect(read).toEqual(plainly(bytes));
  }));

test('a JSON array that is read in parts', () =>
  search(mutantsOf([JSON_TEXT.slice(1)]), 8, async (end) => {
    // The first part ends somewhere in the damaged text.
    const bytes = Buffer.concat([Buffer.from(`[0,"${'x'.repeat(2 ** 22 - 6 - (end.length % 50))}",`), end]);
    const { objects, digest } = stored(bytes);
    const read = await outcomeOf(async () => {
      const items = [];
      for (let offset = 0; offset <= bytes.length; ) {
        const part = await findPart(objects, digest, offset, 'it');
        items.push(...(await readPart(objects, digest, part, 'it')));
        offset += part.length + 1;
      }
      return items.slice(2);
    });
    expect(read).toEqual(await outcomeOf(() => parseJson(bytes, 'it').slice(2)));
  }));

test('a population manifest', () =>
  search(mutantsOf([populationOf(EVENTS), `{"note":[1],${populationOf(EVENTS).slice(1)}\n`]), 200, async (bytes) => {
    const context = stored(bytes);
    const read = await outcomeOf(() => readPopulation(context.digest, context));
    if (read === REFUSED) return;
    const { episodes } = parseJson(bytes, 'what was accepted');
    const spelled = ({ scenario_id, seed }) => [String(scenario_id), Number(seed) + 0];
    const rows = read.rows > 0 ? rowsAt(context.scratch, read, [...Array(read.rows).keys()]) : [];
    expect(rows.map(spelled)).toEqual(Array.isArray(episodes) ? episodes.map(spelled) : []);
  }));

test('lines of events', () =>
  search(mutantsOf([lines(EVENTS.slice(0, 4))]), 2000, async (bytes) => {
    const [text, events] = [bytes.toString(), []];
    if ((await outcomeOf(() => readEvents(text, 'it', 0, (event) => events.push(event)))) === REFUSED) return;
    const plain = text.split('\n').flatMap((line) => (line.trim() ? [parseJson(line.trim(), 'an accepted line')] : []));
    const known = (event) => ({ ...EpisodeEvent.parse(event), seed: Number(event.seed) });
    expect(events.map(known)).toEqual(plain.map(known));
  }));

test('gzipped events', () =>
  search(mutantsOf([Buffer.concat([packed(EVENTS), packed(EVENTS)])], BINARY_SPLINTERS), 200, async (bytes) => {
    const { objects, digest } = stored(bytes);
    const read = await outcomeOf(async () => {
      const parts = [];
      for await (const part of partsOf(fileSource(objects, digest, 'it'))) parts.push(part);
      return Buffer.concat(parts).toString();
    });
    const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
    if (read !== REFUSED) expect(read).toBe(String(isGzip ? gunzipSync(bytes) : bytes));
  }));

const TABLES = [
  'encodings',
  'uuids',
  ...['polars', 'lz4', 'gzip', 'pandas'].map((by) => `vectors/pass-${by}/episodes`),
];

test.each(TABLES)('the table %s.parquet', (name) =>
  search(mutantsOf([readFileSync(`test/fixtures/episodes/${name}.parquet`)], BINARY_SPLINTERS), 100, async (bytes) => {
    const context = stored(bytes);
    const read = await outcomeOf(() => readTable(context.digest, context));
    if (read === REFUSED || read.gaps.length > 0) return;
    const rows = rowsAt(context.scratch, read.table, [...Array(read.table.rows).keys()]);
    expect(rows.flatMap(Object.values)).not.toContain(undefined);
  }),
);

test.each([
  ['longer than its page', 'feffffff0701'],
  ['empty', '0102'],
])('a Parquet run that is %s', (cause, hex) => {
  expect(() => readRuns(readerOf(Buffer.from(hex, 'hex')), 1, new Uint8Array(8), 6)).toThrow(cause);
});

const CASES = makeCases({ each: 1 });
const SHEETS = { csv: sheetOf(CASES), json: JSON.stringify(CASES), jsonl: lines(CASES), yaml: stringify(CASES) };

test.each(Object.keys(SHEETS))('a corpus in %s', (format) =>
  search(mutantsOf([SHEETS[format]]), 100, async (bytes) => {
    const read = await outcomeOf(() => importFiles({ [`cases.${format}`]: bytes }));
    for (const { prompt } of read.cases ?? []) expect(prompt).toSatisfy((text) => text !== '' && text.isWellFormed());
  }),
);

const PROMPTS = promptsOf(2, [{ type: 'not-regex', value: 'a(b|c)+' }]);
const promptfoo = { prompts: ['Say {{ word }}'], tests: [{ vars: { word: 'hi' }, assert: PROMPTS[0].assert }] };

test.each([
  ['prompts.yaml', stringify(PROMPTS)],
  ['prompts.jsonl', lines(PROMPTS)],
  ['promptfooconfig.yaml', stringify(promptfoo)],
])('golden prompts in %s', (name, text) => {
  const path = join(scratch(), name);
  return search(mutantsOf([text]), 100, async (bytes) => {
    writeFileSync(path, bytes);
    const read = await outcomeOf(() => readPromptFile(path));
    if (read !== REFUSED) expect(read.filter(({ messages }) => messages.length === 0)).toEqual([]);
  });
});

const streamOf = (...events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
const tool = { index: 0, function: { name: 'find', arguments: '{}' } };
const piece = (delta, finish_reason) => ({ model: 'v1', choices: [{ index: 0, delta, finish_reason }] });
const message = { type: 'message', model: 'v1', content: [{ type: 'text', text: 'Hi' }], stop_reason: 'end_turn' };

test.each([
  ['openai', 'application/json', JSON.stringify(completion('Hi', { tool_calls: [tool] }))],
  ['openai', 'text/event-stream', streamOf(piece({ content: 'Hi' }), piece({ tool_calls: [tool] }, 'stop'))],
  ['anthropic', 'application/json', JSON.stringify(message)],
  [
    'anthropic',
    'text/event-stream',
    streamOf(
      { type: 'message_start', message: { ...message, content: [], stop_reason: null } },
      { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
      { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: 'Hi' } },
      { type: 'message_delta', delta: { stop_reason: 'end_turn' } },
      { type: 'message_stop' },
    ),
  ],
])('an %s reply in %s', (format, type, sound) => {
  const settings = GoldenSettings.pick({ format: true, sampling: true, timeout: true }).parse({ format });
  const round = chatRound(settings, { endpoint: 'candidate', model: 'm', version: 'v1' });
  const read = (body) => interpret(round, { calls: ['key'], at: 0, ms: 0, result: { status: 200, type, body } });
  expect(read(sound)).toHaveLength(1);
  return search(mutantsOf([sound]), 400, async (bytes) => {
    const answers = read(bytes.toString());
    expect(answers.code ?? answers[0].text).toBeTypeOf('string');
  });
});

test('a signed envelope', () => {
  const identity = newIdentity();
  const [{ envelope, body, object }, root] = [firstTrust('guard', identity), keyOf(identity, 'root').publicKey];
  return search(mutantsOf([JSON.stringify(envelope)]), 200, async (bytes) => {
    const read = await outcomeOf(() => openTrust(parseEnvelope(bytes, 'it'), root, 'guard'));
    if (read !== REFUSED) expect(read).toMatchObject({ body, object });
  });
});
