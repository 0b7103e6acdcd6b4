import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import * as z from 'zod';
import { Name } from '../../../schemas/common.ts';
import { WebhookSecret } from '../../../schemas/webhooks.ts';
import { isLoopback } from '../../calls/url.ts';
import { Client } from '../../client/client.ts';
import { type PublicKey, type SigningKey, signingKey } from '../../evidence/keys.ts';
import { demand, validate } from '../../problem.ts';
import { namesIn, readPublicKey, readText } from '../files.ts';
import type { ProjectFlags } from '../flags.ts';
import { runningOn } from '../local/address.ts';
import { readYaml } from '../yaml.ts';
import type { KeyName } from './identity.ts';

export const CONFIG_FILE = 'lockgate.yaml';
export const ROOT_FILE = 'root.pub.pem';

/** A command may be typed, or scripted, right after `lockgate dev &`. */
const DEV_START_MS = 8000;

const ProjectAddress = z.object({ project: z.string().optional(), url: z.string().optional() });

/** The folder that holds a project's lockgate.yaml, and what the command finds there or in its environment. */
export class Home {
  readonly folder: string;
  readonly rootFile: string;

  constructor(
    readonly config: string,
    readonly project: string,
    private readonly url?: string,
    private readonly env: Record<string, string | undefined> = {},
  ) {
    this.folder = dirname(resolve(config));
    this.rootFile = join(this.folder, ROOT_FILE);
  }

  /** A pipeline needs no lockgate.yaml: flags or variables can say all that it would. */
  static async open(flags: ProjectFlags): Promise<Home> {
    const { env } = process;
    const config = flags.config ?? CONFIG_FILE;
    const named = flags.config || existsSync(config) ? validate(ProjectAddress, await readYaml(config), config) : {};
    const project = flags.project ?? (env.LOCKGATE_PROJECT || named.project);
    demand(project, `no ${config} names the project; run lockgate init, or give --project`);
    return new Home(config, validate(Name, project, 'the project'), flags.url ?? (env.LOCKGATE_URL || named.url), env);
  }

  /** Another project's folder, for the keys and storage that this one shares with it. */
  inFolder(folder: string): Home {
    return new Home(join(folder, CONFIG_FILE), this.project);
  }

  /** A path in the folder of secrets. */
  secret(name: string): string {
    return join(this.folder, '.lockgate', name);
  }

  hasKey(name: KeyName): boolean {
    return Boolean(this.env[keyVariable(name)]) || existsSync(this.secret(`${name}.pem`));
  }

  async pem(name: KeyName): Promise<string> {
    const path = this.secret(`${name}.pem`);
    demand(this.hasKey(name), `this needs the ${name} key: in ${path}, or as PEM in ${keyVariable(name)}`);
    return this.env[keyVariable(name)] || readText(path);
  }

  async key(name: KeyName): Promise<SigningKey> {
    return signingKey(await this.pem(name), `the ${name} key`);
  }

  root(): Promise<PublicKey> {
    return readPublicKey(this.rootFile);
  }

  /** The root key first, then those that `keygen root` has replaced. */
  async roots(): Promise<PublicKey[]> {
    const former = (await namesIn(this.folder)).filter((name) => /^root-[a-f0-9]{16}\.pub\.pem$/.test(name));
    return Promise.all([ROOT_FILE, ...former].map((name) => readPublicKey(join(this.folder, name))));
  }

  async token(name: string): Promise<string> {
    return (await readText(this.secret(`${name}.token`))).trim();
  }

  /** The files named WEBHOOK_* among the secrets. */
  async webhookSecrets(): Promise<Record<string, string>> {
    const secrets: Record<string, string> = {};
    for (const name of await namesIn(this.secret(''))) {
      if (WebhookSecret.safeParse(name).success) secrets[name] = (await readText(this.secret(name))).trim();
    }
    return secrets;
  }

  async client(): Promise<Client> {
    const url = this.url ?? (await runningOn(this.secret('state'), DEV_START_MS));
    demand(url, 'lockgate dev is not running here; start it, or name a deployment with --url', 'unavailable');
    const { protocol, hostname } = new URL(validate(z.url(), url, `the URL ${url}`));
    demand(
      protocol === 'https:' || isLoopback(hostname),
      `${url} must use HTTPS, or the token would travel in the clear`,
    );
    const given = this.env.LOCKGATE_TOKEN?.trim();
    demand(given || existsSync(this.secret('admin.token')), 'there is no token; set LOCKGATE_TOKEN');
    const token = given || (await this.token('admin'));
    demand(/^[!-~]+$/.test(token), 'the token holds a space or a character that no token has');
    return new Client({ url, project: this.project, token });
  }
}

export async function connect(flags: ProjectFlags): Promise<Client> {
  return (await Home.open(flags)).client();
}

function keyVariable(name: KeyName): string {
  return `LOCKGATE_${name.toUpperCase()}_KEY`;
}
