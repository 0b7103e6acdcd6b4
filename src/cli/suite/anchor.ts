import { isMap, isSeq } from 'yaml';
import type { Digest } from '../../../schemas/common.ts';
import { gateFor } from '../../gates/index.ts';
import { demand } from '../../problem.ts';
import { writeOutput } from '../files.ts';
import type { ProjectFlags } from '../flags.ts';
import { Home } from '../project/home.ts';
import { answer } from '../terminal.ts';
import { readYamlDocument } from '../yaml.ts';

export async function anchorCommand(id: string, flags: ProjectFlags & { gate?: string }): Promise<void> {
  const home = await Home.open(flags);
  const client = await home.client();
  const [decision, status] = [await client.call('getDecision', { id }), await client.call('getRelease', { id })];
  // An approval that has merely run out still shows how good the release was.
  const state = status.state === 'expired' || status.state === 'approved' ? decision.state : status.state;
  demand(state === 'approved', `only an approved release can be an anchor, and ${id} is ${state}`);
  // Where the anchor is a baseline, `baseline approve` names it.
  const gates = decision.gates.filter(
    ({ name, kind }) => gateFor(kind).comparedWith === 'release' && name === (flags.gate ?? name),
  );
  demand(gates.length > 0, `${id} has no ${flags.gate ?? 'multilingual or episodes'} gate to anchor`);
  for (const { name, record } of gates) await setAnchor(home, name, record as Digest);
  const anchors = Object.fromEntries(gates.map(({ name, record }) => [name, record]));
  answer(
    flags,
    { anchors },
    `${home.config} now anchors ${Object.keys(anchors).join(', ')} at ${id}. Next: lockgate publish`,
  );
}

/** Edits lockgate.yaml in place, keeping its comments. */
export async function setAnchor({ config }: Home, gate: string, record: Digest): Promise<void> {
  const document = await readYamlDocument(config);
  const gates = document.get('gates');
  const entry = isSeq(gates) && gates.items.find((item) => isMap(item) && item.get('name') === gate);
  demand(isMap(entry), `${config} has no gate ${gate}`);
  entry.set('anchor', record);
  await writeOutput(config, document.toString({ lineWidth: 0 }));
}
