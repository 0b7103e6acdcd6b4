import { resolve } from 'node:path';
import { Environment, Interpreter, parse, tokenize } from '@huggingface/jinja';
import * as z from 'zod';
import { demand, messageOf, Problem, validate } from '../../problem.ts';
import { isStructured, readDocuments, readPromptText } from './documents.ts';

export type Vars = Record<string, unknown>;

/** Messages whose texts may hold `{{ vars }}`. */
export type PromptTemplate = unknown[];

const TemplateEntry = z.union([z.string(), z.object({ raw: z.string() }), z.object({ id: z.string() })]);
const FILE = 'file://';
const PLAIN_TEXT = /\.(txt|md|j2|jinja|njk|html|xml|csv)$/i;

export function isFileReference(value: unknown): value is string {
  return typeof value === 'string' && value.startsWith(FILE);
}

export function pathOf(reference: string, folder: string): string {
  return resolve(folder, reference.slice(FILE.length));
}

/** What a `file://` reference stands for. Any other value stands for itself. */
export async function dereference(value: unknown, folder: string): Promise<unknown> {
  if (!isFileReference(value)) return value;
  const path = pathOf(value, folder);
  if (isStructured(path)) return (await readDocuments(path))[0]?.value;
  demand(
    PLAIN_TEXT.test(path),
    `${value} is not supported: only text, JSON and YAML files are read, and no code is run`,
  );
  return (await readPromptText(path)).trim();
}

/** One entry of promptfoo's `prompts`. A text file may hold several templates, between lines of three dashes. */
export async function readTemplates(raw: unknown, folder: string, where: string): Promise<PromptTemplate[]> {
  const entry = validate(TemplateEntry, raw, where);
  const source = typeof entry === 'string' ? entry : 'raw' in entry ? entry.raw : entry.id;
  demand(
    !/^\S+\.(txt|md|j2|json|ya?ml|js|py)$/i.test(source) || isFileReference(source),
    `${where}: write ${FILE}${source}`,
  );
  const content = await dereference(source, folder);
  if (Array.isArray(content)) return [content];
  demand(typeof content === 'string', `${where} is neither text nor a list of messages`);
  const texts = isFileReference(source) && /\.txt$/i.test(source) ? content.split(/\r?\n---\r?\n/) : [content];
  return texts.map((text) => messagesIn(text) ?? [{ role: 'user', content: texts.length > 1 ? text.trim() : text }]);
}

/** Fills in every text inside a value. Doing so after parsing means that no variable can break out of its message. */
export function render(value: unknown, vars: Vars, where: string): unknown {
  if (typeof value === 'string') return renderText(value, vars, where);
  if (Array.isArray(value)) return value.map((item) => render(item, vars, where));
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, render(item, vars, where)]));
}

/** Jinja is interpreted here. Nunjucks, which promptfoo uses, would let a template run JavaScript. */
function renderText(template: string, vars: Vars, where: string): string {
  if (!/{[{%]/.test(template)) return template;
  checkVariables(template, vars, where);
  try {
    const environment = new Environment();
    for (const [name, value] of Object.entries({ true: true, false: false, ...vars })) {
      environment.variables.delete(name);
      environment.set(name, value);
    }
    // The tokenizer drops one final line break.
    return String(new Interpreter(environment).run(parse(tokenize(`${template}\n`))).value);
  } catch (error) {
    throw new Problem('invalid', `${where}: cannot fill in the template: ${messageOf(error)}`);
  }
}

/** A misspelt variable would otherwise become empty text, and the test would go on to ask something else. */
function checkVariables(template: string, vars: Vars, where: string): void {
  const blocks = template.match(/{%[^%]*%}/g)?.join(' ') ?? '';
  const namedInBlocks = new Set(['loop', 'true', 'false', ...(blocks.match(/\w+/g) ?? [])]);
  for (const [, name = '', rest = ''] of template.matchAll(/{{-?\s*([a-z_]\w*)([^{}]*)}}/gi)) {
    const isOptional = /\b(default|or|if)\b/.test(rest) || namedInBlocks.has(name);
    demand(isOptional || Object.hasOwn(vars, name), `${where}: the template needs the variable "${name}"`);
  }
}

function messagesIn(text: string): unknown[] | undefined {
  try {
    return z
      .array(z.looseObject({ role: z.string() }))
      .min(1)
      .parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
