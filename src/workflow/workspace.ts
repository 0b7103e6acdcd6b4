/**
 * Where long work keeps its progress. In a Durable Object a computation is started again from the top at every alarm;
 * finished steps return their stored results, and a step that does not fit the alarm's budget throws to end the slice.
 * So code between steps must be cheap and deterministic, must await steps one at a time, and must rethrow whatever it
 * catches unless that is a `Problem`.
 */
export interface Workspace {
  /** Runs `work` once under this name: about a second of CPU, and a JSON result of a few megabytes. Steps may nest. */
  step<Result>(name: string, work: () => Promise<Result>): Promise<Result>;
  /** Bytes that a step sets aside for later ones. Writing a name again replaces it, so a repeated step is harmless. */
  scratch: { set(name: string, bytes: Uint8Array): unknown; get(name: string): Uint8Array | undefined };
}

/** What a workspace holds: the results of its finished steps, and its scratch. */
export interface Memory {
  results: Map<string, unknown>;
  scratch: Map<string, Uint8Array>;
}

export function newMemory(): Memory {
  return { results: new Map(), scratch: new Map() };
}

/** For the command line, where work runs straight through. */
export function memoryWorkspace({ results, scratch }: Memory = newMemory()): Workspace {
  return {
    async step<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
      if (!results.has(name)) results.set(name, await work());
      return results.get(name) as Result;
    },
    scratch,
  };
}

/** The same workspace under a prefix, so that two computations can use the same names. */
export function within(workspace: Workspace, prefix: string): Workspace {
  return {
    step: (name, work) => workspace.step(`${prefix}/${name}`, work),
    scratch: {
      set: (name, bytes) => workspace.scratch.set(`${prefix}/${name}`, bytes),
      get: (name) => workspace.scratch.get(`${prefix}/${name}`),
    },
  };
}
