import { milliseconds } from '../../../schemas/common.ts';
import { demand } from '../../problem.ts';
import { exitWith } from '../exit.ts';
import type { ProjectFlags } from '../flags.ts';
import { serveJson } from '../local/serve.ts';
import { Home } from '../project/home.ts';
import { answer, formatTable } from '../terminal.ts';
import { drillCases, fixture } from './fixture.ts';
import { CLASSIFIERS, OUTAGES, POSITIVE, SPARSE } from './plays.ts';
import { DrillProject, digestOf, type Result } from './project.ts';

interface DrillFlags extends ProjectFlags {
  fixtureUrl?: string;
  fixturePort?: number;
  timeout: string;
}

export async function drillCommand(flags: DrillFlags): Promise<void> {
  demand(!flags.fixtureUrl || flags.fixturePort, '--fixture-url needs the --fixture-port that it forwards to');
  const home = await Home.open(flags);
  const versions = new Map([POSITIVE, ...CLASSIFIERS, SPARSE, ...OUTAGES].map((play) => [play.name, play]));
  const served = await serveJson(fixture(versions), flags.fixturePort);
  try {
    const url = flags.fixtureUrl?.replace(/\/+$/, '') ?? served.url;
    const drill = await DrillProject.create(home, url, milliseconds(flags.timeout));
    const results = await playAll(drill);

    const { project } = drill.client;
    const broken = results.filter(({ held }) => !held);
    const rows = results.map(({ play, expected, state, held }) => [play, expected, state, held ? 'yes' : 'NO']);
    const lines = [
      formatTable({ columns: ['play', 'expected', 'the gate route says', 'holds'], rows }),
      ...broken.map(({ play, reason = 'it was approved' }) => `${play}: ${reason}`),
      `${results.length - broken.length} of ${results.length} hold, in the throwaway project ${project}.`,
    ];
    answer(flags, { project, results }, lines.join('\n'));
    exitWith(broken.length === 0 ? 'pass' : 'fail');
  } finally {
    served.close();
  }
}

async function playAll(drill: DrillProject): Promise<Result[]> {
  const cases = drillCases();
  await drill.publish(cases);
  const positive = await drill.play(POSITIVE);
  // A deployment that approves nothing would seem to block all the rest rightly.
  demand(positive.held, `a sound classifier came out ${positive.state}: ${positive.reason}`, 'unavailable');
  const results = [positive, ...(await Promise.all(CLASSIFIERS.map((play) => drill.play(play))))];
  results.push(await drill.readBack({ name: 'wrong-digest', expected: 'invalid' }, POSITIVE.name, digestOf('other')));

  await drill.publish(cases, { freshness: '1ms' });
  results.push(
    await drill.readBack({ name: 'stale-evidence', expected: 'expired', naming: 'evidence' }, POSITIVE.name),
  );

  await drill.publish(cases.filter(({ locale, case_id }) => locale !== 'ru-Latn' || /-\d$/.test(case_id)));
  results.push(await drill.play(SPARSE));

  await drill.publish(cases, { deadline: '3s' });
  return [...results, ...(await Promise.all(OUTAGES.map((play) => drill.play(play))))];
}
