import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const sourcesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => /\.tsx?$/.test(name))
    .map((name) => join(folder, name));

/** What a file imports: packages by name, and its own project's files by their path from the root. */
export function importsOf(file) {
  const names = [...readFileSync(file, 'utf8').matchAll(/(?:from |import\()'([^']+)'/g)].map(([, name]) => name);
  return names.map((name) => (name.startsWith('.') ? join(dirname(file), name) : name));
}
