import { once } from 'node:events';
import { statSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import { type Memory, newMemory } from '../../workflow/workspace.ts';

/** A smaller table takes less time to read than a thread takes to start. */
const WORTH_A_THREAD_BYTES = 2 ** 20;

/**
 * Reads a Parquet table on a second thread, while this one loads the audit and reads the population.
 * It never fails: a table that it cannot read is left to the audit, which then names the fault in its turn.
 */
export async function readAhead(path: string | undefined): Promise<Memory> {
  try {
    if (path === undefined || statSync(path).size < WORTH_A_THREAD_BYTES) return newMemory();
    const [memory] = await once(
      new Worker(new URL('table-thread.js', import.meta.url), { workerData: path }),
      'message',
    );
    return memory;
  } catch {
    return newMemory();
  }
}
