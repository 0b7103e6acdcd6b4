import { Candidate } from '../../../schemas/candidate.ts';
import { milliseconds, ReleaseId } from '../../../schemas/common.ts';
import type { ReleaseStatus } from '../../../schemas/release.ts';
import type { Client } from '../../client/client.ts';
import { validate } from '../../problem.ts';
import { exitWith } from '../exit.ts';
import type { ProjectFlags } from '../flags.ts';
import { connect } from '../project/home.ts';
import { answer } from '../terminal.ts';
import type { WaitFlags } from './commands.ts';
import { describeAnswer } from './describe.ts';
import { follow } from './follow.ts';
import { writeOutputs } from './outputs.ts';

interface ReleaseFlags extends WaitFlags {
  digest: string;
  version: string;
  sandboxImage?: string;
}

export async function releaseCommand(id: string, flags: ReleaseFlags): Promise<void> {
  const { digest, version, sandboxImage: sandbox_image } = flags;
  const body = validate(Candidate, { digest, version, sandbox_image }, 'the candidate');
  const client = await connect(flags);
  await showOutcome(
    client,
    await client.call('submit', { id: validate(ReleaseId, id, 'the release ID'), body }),
    flags,
  );
}

export async function retryCommand(id: string, flags: WaitFlags): Promise<void> {
  const client = await connect(flags);
  await showOutcome(client, await client.call('retry', { id }), flags);
}

export async function cancelCommand(id: string, flags: ProjectFlags): Promise<void> {
  const status = await (await connect(flags)).call('cancel', { id });
  answer(flags, status, `${id} is stopping. Its answers so far stand, and a retry of a release asks for the rest.`);
}

export async function promotedCommand(id: string, flags: ProjectFlags & { digest: string }): Promise<void> {
  const status = await (await connect(flags)).call('promote', { id, body: { digest: flags.digest } });
  const lasts = `It stays approved while it is in production and for the rollback window after, until ${status.rollback_until} at most.`;
  answer(flags, status, `${id} is recorded as promoted. ${lasts}`);
}

/** Ends a command that began an evaluation: at once, or with --wait by its decision. */
export async function showOutcome(client: Client, begun: ReleaseStatus, flags: WaitFlags): Promise<void> {
  const status = flags.wait ? await follow(client, begun.release, { timeoutMs: milliseconds(flags.timeout) }) : begun;
  answer(flags, status, describeAnswer(status));
  await writeOutputs(client, status, flags);
  if (flags.wait || status.stage === 'decided') exitWith(status.state);
}
