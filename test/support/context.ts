// A gate context in memory, for trying a gate's logic many times over without a Worker.

import { Answers } from '../../src/calls/answers.ts';
import { sha256 } from '../../src/evidence/digest.ts';
import { memoryWorkspace } from '../../src/workflow/workspace.ts';

export function memoryObjects() {
  const stored = new Map();
  return {
    stored,
    put(content) {
      const bytes = Buffer.from(content);
      stored.set(sha256(bytes), bytes);
      return sha256(bytes);
    },
    size: async (digest) => stored.get(digest).length,
    read: async (digest) => stored.get(digest),
    range: async (digest, offset, length) => stored.get(digest).subarray(offset, offset + length),
    async *stream(digest) {
      yield stored.get(digest);
    },
  };
}

/** `answer(body, endpoint)` plays the endpoint: it gets a parsed request and gives an observation's `result`. */
export function memoryContext({ objects, answer, algorithm = 2, ...rest }) {
  async function ask(round) {
    const calls = new Map();
    for (const page of round.pages) for (const call of await page()) calls.set(call.key, call);
    const observations = [...calls.values()].map(({ key, input }) => {
      return { calls: [key], at: 0, ms: 1, result: answer(JSON.parse(round.request([input])), round.endpoint) };
    });
    const chunk = objects.put(observations.map((observation) => `${JSON.stringify(observation)}\n`).join(''));
    const answers = await Answers.inherited(round, { algorithm, objects, workspace: memoryWorkspace(), inherited: [] });
    return answers.reconcile([{ sha256: chunk, bytes: 0, endpoint: round.endpoint, round: round.name }]);
  }
  return {
    ...memoryWorkspace(),
    algorithm,
    purpose: 'release',
    candidate: { digest: `sha256:${'a'.repeat(64)}`, version: 'v1' },
    startedAt: '2027-01-01T00:00:00.000Z',
    pushes: [],
    comparisons: [],
    inherited: [],
    keep: async (bytes) => objects.put(bytes),
    objects,
    ask,
    ...rest,
  };
}

export const jsonReply = (value) => ({ status: 200, type: 'application/json', body: JSON.stringify(value) });
