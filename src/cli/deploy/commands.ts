import type { Command } from 'commander';
import { CONFIG_FLAG, count, duration, projectCommand } from '../flags.ts';

export function addDeployCommands(program: Command): void {
  program
    .command('secret <name>')
    .description('print the webhook secret WEBHOOK_…, making it if the project has none of that name')
    .option(...CONFIG_FLAG)
    .action(async (name, flags) => (await import('./secrets.ts')).secretCommand(name, flags));

  program
    .command('worker-secrets')
    .description("write the API Worker's secrets as JSON, for `wrangler secret bulk`")
    .option('--verifier', "the verifier's instead")
    .option(...CONFIG_FLAG)
    .action(async (flags) => (await import('./secrets.ts')).workerSecretsCommand(flags));

  projectCommand(program, 'doctor', "check a deployment's bindings, keys, secrets, cron trigger and verifier").action(
    async (flags) => (await import('./doctor.ts')).doctorCommand(flags),
  );

  projectCommand(program, 'drill', 'play good and bad releases against a running deployment')
    .option('--fixture-port <n>', "the loopback port of the drill's fixture endpoint (default: a free one)", count)
    .option('--fixture-url <url>', 'a public HTTPS URL that forwards to that port, for a deployed Worker to call')
    .option('--timeout <duration>', 'how long to wait for each decision', duration, '10m')
    .action(async (flags) => (await import('../drill/drill.ts')).drillCommand(flags));

  projectCommand(program, 'webhooks', 'list recent deliveries and notifications, and their fate')
    .option('--limit <n>', 'how many of each', count, 20)
    .action(async (flags) => (await import('./webhooks.ts')).webhooksCommand(flags));

  projectCommand(program, 'production', 'say whether production was seen to run the promoted release').action(
    async (flags) => (await import('./production.ts')).productionCommand(flags),
  );

  projectCommand(program, 'prune', "list the bulk evidence that is past the suite's retention")
    .option('--remove', 'remove it, for good')
    .action(async (flags) => (await import('./prune.ts')).pruneCommand(flags));
}
