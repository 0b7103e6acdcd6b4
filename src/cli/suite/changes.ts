import type { Suite } from '../../../schemas/suite.ts';
import { fingerprint } from '../../evidence/digest.ts';

/** A setting of the suite or of one gate; with no field, the gate as a whole. */
export interface SuiteChange {
  gate?: string;
  field?: string;
}

const ADDED_BY_PUBLISHING = ['project', 'revision', 'issued_at', 'not_after', 'gates'];

/** What `next` would change in `current`. Dates and revision numbers are no change. */
export function differencesBetween(current: Suite | undefined, next: Suite): SuiteChange[] {
  const names = new Set([...(current?.gates ?? []), ...next.gates].map(({ name }) => name));
  const gates = [...names].flatMap((gate): SuiteChange[] => {
    const [was, is] = [gateOf(current, gate), gateOf(next, gate)];
    return was && is ? Object.keys({ ...was, ...is }).map((field) => ({ gate, field })) : [{ gate }];
  });
  const fields = Object.keys({ ...current, ...next }).filter(
    (field) => current && !ADDED_BY_PUBLISHING.includes(field),
  );
  return [...gates, ...fields.map((field) => ({ field }))].filter((change) => !agreeOn(change, current, next));
}

export function agreeOn(change: SuiteChange, one: Suite | undefined, other: Suite | undefined): boolean {
  return fingerprint([settingOf(one, change)]) === fingerprint([settingOf(other, change)]);
}

export function describeChanges(changes: SuiteChange[], next: Suite): string[] {
  const lines = changes.map(({ gate, field }) => {
    if (!gate) return `change ${field}`;
    if (!field) return `${gateOf(next, gate) ? 'add' : 'drop'} the gate ${gate}`;
    const fields = changes.filter((change) => change.gate === gate).map((change) => change.field);
    return `change the gate ${gate}: ${fields.join(', ')}`;
  });
  return [...new Set(lines)];
}

function settingOf(suite: Suite | undefined, { gate, field }: SuiteChange): unknown {
  const settings = gate ? gateOf(suite, gate) : suite;
  return field ? settings && Reflect.get(settings, field) : settings;
}

/** With its files among its other settings, as lockgate.yaml has them. */
function gateOf(suite: Suite | undefined, name: string): object | undefined {
  const gate = suite?.gates.find((each) => each.name === name);
  return gate && { ...gate, files: undefined, ...gate.files };
}
