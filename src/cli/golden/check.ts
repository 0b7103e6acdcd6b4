import type * as z from 'zod';
import type { Endpoint } from '../../../schemas/endpoint.ts';
import type { GoldenSettings } from '../../../schemas/gates/golden.ts';
import { parseUrl } from '../../calls/url.ts';
import { jsonBytes } from '../../files/json.ts';
import { demand } from '../../problem.ts';
import { CHAT_FORMATS, checkSampling } from '../../protocols/chat/round.ts';
import { startCheck } from '../check/finish.ts';
import { checkThroughWorker } from '../check/through-worker.ts';
import type { CallFlags } from '../flags.ts';
import { Uploads } from '../uploads.ts';
import { readPromptFile } from './prompt-file.ts';

type Settings = z.input<typeof GoldenSettings>;

interface GoldenCheckFlags extends CallFlags {
  prompts: string;
  template?: string;
  endpoint: string;
  baselineEndpoint: string;
  model: string;
  modelVersion?: string;
  baselineModel?: string;
  baselineVersion?: string;
  acceptUnversioned?: boolean;
  format: GoldenSettings['format'];
  versionAt?: string;
  versionHeader?: string;
  stream?: boolean;
  sampling?: string[];
  timeout?: string;
  requestsPerSecond?: number;
  samples?: number;
  baselineSamples?: number;
  furtherSamples?: number;
  margin?: number;
  maxDrift?: number;
  embeddingsEndpoint?: string;
  embeddingsModel?: string;
}

export async function checkGolden(flags: GoldenCheckFlags): Promise<void> {
  await startCheck(flags);
  const { model, embeddingsModel } = flags;
  demand(!embeddingsModel === !flags.embeddingsEndpoint, 'give both --embeddings-endpoint and --embeddings-model');
  const version = flags.modelVersion ?? model;
  const baselineVersion = flags.baselineVersion ?? flags.baselineModel ?? version;
  const { endpoints, secrets } = endpointsOf(flags);
  const sampling = Object.fromEntries((flags.sampling ?? []).map(readField));
  checkSampling({ format: flags.format, sampling });
  const uploads = new Uploads();
  const gate: Settings = {
    name: 'golden',
    kind: 'golden',
    files: { prompts: uploads.addBytes(jsonBytes(await readPromptFile(flags.prompts, flags.template))) },
    endpoints,
    format: flags.format,
    model,
    version: flags.versionHeader ? { header: flags.versionHeader } : flags.versionAt,
    live_baseline: {
      model: flags.baselineModel ?? model,
      version: flags.acceptUnversioned ? undefined : baselineVersion,
    },
    accept_unversioned: flags.acceptUnversioned,
    stream: flags.stream,
    sampling,
    timeout: flags.timeout,
    samples: { candidate: flags.samples, baseline: flags.baselineSamples, further: flags.furtherSamples },
    margin: flags.margin,
    drift: { max_distance: flags.maxDrift },
    embeddings: embeddingsModel ? { model: embeddingsModel } : undefined,
    limits: { requests_per_second: flags.requestsPerSecond },
  };
  await checkThroughWorker({ gate, uploads, version, secrets }, flags);
}

function endpointsOf(flags: GoldenCheckFlags): { endpoints: Settings['endpoints']; secrets: Record<string, string> } {
  const secrets: Record<string, string> = {};
  function endpointAt(url: string, keyName: string, format: GoldenCheckFlags['format']): Endpoint {
    // One vendor's key is never sent to another.
    const sameOrigin = parseUrl(url).origin === parseUrl(flags.endpoint).origin;
    const key = process.env[`LOCKGATE_${keyName}`] ?? (sameOrigin ? process.env.LOCKGATE_API_KEY : undefined);
    if (!key) return { url, path: 'production' };
    const secret = `ENDPOINT_${keyName}`;
    secrets[secret] = key;
    const { keyHeader } = CHAT_FORMATS[format];
    const headers = keyHeader ? { [keyHeader]: { secret } } : { authorization: { secret, prefix: 'Bearer ' } };
    return { url, path: 'production', headers };
  }

  const { endpoint, baselineEndpoint, embeddingsEndpoint, format } = flags;
  const endpoints = {
    candidate: endpointAt(endpoint, 'API_KEY', format),
    production: endpointAt(baselineEndpoint, 'BASELINE_API_KEY', format),
    ...(embeddingsEndpoint && { embeddings: endpointAt(embeddingsEndpoint, 'EMBEDDINGS_API_KEY', 'openai') }),
  };
  return { endpoints, secrets };
}

/** The value is JSON if it can be, so that `temperature=0.7` and `reasoning_effort=low` both do what they say. */
function readField(config: string): [string, z.JSONType] {
  const [, field, value = ''] = /^(\w+)=(.+)$/s.exec(config) ?? [];
  demand(field, `--sampling ${config} is not of the form temperature=0.7`);
  try {
    return [field, JSON.parse(value)];
  } catch {
    demand(!/^[[{"]/.test(value), `the value of --sampling ${field} is not JSON`);
    return [field, value];
  }
}
