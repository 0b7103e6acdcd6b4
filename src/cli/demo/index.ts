import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { demand } from '../../problem.ts';
import { newWebhookSecret } from '../../webhooks/secrets.ts';
import { DECISION_FILE, writeBundle } from '../evidence/bundle.ts';
import { writeOutput } from '../files.ts';
import { startWorkers } from '../local/workers.ts';
import { ROOT_FILE } from '../project/home.ts';
import { newIdentity, publicPem, setupOf } from '../project/identity.ts';
import { answer, say } from '../terminal.ts';
import { episodesDemo } from './episodes.ts';
import { goldenDemo } from './golden.ts';
import { multilingualDemo } from './multilingual.ts';
import { DemoRunner, type GateDemo, SOURCE } from './runner.ts';

const GATE_DEMOS: GateDemo[] = [multilingualDemo, episodesDemo, goldenDemo];

export async function demoCommand(flags: { out?: string; serve?: boolean; json?: boolean }): Promise<void> {
  const { out, json } = flags;
  // A real project's root key must never be overwritten by the demo's.
  const foreign =
    out &&
    existsSync(join(out, ROOT_FILE)) &&
    (existsSync(join(out, 'lockgate.yaml')) || !existsSync(join(out, 'releases')));
  demand(!foreign, `${out} has a ${ROOT_FILE} that is not the demo's; choose another folder`);

  const identity = newIdentity();
  const folder = await mkdtemp(join(tmpdir(), 'lockgate-demo-'));
  const secret = newWebhookSecret();
  const workers = await startWorkers({ ...setupOf(identity), secrets: { [SOURCE.secret]: secret } });
  const demo = new DemoRunner(workers, identity, secret, folder, json ? () => {} : say);
  try {
    await workers.tick();
    demo.say('The API Worker and its verifier are running in workerd, on this machine.\n');
    for (const run of GATE_DEMOS) await run(demo);
    if (out) await writeBundles(demo, publicPem(identity.keys.root), out);

    const releases = demo.releases.map(({ status }) => status);
    const last = out
      ? `Replay one offline: lockgate verify ${join(out, 'releases', releases[0]?.release ?? '')} --root ${join(out, ROOT_FILE)} --local`
      : "With --out DIR, the demo keeps each release's report and signed evidence. With --serve, it shows them.";
    if (!flags.serve) return answer(flags, { releases }, last);

    // The token is worth nothing once this process ends.
    const web = { url: workers.url, token: identity.tokens.admin };
    await rm(folder, { recursive: true });
    answer(flags, { releases, ...web }, `Open ${web.url} and sign in with ${web.token}\nCtrl-C stops the demo.`);
    await once(process, 'SIGINT');
  } finally {
    demo.close();
    await workers.stop();
    await rm(folder, { recursive: true, force: true });
  }
}

async function writeBundles({ releases }: DemoRunner, root: string, out: string): Promise<void> {
  for (const { home, status } of releases) {
    const bundle = join(out, 'releases', status.release);
    if (existsSync(join(bundle, DECISION_FILE))) await rm(bundle, { recursive: true });
    await writeBundle(await home.client(), status.release, await home.roots(), bundle);
  }
  await writeOutput(join(out, ROOT_FILE), root);
}
