import { type Command, Option } from 'commander';
import { CHAT_FORMAT_NAMES } from '../../../schemas/presets.ts';
import { count, duration, each, number, rate, whole, withCallFlags, withProjectFlags } from '../flags.ts';

const KEYS_HELP = `
API keys come from LOCKGATE_API_KEY, LOCKGATE_BASELINE_API_KEY and LOCKGATE_EMBEDDINGS_API_KEY.
The first also stands in for the others, but only at the candidate's own origin.`;

export function addGoldenCommands(program: Command, check: Command): void {
  addCheckCommand(check);
  addBaselineCommands(
    program.command('baseline').description("capture, approve and compare a golden gate's baselines"),
  );
}

function addCheckCommand(check: Command): void {
  withCallFlags(check.command('golden').description('hold a chat model to the pass rate of another, on golden prompts'))
    .requiredOption('--prompts <file>', 'golden prompts, or promptfoo tests')
    .option('--template <text>', 'the prompt for tests that have only vars; file://PATH reads it from a file')
    .requiredOption('--endpoint <url>', "the candidate's chat URL")
    .requiredOption('--baseline-endpoint <url>', 'the chat URL of the model to hold it to')
    .optionsGroup('What to ask for:')
    .requiredOption('--model <name>', 'the model to ask for')
    .option('--model-version <name>', 'the model that its replies must name (default: --model)')
    .option('--baseline-model <name>', 'the model to ask the baseline endpoint for (default: --model)')
    .option('--baseline-version <name>', 'the model that those replies must name')
    .option('--version-at <path>', 'where replies name it, as a JSONPath (default: their model field)')
    .addOption(new Option('--version-header <name>', 'or the header that names it').conflicts('versionAt'))
    .option('--accept-unversioned', 'accept replies that name another model, or none')
    .addOption(new Option('--format <name>', 'the wire format').choices(CHAT_FORMAT_NAMES).default('openai'))
    .option('--stream', 'ask for streamed replies')
    .option('--sampling <field=value>', 'a field of every request, such as temperature=0.7; may be repeated', each)
    .option('--timeout <duration>', 'for one whole reply (default: 120s)', duration)
    .option('--requests-per-second <n>', 'the most requests started in a second', number)
    .optionsGroup('How to judge:')
    .option('--samples <n>', "the candidate's samples of each prompt (default: 10)", count)
    .option('--baseline-samples <n>', "the baseline's samples of each prompt (default: 20)", count)
    .option('--further-samples <n>', 'what an undecided check adds; 0 for none (default: 10)', whole)
    .option('--margin <rate>', 'the loss of pass rate to rule out (default: 3%)', rate)
    .option('--max-drift <distance>', 'fail on significant drift past this', number)
    .option('--embeddings-endpoint <url>', 'take vectors from here, in place of character trigrams')
    .option('--embeddings-model <name>', 'the model to ask it for, which its replies must name')
    .addHelpText('after', KEYS_HELP)
    .action(async (flags) => (await import('./check.ts')).checkGolden(flags));
}

function addBaselineCommands(baseline: Command): void {
  const command = (name: string, description: string): Command =>
    withProjectFlags(baseline.command(name).description(description)).option(
      '--gate <name>',
      'needed when the suite has several golden gates',
    );

  command('capture', 'sample production, and make those samples the baseline')
    .option('--version <version>', 'the version that production runs (default: the last promoted or sampled)')
    .option('--digest <sha256:hex>', "that version's candidate digest")
    .option('--no-wait', 'return once the sampling has begun')
    .option('--timeout <duration>', 'stop waiting after this long, with exit code 4', duration, '7h')
    .action(async (flags) => (await import('./baselines.ts')).captureCommand(flags));

  command('approve', 'make a baseline the anchor: write it to lockgate.yaml, and publish with the policy key')
    .argument('[number]', 'default: the baseline in force')
    .action(async (sequence, flags) => (await import('./baselines.ts')).approveCommand(sequence, flags));

  command('list', 'show the baselines, and what would block a release')
    .option('--limit <n>', 'how many to show', count, 20)
    .action(async (flags) => (await import('./baselines.ts')).listCommand(flags));

  command('diff', "compare two baselines' pass rates and answers")
    .argument('[from]', 'a number, or anchor (default: anchor)')
    .argument('[to]', 'default: the baseline in force')
    .action(async (from, to, flags) => (await import('./diff.ts')).diffCommand(from, to, flags));
}
