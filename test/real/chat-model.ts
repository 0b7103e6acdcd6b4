// The chat model, and the two programs that convert, quantise and serve it.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cached, download, install } from './cache.ts';
import { freePort, run, serve } from './processes.ts';

const MODEL = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const LLAMA_CPP = 'llama.cpp=9222=cpu*';
const OLLAMA = 'ollama=0.24.0=cpu*';

// Each has its own ggml libraries under the same names, and Ollama crashes if they share an environment.
export const installLlamaCpp = () => install('llama-cpp', [LLAMA_CPP]);
export const installOllama = () => install('ollama', [OLLAMA]);

/** Starts Ollama, with its key and its models in `home`. */
export async function startOllama(home, settings = {}) {
  const program = (await installOllama())('ollama');
  const origin = `http://127.0.0.1:${await freePort()}`;
  const env = {
    HOME: home,
    OLLAMA_MODELS: join(home, 'models'),
    OLLAMA_HOST: origin,
    OLLAMA_NO_CLOUD: '1',
    ...settings,
  };
  mkdirSync(home, { recursive: true });
  const stop = await serve(program, ['serve'], { env, ready: origin });
  const ollama = (...args) => run(program, args, { env });

  /** Makes a model from the lines of a Modelfile, and returns that file's path. */
  async function create(name, lines) {
    const modelfile = join(home, `${name}.Modelfile`);
    writeFileSync(modelfile, lines.join('\n'));
    await ollama('create', name, '--file', modelfile);
    return modelfile;
  }
  return { origin, ollama, create, stop };
}

/** The model as a GGUF file, quantised to one of llama.cpp's types. Ollama converts it, which needs no PyTorch. */
export async function quantised(type) {
  const folder = await cached(`gguf-${type}`, [MODEL, LLAMA_CPP, OLLAMA], async (folder) => {
    const [safetensors, bin] = [await download(MODEL), await installLlamaCpp()];
    const home = join(folder, 'ollama');
    const { ollama, create, stop } = await startOllama(home);
    await create('converted', [`FROM ${safetensors}`]);
    const [, converted] = (await ollama('show', 'converted', '--modelfile')).stdout.match(/^FROM (.+)$/m);
    await stop();
    await run(bin('llama-quantize'), [converted, join(folder, 'model.gguf'), type, '1']);
    rmSync(home, { recursive: true });
  });
  return join(folder, 'model.gguf');
}
