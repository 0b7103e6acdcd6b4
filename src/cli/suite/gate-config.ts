import type * as z from 'zod';
import type { Digest } from '../../../schemas/common.ts';
import type { GateSettings } from '../../../schemas/suite.ts';
import type { SigningKey } from '../../evidence/keys.ts';

/** What a gate may use while it turns its entry in lockgate.yaml into signed settings. */
export interface ConfigContext {
  /** A path as lockgate.yaml gives it, made absolute. */
  resolve(path: string): string;
  /** Marks a file on disk for upload. */
  addFile(path: string): Promise<Digest>;
  /** Marks derived bytes for upload. */
  addBytes(bytes: Uint8Array): Digest;
  warn(message: string): void;
  /** Absent in a dry run, which changes nothing on disk. */
  policyKey?: SigningKey;
}

/** One kind of gate as users write it: with paths where the signed suite has digests. */
export interface GateConfig<Schema extends z.ZodObject = z.ZodObject> {
  /** A strict object whose `kind` is a literal. */
  schema: Schema;
  settings(entry: z.output<Schema>, context: ConfigContext): Promise<z.input<typeof GateSettings>>;
}
