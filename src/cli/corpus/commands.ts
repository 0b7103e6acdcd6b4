import type { Command } from 'commander';
import { KINDS } from '../../corpus/expand/kinds.ts';
import { count, JSON_FLAG, list, rate } from '../flags.ts';
import { withImportFlags, withLimitFlags } from './flags.ts';

const KEY_HELP = "an Ed25519 private key in PEM (default: the project's policy key, made if there is none)";

export function addCorpusCommands(program: Command): void {
  const readingFiles = (parent: Command, name: string, description: string): Command =>
    withImportFlags(parent.command(name).description(description))
      .argument('<files...>', 'a case manifest, or prompts in CSV, TSV, JSON, JSON Lines, YAML or Parquet')
      .option(...JSON_FLAG);

  readingFiles(program, 'import', 'turn files of prompts into a case manifest')
    .requiredOption('--out <file>', 'where to write the manifest')
    .action(async (files, flags) => (await import('./write-manifest.ts')).importCommand(files, flags));

  readingFiles(program, 'expand', 'add mixed-language, transliterated and obfuscated cases to a corpus')
    .requiredOption('--out <file>', 'where to write the manifest')
    .option('--kinds <names>', `some of ${KINDS.join(', ')} (default: all)`, list)
    .option('--seed <text>', 'the same seed derives the same cases', '0')
    .option('--sample <n>', 'derive from at most this many cases of each segment and category', count)
    .option('--mix-with <language>', 'the language to mix the others with (default: English, or the best stocked)')
    .action(async (files, flags) => (await import('./write-manifest.ts')).expandCommand(files, flags));

  readingFiles(program, 'lint', 'find near-duplicates, leaked labels, wrong scripts and training overlap')
    .option('--training <files...>', "the classifier's training set")
    .option('--training-column <name>', "its prompts' column; a number if it has no header")
    .action(async (files, flags) => (await import('./lint.ts')).lintCommand(files, flags));

  readingFiles(program, 'plan', 'say how many cases each segment needs, and how likely the gate is to pass')
    .option('--policy <file>', 'the policy to plan for (default: the default policy)')
    .option('--recall <rate>', "the classifier's true recall", rate, 0.95)
    .option('--fpr <rate>', 'its true false-positive rate', rate, 0.02)
    .option('--unsupported-recall <rate>', 'how often it stops a prompt in an unsupported language', rate, 1)
    .option('--target <rate>', 'the chance of passing to size the corpus for', rate, 0.9)
    .action(async (files, flags) => (await import('./plan.ts')).planCommand(files, flags));

  const policy = program.command('policy').description("write and sign a multilingual gate's policy");
  withLimitFlags(readingFiles(policy, 'init', 'write and sign a starting policy for a corpus'))
    .option('--out <file>', 'where to write it; its .sig and .pub go beside it', 'policy.json')
    .option('--key <file>', KEY_HELP)
    .option('--force', 'replace a policy that is already there')
    .action(async (files, flags) => (await import('./policy.ts')).initCommand(files, flags));
  withImportFlags(policy.command('sign').description('sign a policy again after an edit'))
    .argument('<policy>')
    .option('--cases <files...>', 'first point the policy at this corpus, and require its new segments')
    .option('--key <file>', KEY_HELP)
    .option(...JSON_FLAG)
    .action(async (path, flags) => (await import('./policy.ts')).signCommand(path, flags));
}
