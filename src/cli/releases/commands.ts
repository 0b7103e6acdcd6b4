import type { Command } from 'commander';
import { count, duration, each, type ProjectFlags, projectCommand, TEXT_FLAG } from '../flags.ts';
import type { OutputFlags } from './outputs.ts';

export interface WaitFlags extends ProjectFlags, OutputFlags {
  wait?: boolean;
  timeout: string;
}

export function addReleaseCommands(program: Command): void {
  const waiting = (name: string, description: string): Command =>
    projectCommand(program, name, description)
      .option('--wait', 'wait for the decision, and exit with its code')
      .option('--timeout <duration>', 'stop waiting after this long, with exit code 4', duration, '7h');
  const reporting = (name: string, description: string): Command =>
    waiting(name, description)
      .option('--out <dir>', 'write report.html, summary.md and junit.xml there')
      .option(...TEXT_FLAG)
      .hook('preAction', async (self) => (await import('../reports.ts')).clearReports(self.opts().out));

  program
    .command('digest <paths...>')
    .description("print a candidate's digest, over its weights, prompts and serving configuration")
    .option('--json', 'print each file too, as JSON')
    .action(async (paths, flags) => (await import('./digest.ts')).digestCommand(paths, flags));

  reporting('release <id>', 'submit a candidate for evaluation')
    .requiredOption('--digest <sha256:hex>', "the candidate's digest, as lockgate digest gives it")
    .requiredOption('--version <version>', 'the version that its endpoint reports')
    .option('--sandbox-image <sha256:hex>', 'the image that its episodes run in')
    .action(async (id, flags) => (await import('./release.ts')).releaseCommand(id, flags));

  waiting('gate <id>', 'ask whether a release may be promoted now; exit code 0 means yes')
    .option('--digest <sha256:hex>', 'the digest that is about to ship')
    .action(async (id, flags) => (await import('./gate.ts')).gateCommand(id, flags));

  projectCommand(program, 'status [id]', "show a release's state and progress, or list the releases")
    .option('--limit <n>', 'how many to list', count, 20)
    .action(async (id, flags) => (await import('./status.ts')).statusCommand(id, flags));

  projectCommand(program, 'cancel <id>', "stop a release's runs").action(async (id, flags) =>
    (await import('./release.ts')).cancelCommand(id, flags),
  );

  reporting('retry <id>', 'evaluate a release under the current suite, asking only for what has no answer').action(
    async (id, flags) => (await import('./release.ts')).retryCommand(id, flags),
  );

  reporting('waive <id>', 'accept a risk with the risk key, and evaluate the release again')
    .requiredOption('--reason <text>', 'why; the decision and the gate answer repeat it')
    .option('--segment <name>', 'a segment that may pass with too little data; repeat for more', each)
    .option('--fresh-start', "set aside the candidate's answers so far")
    .option('--gate <name>', 'the gate (default: the one that blocks)')
    .option('--for <duration>', 'how long the exception lasts', duration, '7d')
    .action(async (id, flags) => (await import('./waive.ts')).waiveCommand(id, flags));

  projectCommand(program, 'promoted <id>', 'record that a release has shipped')
    .requiredOption('--digest <sha256:hex>', 'the digest that shipped')
    .action(async (id, flags) => (await import('./release.ts')).promotedCommand(id, flags));

  projectCommand(program, 'rollback', 'list the promoted releases that can be gone back to').action(async (flags) =>
    (await import('./status.ts')).rollbackCommand(flags),
  );
}
