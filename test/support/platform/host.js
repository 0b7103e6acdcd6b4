// Runs in workerd, between a Worker's real bundle and its bindings. See index.ts.
import { AsyncLocalStorage } from 'node:async_hooks';
import { fromReal, realNow, skipTo, toReal } from './clock.js';
import { faultAt, risking, setRules, struckIn } from './faults.js';
import { connected, peak, readings, sizeOf, spend } from './meter.js';

export { setClock } from './clock.js';

/** The request, call or alarm that the running code belongs to. Its `place` is an object, or a plain request. */
const events = new AsyncLocalStorage();

/** On a fast clock the poller would take all the processor's time. */
const POLL_MS = 300;

const placeOf = (kind, name, reset) => {
  return { kind, name, project: name.split('/')[0], reset, connections: 0, queue: [] };
};

function during(place, depth, work) {
  peak(place, 'depth', depth);
  return events.run({ place, depth, used: {} }, work);
}

function subrequest(description, operation) {
  const event = events.getStore();
  spend(event, 'subrequests');
  return risking(event.place, description, () => operation(event));
}

const connection = (description, operation) => subrequest(description, ({ place }) => connected(place, operation));

const realFetch = fetch;
globalThis.fetch = (...request) => connection('fetch', () => realFetch(...request));

function bucketOf(bucket) {
  const operate = (method, ...given) => {
    if (method === 'put') spend(events.getStore(), 'r2Writes');
    return connection(`r2 ${method}`, () => bucket[method](...given));
  };
  return new Proxy({}, { get: (_, method) => operate.bind(null, method) });
}

function call(namespace, name, path, given) {
  const handIn = given[0]?.handIns?.length ? ' with a hand-in' : '';
  return subrequest(`call ${path.join('.')}${handIn}`, async ({ place, depth }) => {
    const reply = await namespace.getByName(name).enter(depth + 1, path, given);
    peak(place, 'rpcBytes', Math.max(sizeOf(given), sizeOf(reply)));
    return reply;
  });
}

/** `path` leads to a method, as in `project.webhooks.receive`. */
const stubOf = (namespace, name, path = []) =>
  new Proxy(() => {}, {
    get: (_, member) => (member === 'then' ? undefined : stubOf(namespace, name, [...path, member])),
    apply: (_, __, given) => call(namespace, name, path, given),
  });

const serviceOf = (service) => ({
  fetch: (url, init) =>
    subrequest(`api ${init.method}`, ({ depth }) => {
      return service.fetch(url, { ...init, headers: { ...init.headers, 'x-depth': depth + 1 } });
    }),
});

function hosted(env) {
  const wrap = (name, binding) => {
    if (name === 'EVIDENCE') return bucketOf(binding);
    if (name === 'API') return serviceOf(binding);
    const isNamespace = binding?.constructor?.name === 'DurableObjectNamespace';
    return isNamespace ? { getByName: (object) => stubOf(binding, object) } : binding;
  };
  return Object.fromEntries(Object.entries(env).map(([name, binding]) => [name, wrap(name, binding)]));
}

function intercept(target, method, around) {
  const real = target[method].bind(target);
  Object.defineProperty(target, method, { value: (...given) => around(real, ...given) });
}

/** Counts rows as Cloudflare bills them. Returns a function that counts the last query's, once it has been read. */
function meterStorage(storage, place) {
  const { sql, kv } = storage;
  const exec = sql.exec.bind(sql);
  const now = () => events.getStore() ?? { place, used: {} };
  let settle = () => {};
  function write(rows, value) {
    spend(now(), 'rowsWritten', rows);
    peak(place, 'rowBytes', sizeOf(value));
    // Whatever was written since the last await is lost with the object.
    if (faultAt(place, 'write')) place.reset();
  }

  intercept(sql, 'exec', (real, query, ...values) => {
    settle();
    if (/^\s*(INSERT|UPDATE|DELETE)/.test(query)) write(0, values);
    peak(place, 'parameters', values.length);
    const [event, cursor] = [now(), real(query, ...values)];
    settle = () => {
      settle = () => {};
      spend(event, 'rowsWritten', cursor.rowsWritten);
      spend(event, 'rowsRead', cursor.rowsRead);
    };
    return cursor;
  });
  for (const method of ['put', 'delete']) intercept(kv, method, (real, ...entry) => write(1, entry) ?? real(...entry));
  intercept(storage, 'deleteAll', (real) => {
    const tables = exec("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '_cf_*'").toArray();
    for (const { name } of tables) write(exec(`SELECT count(*) AS n FROM ${name}`).one().n);
    return real();
  });
  intercept(storage, 'setAlarm', (real, time) => {
    write(1);
    return real(place.kind === 'Poller' ? Math.max(toReal(time), realNow() + POLL_MS) : toReal(time));
  });
  intercept(storage, 'getAlarm', async (real) => {
    const time = await real();
    return time && fromReal(time);
  });
  return () => settle();
}

export function hostObject(Base, kind) {
  const meters = new WeakMap();
  function meter(context) {
    const place = placeOf(kind, context.id.name, () => context.abort('injected reset'));
    meters.set(context, { place, settle: meterStorage(context.storage, place) });
    return context;
  }
  return class extends Base {
    constructor(context, env) {
      super(meter(context), hosted(env));
    }

    enter(depth, path, given) {
      const { place, settle } = meters.get(this.ctx);
      const owner = () => path.slice(0, -1).reduce((outer, member) => outer[member], this);
      return during(place, depth, async () => owner()[path.at(-1)](...given)).finally(settle);
    }

    async alarm() {
      const { place, settle } = meters.get(this.ctx);
      const began = realNow();
      await risking(place, 'alarm', () => during(place, 1, () => super.alarm())).finally(settle);
      peak(place, 'alarmMs', realNow() - began);
    }
  };
}

export function hostWorker(worker) {
  return {
    async fetch(request, env, context) {
      const { pathname } = new URL(request.url);
      if (pathname === '/clock') return Response.json(skipTo(await request.json()) ?? null);
      if (pathname === '/platform') return Response.json(control(await request.json()));
      const place = placeOf('Request', /^\/v1\/projects\/([^/]+)/.exec(pathname)?.[1] ?? '');
      const depth = Number(request.headers.get('x-depth') ?? 1);
      return during(place, depth, () => worker.fetch(request, hosted(env), context));
    },
    scheduled: (tick, env, context) =>
      during(placeOf('Cron', ''), 1, () => worker.scheduled(tick, hosted(env), context)),
  };
}

function control({ project, rules }) {
  const struck = struckIn(project);
  if (rules) setRules(project, rules);
  return { peaks: readings.peaks, totals: readings.totals[project] ?? {}, struck };
}
