import type { Production } from '../../../schemas/production.ts';
import { spaced } from '../../text/words.ts';
import { exitWith } from '../exit.ts';
import type { ProjectFlags } from '../flags.ts';
import { connect } from '../project/home.ts';
import { answer, formatTable } from '../terminal.ts';

export async function productionCommand(flags: ProjectFlags): Promise<void> {
  const production = await (await connect(flags)).call('getProduction', {});
  answer(flags, production, describe(production));
  const results = production.gates.map(({ sighting }) => sighting?.result);
  if (results.includes('other_version')) exitWith('fail');
  else if (results.length === 0 || results.some((result) => result !== 'confirmed')) exitWith('insufficient_data');
}

function describe({ release, candidate, gates }: Production): string {
  if (!release) return 'Nothing has been promoted yet.';
  const promoted = `The promoted release is ${release}, version ${candidate?.version}.`;
  if (gates.length === 0) return `${promoted}\nNo gate has a production endpoint whose replies name a version.`;
  const rows = gates.map(({ name, sighting }) => {
    return sighting ? [name, sighting.issued_at, spaced(sighting.result), sighting.detail] : [name, 'not yet'];
  });
  return `${promoted}\n\n${formatTable({ columns: ['gate', 'seen', 'result', ''], rows })}`;
}
