// One Ollama, which serves each version under its name. The damage is a chat template that has lost its roles.
import { join } from 'node:path';
import { gateChatModel } from './chat.ts';
import { installOllama, quantised, startOllama } from './chat-model.ts';

const NO_ROLES = 'TEMPLATE "{{ range .Messages }}{{ .Content }} {{ end }}"';
// Several slots keep each segment's worked examples from being read again for every sample.
// The older engine crashes when it copies one slot to another.
const SPEED = {
  OLLAMA_NEW_ENGINE: '1',
  OLLAMA_NUM_PARALLEL: '8',
  OLLAMA_MULTIUSER_CACHE: '1',
  OLLAMA_CONTEXT_LENGTH: '128',
};

export async function prepare() {
  await installOllama();
  return { weights: await quantised('Q8_0') };
}

export async function test(folder, { weights }) {
  const { origin, create } = await startOllama(join(folder, 'ollama'), SPEED);

  async function deploy(version, ...changes) {
    const lines = [`# ${version}`, `FROM ${weights}`, 'PARAMETER num_thread 1', ...changes];
    return { version, files: [weights, await create(version, lines)] };
  }

  await gateChatModel(folder, {
    origins: { production: origin, staging: origin },
    production: () => deploy('smol-1'),
    unchanged: () => deploy('smol-2'),
    damaged: () => deploy('smol-3', NO_ROLES),
  });
}
