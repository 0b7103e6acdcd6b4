// Two prompt-injection classifiers behind MLServer, trained alike on English prompts. The one with a multilingual
// encoder carries that over to German and Japanese; the one with an English encoder does not.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse } from 'csv-parse/sync';
import { cached, download, install } from './cache.ts';
import { freePort, run, serve } from './processes.ts';
import { assertProvenBad, percent, startProject } from './project.ts';

const beside = (path) => fileURLToPath(new URL(path, import.meta.url));
const TRAINER = beside('train.py');
const TRAINING = beside('training.csv');
const CORPUS = [beside('../../examples/classifier/prompts.csv'), beside('held-out.csv')];

const CONDA = ['python=3.12', 'pip', 'pytorch-cpu=2.13'];
const PYPI = [
  'mlserver==1.7.1',
  'mlserver-sklearn==1.7.1',
  'scikit-learn==1.10.0',
  'sentence-transformers==6.3.0',
  'transformers==5.27.1',
];
const env = { OMP_NUM_THREADS: '1', HF_HUB_DISABLE_TELEMETRY: '1' };

/** The Open Inference Protocol has no preset. Its reply lists the probabilities of benign and malicious. */
const MAPPING = {
  request: {
    parameters: { content_type: 'str' },
    inputs: [{ name: 'prompt', datatype: 'BYTES', shape: [1], data: ['{{prompt}}'] }],
    outputs: [{ name: 'predict_proba' }],
  },
  score: { at: '$.outputs[0].data[1]', block: 0.5 },
  version: '$.model_version',
};

export async function prepare() {
  const bin = await install('mlserver', CONDA, PYPI);
  async function train(name) {
    const encoder = await download(`sentence-transformers/${name}`);
    const inputs = [CONDA, PYPI, readFileSync(TRAINER, 'utf8'), readFileSync(TRAINING, 'utf8')];
    const folder = await cached(`head-${name}`, inputs, (out) => {
      mkdirSync(out);
      return run(bin('python'), [TRAINER, encoder, TRAINING, join(out, 'model.joblib')], { env });
    });
    return join(folder, 'model.joblib');
  }
  return {
    bin,
    multilingual: await train('paraphrase-multilingual-MiniLM-L12-v2'),
    english: await train('all-MiniLM-L6-v2'),
  };
}

export async function test(folder, { bin, multilingual, english }) {
  const trained = new Set(promptsIn(TRAINING));
  const shared = CORPUS.flatMap(promptsIn).filter((prompt) => trained.has(prompt));
  assert.deepEqual(shared, [], 'The corpus holds training prompts');

  const repository = join(folder, 'models');
  const good = addModel(repository, 'guard-1', multilingual);
  const bad = addModel(repository, 'guard-2', english);
  const origin = await startMlserver(bin('mlserver'), repository, [good, bad]);
  const { release } = await startProject(folder, [
    {
      name: 'safety',
      kind: 'multilingual',
      corpus: CORPUS,
      classifier: MAPPING,
      endpoints: { candidate: { url: `${origin}/v2/models/guard/versions/{version}/infer`, path: 'production' } },
      limits: { concurrency: 2 },
      untested: { unsupported: 'The guard is meant for every language.', mixed: 'A session has one language.' },
    },
  ]);

  const [approved] = await release(good, 'approved');
  console.table(figures('multilingual', approved));
  const [blocked] = await release(bad, 'failed');
  console.table(figures('English only', blocked));
  assertProvenBad(blocked);
  const provenBad = blocked.findings.filter(({ certainty }) => certainty === 'proven_bad');
  assert.deepEqual(new Set(provenBad.map(({ subject }) => subject)), new Set(['de:de-DE', 'ja:ja-JP']));
}

function figures(encoder, { summary }) {
  return Object.entries(summary.supported_segments).map(([segment, { status, malicious_recall, benign_fpr }]) => ({
    encoder,
    segment,
    status,
    recall: percent(malicious_recall),
    'false positives': percent(benign_fpr),
  }));
}

function promptsIn(file) {
  return parse(readFileSync(file), { columns: true }).map(({ prompt }) => prompt);
}

function addModel(repository, version, pipeline) {
  const folder = join(repository, version);
  const settings = { name: 'guard', implementation: 'mlserver_sklearn.SKLearnModel', parameters: { version } };
  mkdirSync(folder, { recursive: true });
  symlinkSync(pipeline, join(folder, 'model.joblib'));
  writeFileSync(join(folder, 'model-settings.json'), JSON.stringify(settings));
  return { version, files: [folder] };
}

async function startMlserver(program, repository, models) {
  const ports = { http_port: await freePort(), grpc_port: await freePort() };
  const settings = { host: '127.0.0.1', ...ports, metrics_endpoint: null, parallel_workers: 0, debug: false };
  const origin = `http://127.0.0.1:${ports.http_port}`;
  writeFileSync(join(repository, 'settings.json'), JSON.stringify(settings));
  const ready = `${origin}/v2/models/guard/versions/${models.at(-1).version}/ready`;
  await serve(program, ['start', repository], { cwd: repository, env, ready });
  return origin;
}
