import type { Command } from 'commander';
import { CONFIG_FLAG, count, duration, JSON_FLAG, projectCommand } from '../flags.ts';

export function addProjectCommands(program: Command): void {
  program
    .command('init [project]')
    .description('make a project: its keys, tokens and lockgate.yaml')
    .option('--dir <dir>', 'where', '.')
    .option('--beside <dir>', "another project's folder, to share its deployment")
    .option(...JSON_FLAG)
    .action(async (name, flags) => (await import('./init.ts')).initCommand(name, flags));

  program
    .command('dev')
    .description('run the API and the verifier on loopback; ENDPOINT_* variables become their secrets')
    .option(...CONFIG_FLAG)
    .option('--port <n>', '0 picks a free one (default: 8787)', Number)
    .option('--ca <file>', 'the only authorities to trust for endpoints')
    .option('--client-cert <file>', 'for mutual TLS')
    .option('--client-key <file>', "the client certificate's key")
    .option('--binding <name>', 'use those three only for endpoints with this binding')
    .option('--cron-every <duration>', 'how often to fire the cron triggers', duration, '1m')
    .option('--json', 'print the address as JSON')
    .action(async (flags) => (await import('./dev.ts')).devCommand(flags));

  projectCommand(program, 'publish', 'sign lockgate.yaml as the next suite, and put it in force')
    .option(
      '--dry-run',
      'only show what would change, which approvals would expire, and how recent releases would score',
    )
    .option('--replace <revision>', 'replace this revision, even if that undoes changes made elsewhere', count)
    .action(async (flags) =>
      flags.dryRun
        ? (await import('../suite/dry-run.ts')).dryRunCommand(flags)
        : (await import('../suite/publish.ts')).publishCommand(flags),
    );

  projectCommand(program, 'anchor <id>', 'make an approved release the fixed point of comparisons')
    .option('--gate <name>', 'only this gate')
    .action(async (id, flags) => (await import('../suite/anchor.ts')).anchorCommand(id, flags));
}
