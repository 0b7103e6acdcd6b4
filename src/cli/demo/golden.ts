import type { ListedBaseline } from '../../../schemas/baseline.ts';
import type { Candidate } from '../../../schemas/candidate.ts';
import type { Client } from '../../client/client.ts';
import { demand } from '../../problem.ts';
import { describeBaseline } from '../golden/baselines.ts';
import { follow } from '../releases/follow.ts';
import { setAnchor } from '../suite/anchor.ts';
import { publish } from '../suite/publish.ts';
import { type ChatRequest, chatCompletions, forgetful, PROMPTS, sound } from './golden-world.ts';
import { candidateOf, type GateDemo, TIMEOUT_MS } from './runner.ts';

const ASSISTANTS = { 'chat-1': sound, 'chat-2': forgetful, 'chat-3': sound };
type Version = keyof typeof ASSISTANTS;

const candidate = (version: Version): Candidate => candidateOf(version, String(ASSISTANTS[version]));

export const goldenDemo: GateDemo = async (demo) => {
  const models = new Map(Object.entries(ASSISTANTS).map(([name, each]) => [`/${name}`, chatCompletions(name, each)]));
  const origin = await demo.serve<ChatRequest>((body, { url = '' }) => models.get(url)?.(body));
  const gate = {
    name: 'answers',
    kind: 'golden',
    prompts: 'prompts.json',
    endpoints: {
      candidate: { url: `${origin}/{version}`, path: 'production' },
      production: { url: `${origin}/chat-1`, path: 'production' },
    },
    // So that the one tick below finds a renewal due.
    baselines: { renew_every: '1ms' },
  };
  const home = await demo.project('support-chat', { gates: [gate] }, { 'prompts.json': JSON.stringify(PROMPTS) });
  const client = await home.client();

  demo.say(`A chat model that words its answers at random, on ${PROMPTS.length} golden prompts\n`);
  await client.call('captureBaseline', { body: { candidate: candidate('chat-1') } });
  const first = await awaitBaseline(client, 1);
  await setAnchor(home, gate.name, first.record);
  await publish(home);
  demo.say(`${describeBaseline(first)} is sampled from production, and approved as the anchor.\n`);

  demo.say('chat-2 sometimes misses the facts about returns.');
  await demo.release(home, 'chat-2', candidate('chat-2'), 'failed');
  demo.say('chat-3 is as good as production, though its samples differ.');
  await demo.release(home, 'chat-3', candidate('chat-3'), 'approved');

  demo.say('The cron trigger fires, and production is sampled again.');
  await demo.workers.tick();
  const renewed = await awaitBaseline(client, 2);
  demo.say(`  ${describeBaseline(renewed)} is in force: no loss and no significant drift. The anchor stays.\n`);
};

async function awaitBaseline(client: Client, sequence: number): Promise<ListedBaseline> {
  const { sampling } = await client.call('listBaselines', {});
  if (sampling) await follow(client, sampling, { timeoutMs: TIMEOUT_MS, quiet: true });
  const { baselines, refused } = await client.call('listBaselines', { query: { only: String(sequence) } });
  demand(baselines[0], `the demo has no baseline ${sequence}: ${refused ?? 'it took too long'}`, 'unavailable');
  return baselines[0];
}
