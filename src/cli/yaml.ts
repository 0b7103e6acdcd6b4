import type { Document } from 'yaml';
import { parseYaml, parseYamlDocuments } from '../files/yaml.ts';
import { demand } from '../problem.ts';
import { readText } from './files.ts';

const SETTINGS = { maxMebibytes: 1 };

/** A file of settings. */
export async function readYaml(path: string): Promise<unknown> {
  return only(parseYaml(await readText(path), path, SETTINGS), path) ?? null;
}

/** The same with its comments, for editing in place. */
export async function readYamlDocument(path: string): Promise<Document> {
  const document = only(parseYamlDocuments(await readText(path), path, SETTINGS), path);
  demand(document, `${path} is empty`);
  return document;
}

function only<Item>([first, ...others]: Item[], path: string): Item | undefined {
  demand(others.length === 0, `${path} holds more than one document`);
  return first;
}
