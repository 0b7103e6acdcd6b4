import type { Command } from 'commander';
import { JSON_FLAG, projectCommand, TEXT_FLAG } from '../flags.ts';

export function addEvidenceCommands(program: Command): void {
  projectCommand(program, 'log', "print the project's log, and check its chain and signed head")
    .option('--extends <hash>', 'a head that you saw earlier; the log must continue from it')
    .action(async (flags) => (await import('./log.ts')).logCommand(flags));

  projectCommand(program, 'export <id>', "write a bundle of a release's evidence")
    .requiredOption('--out <dir>', 'a new or empty folder')
    .option(...TEXT_FLAG)
    .action(async (id, flags) => (await import('./export.ts')).exportCommand(id, flags));

  program
    .command('verify <bundle>')
    .description("replay a bundle offline, and exit with its decision's code")
    .requiredOption('--root <pem>', 'the root public key')
    .option('--former-root <pem>', 'the root public key of the time, if it has been replaced since')
    .option('--digest <sha256:hex>', 'the candidate that it must be about')
    .option('--project <name>', 'the project that it must be of')
    .option('--trust <file>', 'a newer trust file, to check for later revocations')
    .option('--at <time>', 'when it must be valid (default: now)')
    .option('--local', 'accept a decision that was made in local mode, as under lockgate dev')
    .option('--no-local', 'refuse one, as is the default')
    .option(...JSON_FLAG)
    .action(async (bundle, flags) => (await import('./verify.ts')).verifyCommand(bundle, flags));
}
