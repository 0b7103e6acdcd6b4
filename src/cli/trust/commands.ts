import { Argument, type Command } from 'commander';
import { duration, list, projectCommand } from '../flags.ts';

/** Those of `Role`, which would load zod at every start. */
const ROLES = ['policy', 'evaluator', 'verifier', 'risk', 'sandbox'];

export function addTrustCommands(program: Command): void {
  projectCommand(program, 'keygen', 'make a new key for a role, and trust it')
    .addArgument(new Argument('<role>').choices(['root', ...ROLES]))
    .option('--from <dir>', "take the key that another project's folder has")
    .action(async (name, flags) => (await import('./keys.ts')).keygenCommand(name, flags));

  projectCommand(program, 'renew', 'sign the unchanged trust file or suite again, to last longer')
    .addArgument(new Argument('<what>').choices(['trust', 'suite']))
    .option(
      '--for <duration>',
      'how long (default: a year for the trust file; for the suite, as long as before)',
      duration,
    )
    .action(async (what, flags) => (await import('./renew.ts')).renewCommand(what, flags));

  projectCommand(program, 'revoke', 'end every approval that rests on a key, release or file')
    .argument('<kind>', "key, release or object; or one of a gate's files, such as policy or corpus")
    .argument('<name>', "the key ID, release ID or object digest; for a gate's file, the gate")
    .requiredOption('--reason <text>', 'why; gate answers repeat it')
    .action(async (kind, name, flags) => (await import('./revoke.ts')).revokeCommand(kind, name, flags));

  const token = program.command('token').description('issue and withdraw tokens');
  projectCommand(token, 'issue <name>', 'make a token, and write it to .lockgate/')
    .requiredOption('--scopes <names>', 'some of gate, read, corpus, release, promote, push, publish, verify', list)
    .option('--for <duration>', 'how long it works (default: until it is withdrawn)', duration)
    .action(async (name, flags) => (await import('./access.ts')).issueCommand(name, flags));
  projectCommand(token, 'withdraw <name>', 'make a token stop working').action(async (name, flags) =>
    (await import('./access.ts')).withdrawCommand(name, flags),
  );

  const trust = program.command('trust').description("read and change the project's trust file");
  projectCommand(trust, 'show', 'list its keys, tokens, credentials and revocations')
    .option('--out <file>', 'also write the signed file, for verify --trust')
    .action(async (flags) => (await import('./show.ts')).showCommand(flags));
  projectCommand(trust, 'add', "trust someone else's key")
    .addArgument(new Argument('<role>').choices(ROLES))
    .argument('<pem>', 'an Ed25519 public key')
    .action(async (name, path, flags) => (await import('./keys.ts')).addKeyCommand(name, path, flags));
  projectCommand(trust, 'retire <key-id>', 'stop a key from signing, and keep what it has signed').action(
    async (id, flags) => (await import('./keys.ts')).retireCommand(id, flags),
  );
  projectCommand(trust, 'grant <credential>', "let the project's suite use a Worker secret or binding").action(
    async (name, flags) => (await import('./access.ts')).grantCommand(name, flags),
  );
}
