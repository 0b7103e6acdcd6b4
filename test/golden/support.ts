import { GoldenSettings } from '../../schemas/gates/golden.ts';
import { Answers } from '../../src/calls/answers.ts';
import { fractionOf, sha256 } from '../../src/evidence/digest.ts';
import { goldenGate } from '../../src/gates/golden/index.ts';
import { wordReport } from '../../src/report/findings.ts';
import { memoryWorkspace } from '../../src/workflow/workspace.ts';
import { jsonReply, memoryContext, memoryObjects } from '../support/context.ts';

export const uniform = (...key) => fractionOf(sha256(String(key)));

export const promptsOf = (count, extra = []) =>
  Array.from({ length: count }, (_, at) => ({
    id: `p${at}`,
    segment: ['billing', 'returns'][at % 2],
    messages: [{ role: 'user', content: `What is the code for item ${at}?` }],
    assert: [{ type: 'contains', value: `code-${at}.` }, ...extra],
  }));

export const completion = (content, { model = 'v1', finish_reason = 'stop', id, ...message } = {}) => ({
  id,
  model,
  choices: [{ index: 0, message: { role: 'assistant', content, ...message }, finish_reason }],
});

/** A seeded chat model. `change(item, draw)` may give a `drop` in its pass rate or a `suffix` for its answer. */
export function chatModel(seed, change = () => ({})) {
  const draws = new Map();
  return ({ messages }) => {
    const item = Number(/\d+/.exec(messages.at(-1).content)?.[0] ?? -1);
    const draw = draws.set(item, (draws.get(item) ?? 0) + 1).get(item);
    const { drop = 0, suffix = '' } = change(item, draw) ?? {};
    const opening = uniform(seed, item, draw, 'style') < 0.5 ? 'Sure.' : 'Of course.';
    const isRight = uniform(seed, item, draw) < (item % 5 === 4 ? 0.85 : 1) - drop;
    return `${opening} ${isRight ? `It is code-${item}.` : 'I do not know.'}${suffix}`;
  };
}

/** A project in memory. `run` evaluates the gate against a `model` that gives text, or a whole reply. With `after` it retries that run. */
export function project(prompts, shared = {}) {
  const objects = memoryObjects();
  const endpoint = { url: 'https://chat.example.com/v1', path: 'production' };
  async function run(model, { settings = {}, baseline, anchor = baseline, after, ...context } = {}) {
    const written = { ...shared, ...settings };
    const endpoints = {
      candidate: endpoint,
      production: endpoint,
      ...(written.embeddings && { embeddings: endpoint }),
    };
    const files = { prompts: objects.put(JSON.stringify(prompts)) };
    const comparisons = Object.entries({ promoted: baseline, anchor })
      .filter(([, report]) => report)
      .map(([role, report]) => ({
        role,
        release: `${role}-1`,
        report: objects.put(JSON.stringify(report.facts ?? report)),
      }));
    const answer = (body, role) => {
      const reply = model(body, role);
      return typeof reply === 'string' ? jsonReply(completion(reply)) : reply;
    };
    const memory = memoryContext({ objects, answer, comparisons, ...context });
    const inherited = after?.chunks ?? [];
    const chunks = [...inherited];
    async function ask(round) {
      const sources = { algorithm: memory.algorithm, objects, workspace: memoryWorkspace(), inherited };
      const answers = await Answers.inherited(round, sources);
      const calls = new Map();
      for (const page of round.pages) for (const { key, input } of await page()) calls.set(key, input);
      const lines = [...calls]
        .filter(([key]) => answers.lacks(key))
        .map(([key, input]) => {
          const result = answer(JSON.parse(round.request([input])), round.endpoint);
          return `${JSON.stringify({ calls: [key], at: 0, ms: 1, result })}\n`;
        });
      const own = { sha256: objects.put(lines.join('')), bytes: 0, endpoint: round.endpoint, round: round.name };
      chunks.push(own);
      return answers.reconcile([own]);
    }
    const facts = await goldenGate.evaluate(
      GoldenSettings.parse({ kind: 'golden', name: 'chat', files, endpoints, ...written }),
      { ...memory, inherited, ask },
    );
    return Object.defineProperties(wordReport('golden', facts), { facts: { value: facts }, chunks: { value: chunks } });
  }
  return {
    objects,
    run,
    capture: (model, options) => run(model, { purpose: 'capture', ...options }),
    results: (report) => report.results.flatMap((page) => JSON.parse(objects.stored.get(page))),
  };
}

export const found = (report) => report.findings.map(({ check, subject }) => `${check} ${subject}`);
