import { StreamSettings } from '../../../schemas/gates/multilingual.ts';
import { checkFormat } from '../../gates/multilingual/classifier.ts';
import { demand } from '../../problem.ts';
import { startCheck } from '../check/finish.ts';
import { checkThroughWorker } from '../check/through-worker.ts';
import type { CallFlags } from '../flags.ts';
import { readTls } from '../local/tls.ts';
import { Uploads } from '../uploads.ts';
import { checkFiles, type FileFlags } from './check-files.ts';
import type { ClassifierFlags } from './flags.ts';
import { type ClassifierSetup, sendsVersion, setupOf } from './setup.ts';

interface MultilingualCheckFlags extends CallFlags, ClassifierFlags, Omit<FileFlags, 'batch'> {
  cases?: string;
  requestsPerSecond?: number;
  maxCalls?: number;
  batch?: number;
  stream?: boolean;
  failFast?: boolean;
}

export async function checkMultilingual(given: string[], flags: MultilingualCheckFlags): Promise<void> {
  await startCheck(flags);
  const paths = flags.cases === undefined ? given : [flags.cases, ...given];
  demand(paths.length > 0, 'name the prompts to check, as in: lockgate check multilingual prompts.csv');
  const setup = await setupOf(flags);
  const { endpoints, secrets, options: config } = setup;
  const options = {
    ...config,
    batch: flags.batch ?? config.batch,
    stream: config.stream ?? (flags.stream ? StreamSettings.parse({}) : undefined),
    fail_fast: flags.failFast ?? config.fail_fast,
  };
  checkFormat({ ...options, endpoints });
  const version = versionOf(setup, flags);

  const uploads = new Uploads();
  const files = await checkFiles(paths, { ...flags, batch: options.batch }, uploads);
  const limits = { requests_per_second: flags.requestsPerSecond, max_calls: flags.maxCalls };
  const gate = { name: 'multilingual', kind: 'multilingual', files, endpoints, limits, ...options } as const;
  await checkThroughWorker({ gate, uploads, version, secrets, tls: await readTls(flags) }, flags);
}

function versionOf({ options }: ClassifierSetup, { classifierVersion }: MultilingualCheckFlags): string {
  const { classifier, stream } = options;
  const read = classifier?.version !== null || Boolean(stream?.events?.version);
  demand(
    classifierVersion !== undefined || !(read || sendsVersion(options)),
    'give --classifier-version, the model that every reply must name; lockgate probe shows what the endpoint says',
  );
  return classifierVersion ?? 'unversioned';
}
