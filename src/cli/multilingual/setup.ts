import { Endpoint } from '../../../schemas/endpoint.ts';
import { type GateOptions, type MultilingualSettings, OptionsConfig } from '../../../schemas/gates/multilingual.ts';
import type { ClassifierConfig, PresetChoice } from '../../../schemas/mapping.ts';
import { checkUrl } from '../../calls/url.ts';
import { demand, validate } from '../../problem.ts';
import { choiceOf, mappingOf, PRESETS } from '../../protocols/classifier/presets.ts';
import { pairs } from '../flags.ts';
import { readYaml } from '../yaml.ts';
import type { ClassifierFlags } from './flags.ts';

/** The classifier that `check` or `probe` was pointed at, in a suite's terms. */
export interface ClassifierSetup {
  options: GateOptions;
  endpoints: MultilingualSettings['endpoints'];
  /** The values of the secrets that the endpoints name. */
  secrets: Record<string, string>;
}

export async function setupOf(flags: ClassifierFlags): Promise<ClassifierSetup> {
  const { settings } = flags;
  const config = settings ? validate(OptionsConfig, await readYaml(settings), settings) : OptionsConfig.parse({});
  const classifier = adjusted(config.classifier, flags);
  const { headers, secrets } = credentials(flags, choiceOf(classifier));
  const endpointAt = (url: string): Endpoint => {
    checkUrl(url, true);
    const sameOrigin = new URL(url).origin === new URL(flags.endpoint).origin;
    demand(sameOrigin || Object.keys(secrets).length === 0, `the credentials are for --endpoint's origin, not ${url}`);
    return validate(Endpoint, { url, path: 'production', headers }, 'the endpoint');
  };
  const { endpoint, streamEndpoint } = flags;
  return {
    // Neither command grants an approval, so a reply without a version needs only the report's note.
    options: { ...config, classifier: mappingOf(classifier), accept_unversioned: true },
    endpoints: { candidate: endpointAt(endpoint), ...(streamEndpoint && { stream: endpointAt(streamEndpoint) }) },
    secrets,
  };
}

/** Whether the format sends the version as the model to ask for. */
export function sendsVersion({ classifier, stream }: GateOptions): boolean {
  return JSON.stringify([classifier?.request, stream?.events?.request]).includes('{{version}}');
}

/** Flags win over the file. */
function adjusted(config: ClassifierConfig | undefined, flags: ClassifierFlags): ClassifierConfig | undefined {
  const { preset, review, block, labels } = flags;
  const changes = Object.entries({ preset, review, block, labels }).filter(([, value]) => value !== undefined);
  if (changes.length === 0) return config;
  const choice = choiceOf(config);
  demand(choice || !config, `--${changes[0]?.[0]} does not go with the mapping in ${flags.settings}`);
  demand(choice ?? preset, `--${changes[0]?.[0]} needs a --preset`);
  return { ...choice, ...Object.fromEntries(changes) } as PresetChoice;
}

function credentials(
  { sendHeader, secretHeader }: ClassifierFlags,
  choice: PresetChoice | undefined,
): Pick<Endpoint, 'headers'> & Pick<ClassifierSetup, 'secrets'> {
  const headers: NonNullable<Endpoint['headers']> = {};
  const secrets: ClassifierSetup['secrets'] = {};
  function addSecret(header: string, variable: string, prefix?: string): void {
    const [secret, value] = [`ENDPOINT_HEADER_${Object.keys(secrets).length + 1}`, process.env[variable]?.trim()];
    // A variable of this name is more likely the key itself, given by mistake.
    const named = /^[A-Z][A-Z0-9_]*$/.test(variable) ? variable : `for ${header}`;
    demand(/^[ -~]+$/.test(value ?? ''), `the environment variable ${named} is not set, or not one line of ASCII`);
    headers[header.toLowerCase()] = { secret, prefix };
    secrets[secret] = value as string;
  }

  const keyHeader = choice && PRESETS[choice.preset].keyHeader;
  if (process.env.LOCKGATE_API_KEY)
    addSecret(keyHeader ?? 'authorization', 'LOCKGATE_API_KEY', keyHeader ? '' : 'Bearer ');
  for (const [name, text] of pairs(sendHeader, '--send-header')) headers[name.toLowerCase()] = text;
  for (const [name, variable] of pairs(secretHeader, '--secret-header')) addSecret(name, variable);
  return { headers, secrets };
}
