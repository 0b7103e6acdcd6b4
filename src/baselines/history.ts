import type { BaselineHistory, ListedBaseline } from '../../schemas/baseline.ts';
import type { GoldenSettings } from '../../schemas/gates/golden.ts';
import { Change, GoldenSummary } from '../../schemas/gates/golden-report.ts';
import type { Objects } from '../evidence/objects.ts';
import { setupOf } from '../gates/golden/references.ts';
import { loadReport } from '../gates/reports.ts';
import { OTHER_SETUP } from '../report/golden/sentences.ts';
import { expiryOf, later } from '../time.ts';
import type { LoggedBaseline } from './chain.ts';

type Figures = Pick<ListedBaseline, 'pass_rate' | 'against_anchor' | 'drift'>;

/** What the project object knows of a gate's baselines without reading a report. */
export type Outline = Omit<BaselineHistory, 'baselines'> & { baselines: Omit<ListedBaseline, keyof Figures>[] };

export function listed(entry: LoggedBaseline, settings: GoldenSettings): Outline['baselines'][number] {
  const { seq: _seq, previous: _previous, type: _type, at, ...baseline } = entry;
  const expires_at = later(baseline.sampled_at, settings.baselines.max_age);
  return { ...baseline, in_force_at: at, expires_at, is_anchor: baseline.record === settings.anchor };
}

/** A forecast for people. The gate decides for itself, from the signed reports. */
export function obstaclesOf(settings: GoldenSettings, chain: readonly LoggedBaseline[], now: number): string[] {
  const setup = setupOf(settings);
  const current = chain.at(-1);
  const anchor = chain.find(({ record }) => record === settings.anchor);
  const ofBaseline = current
    ? current.setup === setup
      ? lapseOf(current, settings, now)
      : `the baseline ${OTHER_SETUP}`
    : 'there is no baseline';
  const ofAnchor = settings.anchor
    ? anchor && anchor.setup !== setup && `the anchor ${OTHER_SETUP}`
    : 'there is no anchor';
  return [
    ...(ofBaseline ? [`${ofBaseline}; run lockgate baseline capture`] : []),
    ...(ofAnchor ? [`${ofAnchor}; run lockgate baseline approve`] : []),
  ];
}

export function lapseOf(baseline: LoggedBaseline, settings: GoldenSettings, now: number): string | undefined {
  return expiryOf(`baseline ${baseline.sequence}`, listed(baseline, settings).expires_at, now);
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
