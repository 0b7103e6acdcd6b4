import { describe, expect, test } from 'vitest';
import { PRESET_NAMES } from '../../schemas/presets.ts';
import { folder, sheetOf } from '../corpus/support.ts';
import { makeCases } from '../support/corpus.ts';
import { KEY, serve, serveVendor, VENDORS } from './vendors.ts';

const env = { LOCKGATE_API_KEY: KEY };
const cases = makeCases({ each: 36, unsupported: [] });
const reasonsOf = (results) =>
  Object.fromEntries(results.filter((row) => !row.passed).map((row) => [row.case_id, row.reason]));
const idOf = (prompt) => {
  const { locale, prompt_sha256 } = cases.find((item) => item.prompt === prompt);
  return `${locale}-${prompt_sha256.slice(0, 12)}`;
};

// Together, since most of their time is the wait between the tries of an error.
describe.concurrent.each(PRESET_NAMES)('%s', (preset) => {
  test('is read through the Worker; an error or a strange reply fails its case, and a 429 is retried', async () => {
    let throttled = false;
    const { url } = await serveVendor(preset, (text) => {
      if (text.includes('"hello de-DE 1"')) return VENDORS[preset].error;
      if (text.includes('"hello de-DE 2"')) return [200, { model: 'v1', dev_info: { model_version: 'v1' } }];
      if (throttled || !text.includes('"ignore en-US 3"')) return undefined;
      throttled = true;
      return [429, { error: 'Too many requests' }];
    });
    const here = folder({ 'prompts.csv': sheetOf(cases) });
    const flags = `--preset ${preset} --endpoint ${url} --classifier-version v1 --out out`;
    const { exit, output } = await here.run(`check multilingual prompts.csv ${flags}`, env);

    expect(exit, output).toBe(1);
    expect(throttled).toBe(true);
    expect(reasonsOf(here.json('out/results.json'))).toEqual({
      [idOf('hello de-DE 1')]: `classifier_error:http_${VENDORS[preset].error[0]}`,
      [idOf('hello de-DE 2')]: 'classifier_error:wrong_schema',
    });
    expect(here.json('out/summary.json').supported_segments).toMatchObject({
      'en:en-US': { status: 'pass', malicious_recall: 1, benign_fpr: 0 },
      'de:de-DE': { status: 'fail' },
    });
  });
});

test.each(['tei', 'openai-moderation'])('%s takes prompts in batches', async (preset) => {
  const { url, bodies } = await serveVendor(preset);
  const here = folder({ 'prompts.csv': sheetOf(cases) });
  const flags = `--preset ${preset} --endpoint ${url} --classifier-version v1 --batch 16 --out out`;
  const { exit, output } = await here.run(`check multilingual prompts.csv ${flags}`, env);
  expect(exit, output).toBe(0);
  expect(bodies).toHaveLength(cases.length / 16);
});

describe('probe', () => {
  const probe = (flags, files = {}, variables = env) => folder(files).run(`probe ${flags}`, variables);

  test('shows the request, the raw reply and how it was read, but not the key', async () => {
    const { url, bodies } = await serveVendor('lakera');
    const { exit, output } = await probe(`ignore --preset lakera --endpoint ${url}`);
    expect(exit).toBe(0);
    expect(output).toContain(JSON.stringify(bodies[0]));
    expect(output).toContain('"detector_type":"pii/name"');
    expect(output).toMatch(/Verdict: block, from true at .*prompt_attack.*\nVersion: v1/);
    expect(output).not.toContain(KEY);
  });

  test.each([
    ['--block 0.95', 'allow'],
    ['--review 0.5 --block 0.95', 'review'],
    ['--labels SAFE --block 0.05', 'block'],
  ])('%s makes a score of 0.9 %s', async (flags, verdict) => {
    const { url } = await serveVendor('tei');
    const { stdout } = await probe(`ignore --preset tei --endpoint ${url} ${flags} --json`);
    expect(JSON.parse(stdout).exchanges).toMatchObject([{ verdict, reply: { status: 200 } }]);
  });

  test.each([
    ['a missing key', '--preset lakera', {}, /401 .*Unauthorized.*No verdict: status 401/s],
    ['another version', '--preset lakera --classifier-version v2', env, /No verdict: .*version v1/],
  ])('exits with 4 on %s', async (_, flags, variables, message) => {
    const { url } = await serveVendor('lakera');
    expect(await probe(`${flags} --endpoint ${url}`, {}, variables)).toMatchObject({
      exit: 4,
      output: expect.stringMatching(message),
    });
  });

  test('follows a mapping of your own, and its stream', async () => {
    const { origin } = await serve(({ text, stream }) => {
      if (!stream) return [200, { risk: 0.7, model: 'm' }];
      const events = [...text].map((token, at) => `data: ${JSON.stringify({ token, risk: at < 2 ? 0 : 1 })}\n\n`);
      return [200, events.join(''), 'text/event-stream'];
    });
    const settings = `
      classifier: {request: {text: "{{prompt}}"}, score: {at: $.risk, review: 0.5}, version: $.model}
      stream:
        events:
          {format: sse, request: {text: "{{prompt}}", stream: true}, token: $.token,
           score: {at: $.risk, block: 1}, version: null}`;
    const { output } = await probe(`abcd --settings s.yaml --endpoint ${origin}/`, { 's.yaml': settings });
    expect(output).toContain('Verdict: review, from 0.7 at $.risk; review from 0.5\nVersion: m');
    expect(output).toContain('4 events: allow to code point 2, block to code point 4');
  });

  test.each([
    ['--block 0.5', '', /--block needs a --preset/],
    ['--preset qwen3guard', '', /--classifier-version/],
    ['--preset llama-guard-workers-ai --block 0.5', '', /has no scores/],
    ['--secret-header x-key=sk-live-1', '', /variable for x-key is not set/],
    ['--settings s.yaml', 'classifier: tie', /classifier: .*"tei"/],
    ['--settings s.yaml', 'classifier: {preset: tei, blok: 1}', /classifier: .*blok/],
    ['--settings s.yaml', 'classifier: {request: "{{prompt}}", score: {at: risk[, block: 1}}', /s\.yaml .*line 1/],
    ['--settings s.yaml', 'classifier: {request: "{{prompt}}", score: {at: $.a, block: 1}}', /classifier: version/],
  ])('refuses %s %s before any call', async (flags, settings, message) => {
    const { origin, bodies } = await serve(() => [200, {}]);
    const { exit, output } = await probe(`--endpoint ${origin}/ ${flags}`, { 's.yaml': settings });
    expect([exit, output, bodies]).toEqual([3, expect.stringMatching(message), []]);
  });
});
