import { stat } from 'node:fs/promises';
import { type Document, isMap, isScalar, isSeq, visit } from 'yaml';
import { parseJson } from '../../files/json.ts';
import { isJsonLines, splitJsonLines } from '../../files/json-lines.ts';
import { parseYaml } from '../../files/yaml.ts';
import { MAX_PROMPT_SET_BYTES } from '../../gates/golden/prompts.ts';
import { demand } from '../../problem.ts';
import { readText, unreadable } from '../files.ts';

/** A value of a file, and how to point the user at it. */
export interface Located {
  value: unknown;
  where: string;
}

export async function readPromptText(path: string): Promise<string> {
  const { size } = await stat(path).catch(unreadable(path));
  demand(size <= MAX_PROMPT_SET_BYTES, `${path} is over 64 MiB`, 'too_large');
  return readText(path);
}

export function isStructured(path: string): boolean {
  return /\.(json|jsonl|ndjson|yaml|yml)$/i.test(path);
}

/** The one value of a JSON file, the lines of a JSON Lines file, or the documents of a YAML file. */
export async function readDocuments(path: string): Promise<Located[]> {
  demand(isStructured(path), `${path} is not a .yaml, .json or .jsonl file`);
  const text = await readPromptText(path);
  demand(text.trim(), `${path} is empty`);
  if (/\.ya?ml$/i.test(path)) return parsePromptYaml(text, path).map((value) => ({ value, where: path }));
  if (!isJsonLines(text, path)) return [{ value: parseJson(text, path), where: path }];
  return splitJsonLines(text).map(({ line, json }) => {
    const where = `${path} line ${line}`;
    return { value: parseJson(json, where), where };
  });
}

/** As JSON would give them: with no dates, and no object shared between aliases. */
export function parsePromptYaml(text: string, what: string): unknown[] {
  return JSON.parse(JSON.stringify(parseYaml(text, what, { maxMebibytes: 16, adjust: keepSpelling })));
}

/** YAML reads 1.10 as 1.1, 007 as 7 and True as true. Where text is meant, the text stays as it was typed. */
function keepSpelling(document: Document): void {
  const asTyped = (node: unknown): void => {
    if (!isScalar(node) || !['number', 'boolean'].includes(typeof node.value)) return;
    if (node.source !== String(node.value)) node.value = node.source;
  };
  visit(document, {
    Pair(_, { key, value }, path) {
      const name = isScalar(key) ? String(key.value) : '';
      if (['id', 'segment', 'description', 'prompt', 'content', 'value'].includes(name)) asTyped(value);
      if (name === 'vars' && isMap(value)) {
        for (const pair of value.items)
          if (isScalar(pair.value) && typeof pair.value.value === 'number') asTyped(pair.value);
      }
      if (name !== 'value') return undefined;
      const parent = path.at(-1);
      const holdsTexts = isMap(parent) && !String(parent.get('type')).endsWith('equals');
      if (holdsTexts && isSeq(value)) value.items.forEach(asTyped);
      return visit.SKIP;
    },
  });
}
