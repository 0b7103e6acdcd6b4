import type { Entry } from '../../schemas/log.ts';
import type { Trust } from '../../schemas/trust.ts';
import { checkLink } from '../../src/baselines/chain.ts';
import type { Client } from '../../src/client/client.ts';
import { extendLog } from '../../src/evidence/chain.ts';
import { fingerprint } from '../../src/evidence/digest.ts';
import type { PublicKey } from '../../src/evidence/keys.ts';
import { openTrust, type Signed } from '../../src/evidence/signed.ts';
import { checkSuccessor } from '../../src/evidence/trust.ts';
import { demand } from '../../src/problem.ts';
import { Log } from '../stores/log.ts';
import { RetryQueue } from '../stores/retry-queue.ts';

const PAGES_A_SLICE = 20;

/** An evaluation that has no decision yet. It is queued under its release's ID. */
export interface Task {
  evaluated: number;
  /** Fixed when the replay begins, so that all its slices judge the same moment. */
  begun?: { now: number; trust: string };
}

/** The verifier's own copy of one project's trust file and log. It only ever moves forward. */
export class Replica {
  readonly log: Log;
  readonly tasks: RetryQueue<Task>;

  constructor(private readonly storage: DurableObjectStorage) {
    this.log = new Log(storage.sql);
    this.tasks = new RetryQueue(storage.sql, 'replay', { firstMs: 200, longestMs: 30_000 });
    // The first release of Lockgate kept them here.
    for (const [key, { evaluated }] of [...storage.kv.list<Task>({ prefix: 'task/' })]) {
      this.tasks.add(key.slice('task/'.length), { evaluated }, 0);
      storage.kv.delete(key);
    }
  }

  /** The trust file in force, or nothing while there is more of the log to fetch. */
  async catchUp(api: Client, root: PublicKey): Promise<Signed<Trust> | undefined> {
    const trust = openTrust(await api.call('getTrust', {}), root, api.project);
    const known = this.storage.kv.get<Signed<Trust>>('trust');
    if (known?.object !== trust.object) {
      if (known) checkSuccessor(known.body, trust.body);
      this.storage.kv.put('trust', trust);
    }

    for (let pages = 0; pages < PAGES_A_SLICE; pages++) {
      const head = this.log.head();
      const page = await api.call('getLog', { query: { after: head.size } });
      const { entries } = extendLog(head, page, trust.body);
      this.storage.transactionSync(() => {
        for (const [at, entry] of entries.entries()) this.#take(entry, page.lines[at] as string);
      });
      if (page.more) continue;
      const withheld = (this.log.latest('trust')?.revision ?? 0) > trust.body.revision;
      demand(!withheld, 'the log names a newer trust file than the API serves', 'unavailable');
      return trust;
    }
    return undefined;
  }

  #take(entry: Entry, line: string): void {
    if (entry.type === 'suite') {
      const highest = this.log.latest('suite')?.revision ?? 0;
      demand(entry.revision > highest, `log entry ${entry.seq} goes back from revision ${highest} of the suite`);
    }
    if (entry.type === 'baseline') checkLink(entry, this.log.baselinesOf(entry.gate), this.log.latest('promotion'));
    if (entry.type === 'release') {
      const candidate = fingerprint(entry.candidate);
      const bound = this.storage.kv.get(`bound/${entry.release}`) ?? candidate;
      demand(bound === candidate, `log entry ${entry.seq} binds ${entry.release} to a second candidate`);
      this.storage.kv.put(`bound/${entry.release}`, candidate);
    }
    if (entry.type === 'release' || entry.type === 'decision') this.tasks.remove(entry.release);
    if (entry.type === 'evaluated') this.tasks.add(entry.release, { evaluated: entry.seq }, 0);
    this.log.copy(entry, line);
  }
}
