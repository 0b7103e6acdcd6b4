import type { EpisodeChecks } from '../../../../schemas/gates/episodes.ts';
import type { AuditFigures, EpisodesNote, Gap } from '../summary.ts';
import { arrayOf, namesOf, textsOf } from '../table/table.ts';
import { Names, textAt } from '../table/texts.ts';
import { type Breach, type Frame, sumOver, worstOf } from './frame.ts';

const MOST_LISTED = 100;
const MOST_NAMED = 10;

interface ConductResult {
  figures: Pick<AuditFigures, 'terminations' | 'side_effects'>;
  breaches: Breach[];
  gaps: Gap[];
  notes: EpisodesNote[];
}

/** Counts how episodes ended and what side effects they had, and holds each scenario to the suite's limits on those. */
export function checkConduct(frame: Frame, checks: EpisodeChecks): ConductResult {
  const endings = countEndings(frame, Object.keys(checks.terminations));
  const effects = frame.table.columns.side_effects && countEffects(frame, Object.keys(checks.side_effects));
  const gaps: Gap[] = [];
  if (!effects && Object.keys(checks.side_effects).length > 0) {
    gaps.push({ check: 'side_effect_rate', figures: {} });
  }
  const breaches = [
    ...overLimit('termination_rate', frame, endings, checks.terminations),
    ...overLimit('side_effect_rate', frame, effects, checks.side_effects),
  ];
  // A misspelt name would pass for ever, so a limited name that no episode has gets a note.
  const unseen = [endings, effects].flatMap((found) =>
    [...(found?.rows ?? [])].flatMap(([name, rows]) => (rows.some(Boolean) ? [] : name)),
  );
  const named = { names: unseen.slice(0, MOST_NAMED), count: unseen.length };
  const notes: EpisodesNote[] = unseen.length > 0 ? [{ code: 'unseen_names', figures: named }] : [];
  const figures = { terminations: commonest(endings), side_effects: effects ? commonest(effects) : null };
  return { figures, breaches, gaps, notes };
}

interface Occurrences {
  names: string[];
  counts: number[];
  /** For each limited name, a bit a row. */
  rows: Map<string, Uint8Array>;
}

function newOccurrences({ table }: Frame, names: string[], limited: string[]): Occurrences {
  return { names, counts: [], rows: new Map(limited.map((name) => [name, new Uint8Array(Math.ceil(table.rows / 8))])) };
}

function addOccurrence({ names, counts, rows }: Occurrences, code: number, row: number): void {
  counts[code] = (counts[code] ?? 0) + 1;
  const bits = rows.size > 0 && rows.get(names[code] as string);
  if (bits) (bits[row >> 3] as number) |= 1 << (row & 7);
}

function countEndings(frame: Frame, limited: string[]): Occurrences {
  const found = newOccurrences(frame, namesOf(frame.table, 'termination_reason'), limited);
  const codes = arrayOf(frame.scratch, frame.table, 'termination_reason');
  for (let row = 0; row < codes.length; row++) addOccurrence(found, codes[row] as number, row);
  return found;
}

function countEffects(frame: Frame, limited: string[]): Occurrences {
  const names = new Names('side_effects in the events');
  const found = newOccurrences(frame, names.list, limited);
  for (const [texts, first] of textsOf(frame.scratch, frame.table, 'side_effects')) {
    for (let at = 0; at < texts.starts.length; at++) {
      if (texts.starts[at] === texts.ends[at]) continue;
      for (const [name] of JSON.parse(textAt(texts, at)) as [string][])
        addOccurrence(found, names.code(name), first + at);
    }
  }
  return found;
}

function overLimit(
  check: 'termination_rate' | 'side_effect_rate',
  frame: Frame,
  found: Occurrences | undefined,
  limits: Record<string, number>,
): Breach[] {
  return [...(found?.rows ?? [])].flatMap(([name, bits]) => {
    const has = new Uint8Array(frame.table.rows).map((_, row) => ((bits[row >> 3] as number) >> (row & 7)) & 1);
    const limit = limits[name] as number;
    return frame.scenarios.flatMap(({ id, rows }) => {
      const count = sumOver(rows, has);
      const observed = count / rows.length;
      if (observed <= limit) return [];
      return {
        check,
        scenario_id: id,
        figures: { observed, limit, name, count, episodes: rows.length },
        worst: worstOf(rows, (row) => has[row], frame.reward),
        at: check === 'side_effect_rate' ? { side_effect: name } : undefined,
      };
    });
  });
}

function commonest({ names, counts }: Occurrences): [string, number][] {
  return names
    .map((name, code): [string, number] => [name, counts[code] ?? 0])
    .sort(([, a], [, b]) => b - a)
    .slice(0, MOST_LISTED);
}
