import type { Check } from '../../../schemas/upkeep.ts';
import type { Client } from '../../client/client.ts';
import { isRefusal, messageOf } from '../../problem.ts';
import { exitWith } from '../exit.ts';
import type { ProjectFlags } from '../flags.ts';
import { connect } from '../project/home.ts';
import { answer, formatTable } from '../terminal.ts';

const UNAUTHENTICATED_HINT =
  "either lockgate publish has not run against this deployment, or the token is wrong, or the Worker's ROOT_PUBLIC_KEY is not this project's";

export async function doctorCommand(flags: ProjectFlags): Promise<void> {
  const checks = await runChecks((await connect(flags)).with({ tries: 2 }));
  const ok = checks.every((check) => check.ok);
  const rows = checks.map((check) => [check.name, check.ok ? 'ok' : 'FAULT', check.detail]);
  answer(flags, { ok, checks }, formatTable({ columns: ['check', 'result', ''], rows }));
  exitWith(ok ? 'pass' : 'fail');
}

/** The first two checks are made from outside, since a Worker that fails them can say nothing more. */
async function runChecks(client: Client): Promise<Check[]> {
  const worker = { name: 'API Worker', ok: true, detail: 'it has its bindings and keys' };
  try {
    await client.call('health', {});
  } catch (error) {
    return [{ ...worker, ok: false, detail: messageOf(error) }];
  }
  try {
    return [worker, ...(await client.call('checkUp', {})).checks];
  } catch (error) {
    const hint = isRefusal(error, 'unauthenticated') ? `: ${UNAUTHENTICATED_HINT}` : '';
    return [worker, { name: 'project', ok: false, detail: messageOf(error) + hint }];
  }
}
