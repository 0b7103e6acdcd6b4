import { jsonBytes } from '../files/json.ts';
import { toText } from '../text/utf8.ts';
import type { Workspace } from './workspace.ts';

/** JSON values that one step sets aside for later ones, so that no step's result has to hold them all. */
export interface ScratchMap<Value> {
  set(key: string, value: Value): void;
  find(key: string): Value | undefined;
  /** For a value that an earlier step must have set. */
  get(key: string): Value;
}

export function scratchMap<Value>({ scratch }: Workspace, name: string): ScratchMap<Value> {
  function find(key: string): Value | undefined {
    const bytes = scratch.get(`${name}/${key}`);
    return bytes && JSON.parse(toText(bytes, name));
  }
  return {
    set: (key, value) => void scratch.set(`${name}/${key}`, jsonBytes(value)),
    find,
    get(key) {
      const value = find(key);
      if (value === undefined) throw new Error(`the workspace has lost ${name}/${key}`);
      return value;
    },
  };
}
