import { Presets, SingleBar } from 'cli-progress';
import type { GateProgress, ReleaseStatus } from '../../../schemas/release.ts';
import type { Client } from '../../client/client.ts';
import { sumBy } from '../../lists.ts';
import { visible } from '../../text/visible.ts';
import { warn } from '../terminal.ts';

const REDRAW_MS = 250;
const POLL_MS = 5000;

interface FollowOptions {
  /** By default, until the verifier has decided. */
  until?(status: ReleaseStatus): boolean;
  /** After this many milliseconds the status is returned as it is. */
  timeoutMs?: number;
  quiet?: boolean;
}

/** Waits for a release: with a progress bar on a terminal, and elsewhere with a line whenever it is held up. */
export async function follow(client: Client, id: string, options: FollowOptions = {}): Promise<ReleaseStatus> {
  const { until = ({ stage }) => stage === 'decided', timeoutMs = Number.POSITIVE_INFINITY, quiet } = options;
  const end = Date.now() + timeoutMs;
  const format = '{bar} {value}/{total} · {eta_formatted} left · {activity}';
  const bar =
    process.stderr.isTTY && !quiet && new SingleBar({ format, clearOnComplete: true }, Presets.shades_classic);
  const printed = new Set<string>();
  let seen: ReleaseStatus['stage'] | undefined;
  if (bar) bar.start(0, 0, { activity: 'starting' });
  try {
    for (let wait = 0; ; wait = Math.max(0, Math.min(bar ? REDRAW_MS : POLL_MS, end - Date.now()))) {
      const status = await client.call('getRelease', { id, query: { wait, seen } });
      seen = status.stage;
      if (until(status) || Date.now() >= end) return status;
      const activity = status.stage === 'running' ? status.gates.flatMap(activityOf).join('; ') : 'verifying';
      const isHeldUp = status.gates.some(({ waiting, progress }) => waiting || progress?.awaits_version);
      if (bar) draw(bar, status, activity);
      else if (!quiet && status.stage === 'running' && isHeldUp && !printed.has(activity)) warn(activity);
      printed.add(activity);
    }
  } finally {
    if (bar) bar.stop();
  }
}

function activityOf({ name, waiting, progress }: GateProgress): string[] {
  const activity = waiting ? `waiting: ${waiting}` : progress?.activity;
  return activity ? [`${name}: ${activity}`] : [];
}

function draw(bar: SingleBar, { gates }: ReleaseStatus, activity: string): void {
  const sum = (field: 'answered' | 'total'): number => sumBy(gates, ({ progress }) => progress?.[field] ?? 0);
  if (sum('total') > 0) bar.setTotal(sum('total'));
  bar.update(sum('total') > 0 ? sum('answered') : bar.getTotal(), { activity: visible(activity) });
}
