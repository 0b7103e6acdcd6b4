/** Apart from the schemas, so that the command can list them without loading those. */
export const PRESET_NAMES = [
  'qwen3guard',
  'llama-guard',
  'llama-guard-workers-ai',
  'openai-moderation',
  'tei',
  'hf-text-classification',
  'azure-prompt-shields',
  'lakera',
] as const;

export const CHAT_FORMAT_NAMES = ['openai', 'responses', 'anthropic', 'gemini'] as const;
