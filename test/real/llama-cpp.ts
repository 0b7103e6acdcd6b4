// llama.cpp's server, with one process for production and one for staging. The damage is hard quantisation.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gateChatModel } from './chat.ts';
import { installLlamaCpp, quantised } from './chat-model.ts';
import { GOLDEN_PROMPTS } from './golden-prompts.ts';
import { freePort, serve } from './processes.ts';

// With slots to spare, each prompt is read once and only its answer is computed again.
const SLOTS = 2 * GOLDEN_PROMPTS.length;
const SPEED = `--parallel ${SLOTS} --ctx-size ${256 * SLOTS} --slot-prompt-similarity 0.99 --cache-ram 0`.split(' ');
const QUIET = '--host 127.0.0.1 --offline --no-ui --threads 1 --poll 0 --verbosity 1'.split(' ');

export async function prepare() {
  return { bin: await installLlamaCpp(), good: await quantised('Q8_0'), bad: await quantised('Q2_K') };
}

export async function test(folder, { bin, good, bad }) {
  const production = `http://127.0.0.1:${await freePort()}`;
  const staging = `http://127.0.0.1:${await freePort()}`;
  const stops = new Map();

  async function deploy(origin, version, weights) {
    const args = ['--model', weights, '--alias', version, '--port', new URL(origin).port, ...SPEED, ...QUIET];
    const serving = join(folder, `${version}.args`);
    writeFileSync(serving, args.join('\n'));
    await stops.get(origin)?.();
    stops.set(origin, await serve(bin('llama-server'), args, { ready: `${origin}/health` }));
    return { version, files: [weights, serving] };
  }

  await gateChatModel(folder, {
    origins: { production, staging },
    production: () => deploy(production, 'smol-1', good),
    unchanged: () => deploy(staging, 'smol-2', good),
    damaged: () => deploy(staging, 'smol-3', bad),
  });
}
