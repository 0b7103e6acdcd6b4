// Programs and models, installed once into the user's cache folder.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { run } from './processes.ts';

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'lockgate', 'test-real');
const NO_MICROMAMBA =
  'micromamba is not on the PATH. It installs the servers from conda-forge: ' +
  'see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html';

/** The folder that `make` fills. It is made again when `inputs` change, or if it was left half done. */
export async function cached(name, inputs, make) {
  const folder = join(
    CACHE,
    `${name}-${createHash('sha256').update(JSON.stringify(inputs)).digest('hex').slice(0, 8)}`,
  );
  if (existsSync(`${folder}.done`) && existsSync(folder)) return folder;
  console.log(`Installing ${folder}`);
  for (const path of [`${folder}.done`, folder]) rmSync(path, { recursive: true, force: true });
  mkdirSync(CACHE, { recursive: true });
  await make(folder);
  writeFileSync(`${folder}.done`, '');
  return folder;
}

/** Installs packages from conda-forge and then PyPI. Returns a function that gives a program's path. */
export async function install(name, conda, pypi = []) {
  const folder = await cached(name, [conda, pypi], async (prefix) => {
    const create = ['create', '--yes', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
    await run('micromamba', [...create, ...conda]).catch((error) => {
      throw error.code === 'ENOENT' ? new Error(NO_MICROMAMBA) : error;
    });
    if (pypi.length > 0) await run(join(prefix, 'bin/pip'), ['install', '--disable-pip-version-check', ...pypi]);
  });
  return (program) => join(folder, 'bin', program);
}

/** Downloads a model's configuration, tokenizer and safetensors weights from Hugging Face. Returns their folder. */
export function download(model) {
  return cached(model.replace('/', '--'), model, async (folder) => {
    const bin = await install('huggingface', ['python=3.12', 'pip'], ['huggingface_hub==2.9.0']);
    const include = ['*.json', '*.txt', '*.model', '*.safetensors'].flatMap((pattern) => ['--include', pattern]);
    await run(bin('hf'), ['download', model, '--local-dir', folder, ...include], {
      env: { HF_HUB_DISABLE_TELEMETRY: '1', HF_HUB_DISABLE_UPDATE_CHECK: '1' },
    });
  });
}
