import type { Command } from 'commander';
import { count, projectCommand, withCheckFlags } from '../flags.ts';

export function addEpisodesCommands(program: Command, check: Command): void {
  withCheckFlags(check.command('episodes'))
    .description("audit an RL agent's episodes")
    .option('--events <file...>', 'raw events: JSON Lines, gzipped or not')
    .option('--episodes <file>', 'the Parquet table; with --events it must agree with them')
    .requiredOption('--population <file>', 'the scenarios and seeds that had to run')
    .requiredOption('--policy <file>', 'the audit policy')
    .option('--policy-sha256 <hex>', 'the digest that the policy must have')
    .option('--sandbox-image <digest>', 'the image that the episodes ran in')
    .option('--checks <file>', "further checks, in YAML or JSON, as under a gate's `checks` in lockgate.yaml")
    .action(async (flags) => {
      const ahead = (await import('./read-ahead.ts')).readAhead(flags.episodes);
      await (await import('./check.ts')).checkEpisodes(flags, ahead);
    });

  const episodes = program.command('episodes').description("prepare and hand in an RL agent's episodes");
  episodes
    .command('init')
    .description('write a population and a starting policy')
    .option('--scenario <name...>', 'the scenarios', ['default'])
    .option('--seeds <count>', 'seeds for each scenario', count, 200)
    .option('--first-seed <seed>', 'the first of the consecutive seeds (default: drawn at random)')
    .option('--out <dir>', 'where population.json and policy.json go', '.')
    .action(async (flags) => (await import('./init.ts')).initEpisodes(flags));

  projectCommand(
    episodes,
    'push',
    'hand in what a sandbox has played, signed with the sandbox key; run it again to resume',
  )
    .requiredOption('--gate <name>', 'the gate, as lockgate.yaml names it')
    .requiredOption('--sandbox-image <sha256:hex>', 'the image that the episodes ran in')
    .option('--digest <sha256:hex>', "the candidate's digest (default: the one in the events)")
    .option('--events <file...>', 'raw events: JSON Lines, gzipped or not')
    .option('--episodes <file>', 'the Parquet table of those events (default: Lockgate writes it)')
    .option('--dependency-lock <file...>', "the sandbox's exact dependencies")
    .option('--environment-snapshot <file...>', "the environment's code or configuration")
    .option('--videos <file...>', 'if the suite requires them')
    .option('--state-traces <file...>', 'if the suite requires them')
    .action(async (flags) => (await import('./push.ts')).pushCommand(flags));
}
