import type { Candidate } from '../../schemas/candidate.ts';
import type { Digest } from '../../schemas/common.ts';
import type { Envelope } from '../../schemas/envelope.ts';
import type { GateTraits } from '../../schemas/log.ts';
import type { Caveat } from '../../schemas/objection.ts';
import type { GateSettings, Suite } from '../../schemas/suite.ts';
import { fingerprint } from '../evidence/digest.ts';
import { payloadOf } from '../evidence/dsse.ts';
import { SUITE } from '../evidence/formats.ts';
import { peek, type Signed } from '../evidence/signed.ts';
import { gateFor } from '../gates/index.ts';
import { toText } from '../text/utf8.ts';
import type { GateInSuite } from './lineage.ts';

export interface LoadedSuite extends Signed<Suite> {
  gates: SuiteGate[];
}

/** Fingerprints are taken before defaults, so a setting that a later Lockgate adds changes none of them. */
export interface SuiteGate {
  settings: GateSettings;
  signed: GateSettings;
  /** Covers all that the gate's result depends on. An approval outlives a new suite only if this is the same. */
  fingerprint: Digest;
  /** The same one by one and without the gate's name, so that a decision can say which changed. */
  inputs: Record<string, Digest>;
  /** The suite's gates that could take the same evidence. It is among them if it applies. */
  ofKind: GateTraits[];
}

export function loadSuite({ envelope, object, key }: Omit<Signed<Suite>, 'body'>): LoadedSuite {
  const body = peek(SUITE, envelope);
  return { body, envelope, object, key, gates: gatesOf(body, signedGatesOf(envelope)) };
}

export function signedGatesOf(envelope: Envelope): GateSettings[] {
  return JSON.parse(toText(payloadOf(envelope), 'the suite')).gates;
}

export function gatesOf({ gates }: Suite, signedGates = gates): SuiteGate[] {
  const traits = signedGates.map(traitsOf);
  return gates.map((settings, at) => {
    const signed = signedGates[at] as GateSettings;
    const { files, endpoints, name: _name, limits: _limits, ...rest } = signed;
    const inputs = { ...files, endpoints: fingerprint(endpoints ?? {}), settings: fingerprint(rest) };
    const ofKind = gates.flatMap((each, place) =>
      each.kind === settings.kind && applies(each) ? (traits[place] as GateTraits) : [],
    );
    return { settings, signed, fingerprint: fingerprint({ ...signed, limits: undefined }), inputs, ofKind };
  });
}

function traitsOf({ name, limits: _limits, ...settings }: GateSettings): GateTraits {
  const cases = Reflect.get(settings.files ?? {}, gateFor(settings.kind).casesFile) ?? '';
  return {
    name,
    cases: fingerprint(cases),
    urls: fingerprint(Object.values(settings.endpoints ?? {}).map((endpoint) => endpoint?.url)),
    options: fingerprint({ ...settings, files: undefined, anchor: undefined }),
    settings: fingerprint(settings),
  };
}

export function placeOf({ settings, ofKind }: SuiteGate): GateInSuite {
  return { gate: settings.name, gates: ofKind };
}

/** What was measured, and how it was asked. Answers carry over only to the same target. */
export function targetOf({ settings, signed }: SuiteGate, candidate: Candidate, algorithm?: number): Digest {
  const { measures, requestForm, algorithm: newest } = gateFor(settings.kind);
  const measured = Object.entries(signed.endpoints ?? {}).filter(([role]) => measures.some((each) => each === role));
  // Calling an endpoint the production path or a stand-in changes nothing about what answers there.
  const places = Object.fromEntries(measured.map(([role, endpoint]) => [role, { ...endpoint, path: undefined }]));
  return fingerprint([
    candidate.version,
    candidate.sandbox_image,
    places,
    requestForm?.(settings, algorithm ?? newest),
  ]);
}

export function changedBetween(was: Record<string, string>, is: Record<string, string>): string[] {
  return Object.keys({ ...was, ...is }).filter((name) => was[name] !== is[name]);
}

/** Whether two sets of inputs differ in nothing but these, and what the run is compared with. */
export function sameInputs(was: Record<string, Digest>, is: Record<string, Digest>, ...apartFrom: string[]): boolean {
  return changedBetween(was, is).every((input) => input === 'comparisons' || apartFrom.includes(input));
}

export function applies(settings: GateSettings): boolean {
  return !hasCaveat(settings, 'not_applicable');
}

/** Whether nothing but the version in its replies shows that an endpoint serves the candidate. */
export function restsOnVersion(settings: GateSettings): boolean {
  return gateFor(settings.kind).identifiedBy === 'version' && !hasCaveat(settings, 'unversioned');
}

/** What a pass at these gates takes on trust. */
export function caveatsOf(gates: GateSettings[], { reference }: Candidate): Caveat[] {
  const ofGates = gates.flatMap((settings): Caveat[] => {
    const { measures, caveats } = gateFor(settings.kind);
    const standIn = measures.some((role) => Reflect.get(settings.endpoints, role)?.path === 'stand-in');
    const own: Caveat[] = [...(standIn ? [{ code: 'stand_in' } as const] : []), ...caveats(settings)];
    return own.map((caveat) => ({ ...caveat, gate: settings.name }));
  });
  return reference ? [...ofGates, { code: 'reference', reason: reference }] : ofGates;
}

function hasCaveat(settings: GateSettings, code: Caveat['code']): boolean {
  return gateFor(settings.kind)
    .caveats(settings)
    .some((caveat) => caveat.code === code);
}
