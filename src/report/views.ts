import type { Finding, FindingRemedy } from '../../schemas/report.ts';
import type { GateKind } from '../../schemas/suite.ts';
import { demand } from '../problem.ts';
import { episodesView } from './episodes/view.tsx';
import { goldenView } from './golden/view.tsx';
import { multilingualView } from './multilingual/view.tsx';
import type { GateView } from './view.ts';

const VIEWS: Record<GateKind, GateView<unknown>> = {
  multilingual: multilingualView,
  episodes: episodesView,
  golden: goldenView,
};

const ADVICE: Record<Exclude<FindingRemedy, 'new_candidate' | 'more_cases'>, string> = {
  retry: 'Mend what kept the endpoint from answering, and ask again for what has no answer.',
  push: 'Supply the episodes or files that are missing, and run it again.',
  capture_baseline: 'Capture a baseline of what production runs now.',
  approve_baseline: 'Approve a baseline of these prompts as the anchor.',
  fresh_start: 'Set these episodes aside, and supply each scenario and seed once.',
  publish: "Correct the gate's files or settings, and run it again.",
};

export function viewFor(kind: string): GateView<unknown> {
  demand(Object.hasOwn(VIEWS, kind), `this version of Lockgate has no ${kind} gate`, 'unavailable');
  return VIEWS[kind as GateKind];
}

export function adviceOn(kind: string, { remedy }: Finding): string {
  return { ...ADVICE, ...viewFor(kind).advice }[remedy];
}
