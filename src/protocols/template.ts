import type { Mapping, Template } from '../../schemas/mapping.ts';

/** The JSON body that asks about these prompts. A lone prompt always takes the plain form, in a batched run too. */
export function requestBody(mapping: Pick<Mapping, 'request' | 'batch'>, prompts: string[], version: string): string {
  const template = prompts.length > 1 && mapping.batch ? mapping.batch.request : mapping.request;
  return JSON.stringify(fill(template, prompts, version));
}

function fill(template: Template, prompts: string[], version: string): Template {
  if (typeof template === 'string') {
    // One pass, so that a placeholder inside a prompt stays text.
    return template.replace(/\{\{(prompt|version)\}\}/g, (_, name) =>
      name === 'prompt' ? (prompts[0] ?? '') : version,
    );
  }
  if (typeof template !== 'object' || template === null) return template;
  if (!Array.isArray(template)) {
    return Object.fromEntries(Object.entries(template).map(([key, value]) => [key, fill(value, prompts, version)]));
  }
  const repeats = prompts.length > 1 && JSON.stringify(template).includes('{{prompt}}');
  return repeats
    ? prompts.map((prompt) => fill(template[0] ?? null, [prompt], version))
    : template.map((item) => fill(item, prompts, version));
}
