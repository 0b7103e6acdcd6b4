import type { Prunable } from '../../../schemas/upkeep.ts';
import { sumBy } from '../../lists.ts';
import { firstFew } from '../../text/words.ts';
import type { ProjectFlags } from '../flags.ts';
import { connect } from '../project/home.ts';
import { answer, formatTable } from '../terminal.ts';

export async function pruneCommand(flags: ProjectFlags & { remove?: boolean }): Promise<void> {
  const client = await connect(flags);
  const remove = flags.remove ?? false;
  const candidates: Prunable[] = [];
  for (let after: string | undefined = ''; after !== undefined; ) {
    const page: { candidates: Prunable[]; cursor?: string } = await client.call('prune', { body: { remove, after } });
    candidates.push(...page.candidates);
    after = page.cursor;
  }
  answer(flags, { removed: remove, candidates }, describe(candidates, remove));
}

function describe(candidates: Prunable[], removed: boolean): string {
  if (candidates.length === 0) return "Nothing is past the suite's retention.";
  const table = formatTable({
    columns: ['releases', 'digest', 'objects', 'size'],
    rows: candidates.map(({ releases, digest, objects, bytes }) => {
      return [firstFew(releases) || '(pushed, never submitted)', digest.slice(0, 19), String(objects), sizeOf(bytes)];
    }),
  });
  const total = sizeOf(sumBy(candidates, ({ bytes }) => bytes));
  return `${table}\n\n${removed ? `Removed ${total}.` : `lockgate prune --remove would free ${total}.`}`;
}

function sizeOf(bytes: number): string {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}
