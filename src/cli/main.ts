#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { version } from '../../package.json';
import { isPermanent, messageOf } from '../problem.ts';
import { addCorpusCommands } from './corpus/commands.ts';
import { addDeployCommands } from './deploy/commands.ts';
import { addEpisodesCommands } from './episodes/commands.ts';
import { addEvidenceCommands } from './evidence/commands.ts';
import { exitWith } from './exit.ts';
import { addGoldenCommands } from './golden/commands.ts';
import { addMultilingualCommands } from './multilingual/commands.ts';
import { addProjectCommands } from './project/commands.ts';
import { addReleaseCommands } from './releases/commands.ts';
import { addTrustCommands } from './trust/commands.ts';

const program = new Command('lockgate')
  .description('A release gate for AI systems.')
  .version(version)
  .addHelpText('after', '\nExit codes: 0 pass or approved, 1 fail, 2 insufficient data, 3 invalid, 4 could not run.')
  .enablePositionalOptions()
  .exitOverride();

// What follows declares flags only. Each action imports its own code, so that start-up pays for one command.
program
  .commandsGroup('Try it, with no project:')
  .command('demo')
  .description('start everything locally, and put good and bad candidates through each gate')
  .option('--out <dir>', "keep the root public key and each release's bundle there")
  .option('--serve', 'keep running afterwards, to show the web view')
  .option('--json', 'print the results as JSON')
  .action(async (flags) => (await import('./demo/index.ts')).demoCommand(flags));
const check = program.command('check').description('run one gate locally; grants no approval');
addMultilingualCommands(program, check);

program.commandsGroup("Prepare a gate's inputs:");
addCorpusCommands(program);
addEpisodesCommands(program, check);
addGoldenCommands(program, check);

program.commandsGroup('Set up a project:');
addProjectCommands(program);

program.commandsGroup('Release:');
addReleaseCommands(program);

program.commandsGroup('Check the evidence:');
addEvidenceCommands(program);

program.commandsGroup('Keys, tokens and revocation:');
addTrustCommands(program);

program.commandsGroup('Run a deployment:');
addDeployCommands(program);

program.commandsGroup('Help:').helpCommand(true);

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    exitWith(error.exitCode === 0 ? 'pass' : 'invalid');
  } else {
    const { warn } = await import('./terminal.ts');
    warn(`lockgate: ${messageOf(error)}`);
    exitWith(isPermanent(error) ? 'invalid' : 'error');
  }
}
