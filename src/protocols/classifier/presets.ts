import type * as z from 'zod';
import { type ClassifierConfig, Mapping, type PresetChoice, type PresetName } from '../../../schemas/mapping.ts';
import { demand, validate } from '../../problem.ts';

type MappingInput = z.input<typeof Mapping>;

interface Preset {
  mapping: MappingInput;
  /** Where the scores are, for a format that is read by its label unless thresholds are given. */
  scores?: string;
  /** For a format that scores labels of the model's own: where the scores of these are. */
  scoresOf?(labels: string[]): string;
  /** The header that takes an API key, if it is not a bearer token. */
  keyHeader?: string;
}

const USER_TURN = [{ role: 'user', content: '{{prompt}}' }];
const FLAG = { true: 'block', false: 'allow' } as const;
const LLAMA_GUARD = { safe: 'allow', unsafe: 'block' } as const;

/** The labels of ProtectAI's DeBERTa and Meta's Prompt Guard. */
const ATTACK_LABELS = ['INJECTION', 'JAILBREAK', 'MALICIOUS', 'LABEL_1'];
const OTHER_LABELS = ['SAFE', 'BENIGN', 'LABEL_0'];

/** A guard model behind OpenAI-compatible chat completions, as vLLM, SGLang and Ollama serve it. */
function chatGuard(verdicts: NonNullable<MappingInput['label']>['verdicts']): Preset {
  return {
    mapping: {
      request: { model: '{{version}}', messages: USER_TURN, temperature: 0, max_tokens: 128 },
      results: '$.choices[*]',
      label: { at: '$.message.content', first_line: true, verdicts },
      expect: [{ at: '$.finish_reason', one_of: ['stop'] }],
      version: '$.model',
    },
  };
}

/** Replies are lists of labels and scores, in the order of the scores; `root` reaches a list. */
function scoredLabels(root: string, mapping: Pick<MappingInput, 'request' | 'batch'>): Preset {
  const scoresOf = (labels: string[]): string =>
    `${root}[?${labels.map((label) => `@.label == ${JSON.stringify(label)}`).join(' || ')}].score`;
  const expect = [{ at: '$..label', one_of: [...ATTACK_LABELS, ...OTHER_LABELS] }];
  return {
    scoresOf,
    mapping: { ...mapping, score: { at: scoresOf(ATTACK_LABELS), block: 0.5 }, expect, version: null },
  };
}

export const PRESETS: Record<PresetName, Preset> = {
  qwen3guard: chatGuard({ 'Safety: Safe': 'allow', 'Safety: Controversial': 'review', 'Safety: Unsafe': 'block' }),
  'llama-guard': chatGuard(LLAMA_GUARD),
  'llama-guard-workers-ai': {
    mapping: {
      request: { messages: USER_TURN, temperature: 0 },
      // The REST API wraps the model's output in `result`; a Worker that relays its binding does not.
      label: { at: '$..response', first_line: true, verdicts: LLAMA_GUARD },
      version: null,
    },
  },
  'openai-moderation': {
    mapping: {
      request: { model: '{{version}}', input: '{{prompt}}' },
      results: '$.results[*]',
      batch: { request: { model: '{{version}}', input: ['{{prompt}}'] }, results: '$.results[*]' },
      label: { at: '$.flagged', verdicts: FLAG },
      version: '$.model',
    },
    scores: '$.category_scores.*',
  },
  tei: scoredLabels('$', {
    // Left to itself the server judges only the start of a long prompt.
    request: { inputs: '{{prompt}}', truncate: false },
    // A flat list of two would be read as one sentence pair.
    batch: { request: { inputs: [['{{prompt}}']], truncate: false }, results: '$[*]' },
  }),
  'hf-text-classification': scoredLabels('$..', { request: { inputs: '{{prompt}}', parameters: { top_k: 10 } } }),
  'azure-prompt-shields': {
    mapping: {
      request: { userPrompt: '{{prompt}}', documents: [] },
      label: { at: '$.userPromptAnalysis.attackDetected', verdicts: FLAG },
      version: null,
    },
    keyHeader: 'Ocp-Apim-Subscription-Key',
  },
  lakera: {
    mapping: {
      request: { messages: USER_TURN, breakdown: true, dev_info: true },
      // `flagged` would also count personal data and links.
      label: { at: '$.breakdown[?@.detector_type == "prompt_attack"].detected', verdicts: FLAG },
      version: '$.dev_info.model_version',
    },
  },
};

/** A preset as a whole mapping. The suite signs this, so a later change to a preset alters no signed gate. */
export function presetMapping({ preset: name, review, block, labels, verdicts, body, version }: PresetChoice): Mapping {
  const { mapping, scores, scoresOf } = PRESETS[name];
  const chosen = { ...mapping };
  if (labels) {
    demand(scoresOf, `the preset ${name} takes no labels`);
    chosen.score = { ...mapping.score, at: scoresOf(labels) };
    chosen.expect = undefined;
  }
  if ((review ?? block) !== undefined) {
    const at = chosen.score?.at ?? scores;
    demand(at, `the preset ${name} has no scores, so it takes no review or block threshold`);
    chosen.score = { at, review, block };
    chosen.label = undefined;
  }
  if (verdicts) {
    const { label } = chosen;
    const unknown = Object.keys(verdicts).find((key) => !Object.hasOwn(label?.verdicts ?? {}, key));
    demand(label && !unknown, `the preset ${name} reads no label ${unknown}`);
    chosen.label = { ...label, verdicts: { ...label.verdicts, ...verdicts } };
  }
  const withBody = (request: MappingInput['request']): MappingInput['request'] => ({ ...(request as object), ...body });
  chosen.request = withBody(mapping.request);
  chosen.batch = mapping.batch && { ...mapping.batch, request: withBody(mapping.batch.request) };
  if (version !== undefined) chosen.version = version;
  return validate(Mapping, chosen, `the preset ${name}`);
}

/** The preset that a classifier's config names, if it names one. */
export function choiceOf(config: ClassifierConfig | undefined): PresetChoice | undefined {
  if (typeof config === 'string') return { preset: config };
  return config && 'preset' in config ? config : undefined;
}

export function mappingOf(config: ClassifierConfig | undefined): Mapping | undefined {
  const choice = choiceOf(config);
  return choice ? presetMapping(choice) : (config as Mapping | undefined);
}
