// What has really happened in a project, as its users saw it. It reads no log and calls none of Lockgate's rules.
import { DAY } from './operations.ts';

export const FIRST_SUITE = { strict: false, name: 'first', days: 7, policy: 0 };

export function newChronicle(kind) {
  return {
    ...{ kind, step: 0, now: 0, suite: FIRST_SUITE, releases: new Map() },
    // A sample is what one run drew from the endpoint, or one push.
    ...{ samples: [], evaluations: [], waivers: [], freshStarts: [], promotions: [] },
    ...{ revoked: [], revokedRecords: [], revokedPolicies: [], prunes: [] },
  };
}

/** The chronicle after an operation. `effect` is what the project did with it; nothing, if it refused. */
export function note(was, operation, effect) {
  const step = was.step + 1;
  const chronicle = {
    ...was,
    step,
    now: was.now + (operation.days && operation.do === 'wait' ? operation.days * DAY : 0),
  };
  if (!effect) return chronicle;
  const add = (list, item) => {
    chronicle[list] = [...chronicle[list], { step, at: chronicle.now, ...item }];
  };
  const { id, quality } = operation;
  if (operation.do === 'release') chronicle.releases = new Map(was.releases).set(id, operation);
  const { weights, place } = chronicle.releases.get(id) ?? operation;
  const { suite } = chronicle;
  const latest = was.evaluations.findLast((each) => each.id === id);

  switch (operation.do) {
    case 'publish':
      chronicle.suite = effect.suite;
      break;
    case 'push': {
      const first = operation.again && was.samples.findLast((each) => each.weights === weights && each.place === place);
      add('samples', {
        weights,
        place,
        days: suite.days,
        quality,
        ...(first && { quality: first.quality, at: first.at }),
      });
      break;
    }
    case 'freshStart':
    case 'setAside':
      add('freshStarts', { weights });
      break;
    case 'waive':
      add('waivers', { weights, gate: suite.name });
      break;
    case 'promote':
      // Promoting what has shipped before, with no newer approval, ships it on the old one.
      add('promotions', {
        id,
        weights,
        on: effect.onEvidence ? latest : was.promotions.findLast((each) => each.id === id).on,
      });
      break;
    case 'readBack':
      add('promotions', {});
      break;
    case 'revokeRelease':
      add('revoked', { weights });
      break;
    case 'revokeRecord':
      add('revokedRecords', { of: latest });
      break;
    case 'revokePolicy':
      add('revokedPolicies', { policy: suite.policy, strict: suite.strict });
      break;
    case 'prune':
      for (const each of effect.pruned) add('prunes', { weights: each });
  }
  if (effect.drew) add('samples', { weights, place, days: suite.days, quality });
  if (effect.decided) add('evaluations', { id, weights, place, suite, ...effect.decided });
  return chronicle;
}
