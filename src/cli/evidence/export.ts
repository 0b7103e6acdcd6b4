import type { ProjectFlags } from '../flags.ts';
import { Home } from '../project/home.ts';
import { answer, warn } from '../terminal.ts';
import { writeBundle } from './bundle.ts';

export async function exportCommand(
  id: string,
  flags: ProjectFlags & { out: string; withText?: boolean },
): Promise<void> {
  const home = await Home.open(flags);
  const client = await home.client();
  const { decision } = await writeBundle(client, id, await home.roots(), flags.out, flags.withText);
  const { state } = decision.body;
  const text = `${flags.out} holds the evidence for ${id}, which was decided as ${state}. It includes the corpus.`;
  const { state: now, reasons } = await client.call('getRelease', { id });
  if (now !== state) warn(`${id} is ${now} now, which no bundle can show: ${reasons[0]}`);
  answer(flags, { release: id, state, decision: decision.object, bundle: flags.out }, text);
}
