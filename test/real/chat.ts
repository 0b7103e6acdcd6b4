// What every chat server goes through: a baseline, an unchanged release and a damaged one, at a gate for each format.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { GOLDEN_PROMPTS } from './golden-prompts.ts';
import { assertProvenBad, percent, startProject } from './project.ts';

const FORMATS = {
  openai: { path: '/v1/chat/completions', length: { max_tokens: 3 } },
  responses: { path: '/v1/responses', length: { max_output_tokens: 3 } },
  anthropic: { path: '/v1/messages', length: { max_tokens: 3 } },
};

/** The margin and the numbers of samples are the defaults. */
function gatesAt({ production, staging }) {
  return Object.entries(FORMATS).flatMap(([format, { path, length }]) =>
    [false, true].map((stream) => ({
      name: `${format}-${stream ? 'streamed' : 'whole'}`,
      kind: 'golden',
      prompts: 'prompts.json',
      format,
      stream,
      sampling: { temperature: 0.4, ...length },
      endpoints: {
        candidate: { url: staging + path, path: 'stand-in' },
        production: { url: production + path, path: 'production' },
      },
      limits: { concurrency: 4 },
    })),
  );
}

/**
 * `origins` are those of production and staging. The three deployments are functions that put a model in its place,
 * and return its version and the files that its digest covers.
 */
export async function gateChatModel(folder, { origins, production, unchanged, damaged }) {
  const gates = gatesAt(origins);
  writeFileSync(join(folder, 'prompts.json'), JSON.stringify(GOLDEN_PROMPTS));
  const { lockgate, digestOf, release } = await startProject(folder, gates);

  const live = await production();
  const identity = ['--version', live.version, '--digest', await digestOf(live)];
  for (const { name } of gates) {
    await lockgate(['baseline', 'capture', '--gate', name, ...identity, '--timeout', '1h']);
    await lockgate(['baseline', 'approve', '--gate', name]);
  }

  const approved = await release(await unchanged(), 'approved');
  console.table(approved.map((report) => figures('unchanged', report)));
  for (const { gate, status } of approved) assert.equal(status, 'pass', gate);

  const blocked = await release(await damaged(), 'failed');
  console.table(blocked.map((report) => figures('damaged', report)));
  for (const report of blocked) {
    assertProvenBad(report);
    assert.equal(report.summary.unanswered, 0, `${report.gate} left samples unanswered`);
  }

  // A streamed gate that scored another gate's whole replies would say nothing of streams.
  const idle = [...approved, ...blocked].filter(({ record }) => record.chunks.length === 0);
  assert.deepEqual(
    idle.map(({ gate }) => gate),
    [],
    'Some gates sent the candidate no request',
  );
}

function figures(candidate, { gate, status, summary }) {
  const [{ reference_pass_rate, pass_rate, upper_bound }] = summary.comparisons;
  return {
    candidate,
    gate,
    status,
    samples: summary.samples,
    baseline: percent(reference_pass_rate),
    passed: percent(pass_rate),
    'drop at most': percent(upper_bound),
  };
}
