import type { Digest } from '../../schemas/common.ts';
import type { ReleaseStatus } from '../../schemas/release.ts';
import type { Objects } from '../../src/evidence/objects.ts';
import { loadReport } from '../../src/gates/reports.ts';
import { groupBy } from '../../src/lists.ts';
import { Trend } from '../../src/report/charts/trend.tsx';
import { wordReport } from '../../src/report/findings.ts';
import type { Headroom, Html } from '../../src/report/view.ts';
import { viewFor } from '../../src/report/views.ts';
import { GRADES, type Grade, signedPoints } from '../../src/report/words.ts';
import { clip } from '../../src/text/words.ts';

const MOST_CACHED = 5000;

/** A report never changes, and a page that follows a run asks for the same ones every few seconds. */
const cache = new Map<Digest, Headroom | undefined>();

interface Worst extends Headroom {
  gate: string;
  release: string;
  grade: Grade;
}

/** For each gate, how close its worst segment came to its limit in each of these releases. */
export async function Trends({ releases, objects }: { releases: ReleaseStatus[]; objects: Objects }): Promise<Html> {
  const found: Worst[] = [];
  for (const { release, gates } of releases.toReversed()) {
    for (const { name, kind, outcome } of gates) {
      const worst = outcome?.report && (await worstOf(outcome.report, kind, objects));
      if (worst) found.push({ ...worst, gate: name, release, grade: outcome.status });
    }
  }
  return <div class="cards">{[...groupBy(found, ({ gate }) => gate)].map(cardOf)}</div>;
}

async function worstOf(report: Digest, kind: string, objects: Objects): Promise<Headroom | undefined> {
  if (cache.has(report)) return cache.get(report);
  const [worst] = viewFor(kind)
    .rooms(wordReport(kind, await loadReport(objects, report)))
    .sort((a, b) => a.room - b.room);
  if (cache.size === MOST_CACHED) cache.clear();
  cache.set(report, worst);
  return worst;
}

function cardOf([gate, history]: [string, Worst[]]): Html {
  const points = history.map((worst) => {
    const title = `${worst.release}, ${GRADES[worst.grade].label.toLowerCase()}: ${describe(worst)}`;
    return { name: worst.release, value: worst.room, grade: worst.grade, title };
  });
  const axis = { title: 'Worst segment: points inside its limit', label: signedPoints };
  const last = history.at(-1) as Worst;
  return (
    <section class="card">
      <h2>{gate}</h2>
      <Trend
        label={`The worst segment of ${gate}`}
        points={points}
        levels={[{ value: 0, label: 'Limit' }]}
        axis={axis}
      />
      <p class="muted">
        In <bdi>{last.release}</bdi>: {describe(last)}.
      </p>
    </section>
  );
}

function describe({ subject, measure, room }: Headroom): string {
  const distance = `${signedPoints(Math.abs(room)).replace('+', '')} points ${room < 0 ? 'beyond' : 'inside'} its limit`;
  return `${clip(subject, 80)}, ${clip(measure, 80)}, ${distance}`;
}
