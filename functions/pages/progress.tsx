import type { GateProgress, ReleaseStatus } from '../../schemas/release.ts';
import type { Html } from '../../src/report/view.ts';
import { count, duration } from '../../src/report/words.ts';
import { capitalised } from '../../src/text/words.ts';

/** Changes whenever a gate or a release moves on. Absent when nothing is under way. */
export function stageOf(releases: ReleaseStatus[]): string | undefined {
  const open = releases.filter(({ stage }) => stage !== 'decided');
  const stages = open.map(({ release, stage, gates }) => [release, stage, gates.map(({ outcome }) => outcome?.status)]);
  return open.length > 0 ? JSON.stringify(stages) : undefined;
}

export function isUnderWay({ outcome, refusal }: GateProgress, { stage }: ReleaseStatus): boolean {
  return stage === 'running' && !outcome && !refusal;
}

interface ProgressProps {
  gate: GateProgress;
  status: ReleaseStatus;
  named?: boolean;
}

export function RunProgress({ gate, status, named }: ProgressProps): Html {
  const { activity = gate.waiting ?? 'starting', answered = 0, total = 0, ms_left } = gate.progress ?? {};
  const words = [
    named ? `${gate.name}: ${activity}` : capitalised(activity),
    total > 0 && `${count(answered)} of ${count(total)} answered`,
    ms_left && `about ${duration(ms_left)} left`,
  ];
  return (
    <div class="progress" id={`${status.project}/${status.release}/${gate.name}`}>
      <progress aria-label={`Progress of ${gate.name}`} value={answered} max={total || 1} />
      <small>{words.filter(Boolean).join(' · ')}</small>
    </div>
  );
}
