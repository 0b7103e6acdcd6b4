import type { BaselineHistory, ListedBaseline } from '../../schemas/baseline.ts';
import type { GoldenSettings } from '../../schemas/gates/golden.ts';
import { Change, GoldenSummary } from '../../schemas/gates/golden-report.ts';
import type { Objects } from '../evidence/objects.ts';
import { loadReport } from '../gates/reports.ts';
import { later } from '../time.ts';
import type { LoggedBaseline } from './chain.ts';

type BaselineFigures = Pick<ListedBaseline, 'pass_rate' | 'against_anchor' | 'drift'>;

/** What the project object knows of a gate's baselines without reading a report. */
export type Outline = Omit<BaselineHistory, 'baselines'> & { baselines: Omit<ListedBaseline, keyof BaselineFigures>[] };

export function listed(entry: LoggedBaseline, settings: GoldenSettings): Outline['baselines'][number] {
  const { seq: _seq, previous: _previous, type: _type, at, ...baseline } = entry;
  const expires_at = later(baseline.sampled_at, settings.baselines.max_age);
  return { ...baseline, in_force_at: at, expires_at, is_anchor: baseline.record === settings.anchor };
}

export async function withFigures(outline: Outline, objects: Objects): Promise<BaselineHistory> {
  const baselines: ListedBaseline[] = [];
  for (const baseline of outline.baselines) {
    const { summary } = await loadReport(objects, baseline.report, GoldenSummary);
    const comparison = summary.comparisons.find(({ roles }) => roles.includes('anchor'));
    baselines.push({
      ...baseline,
      pass_rate: summary.pass_rate,
      against_anchor: comparison ? Change.parse(comparison) : null,
      drift: summary.drift?.distance ?? null,
    });
  }
  return { ...outline, baselines };
}
