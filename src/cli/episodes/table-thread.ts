// The thread that `readAhead` starts. It posts the results of its steps, and transfers their buffers without a copy.
import { parentPort, workerData as path } from 'node:worker_threads';
import { readTable } from '../../gates/episodes/parquet/read.ts';
import { memoryWorkspace, newMemory } from '../../workflow/workspace.ts';
import { digestFile, fileObjects } from '../files.ts';

const memory = newMemory();
await readTable(await digestFile(path), { ...memoryWorkspace(memory), objects: fileObjects(() => path) });
parentPort?.postMessage(
  memory,
  [...memory.scratch.values()].map(({ buffer }) => buffer as ArrayBuffer),
);
