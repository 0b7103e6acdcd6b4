import * as z from 'zod';

/** The prefix keeps a suite from naming the Worker's own keys and bindings. */
export const CredentialName = z.string().regex(/^ENDPOINT_[A-Z0-9_]+$/, 'expected a name such as ENDPOINT_API_KEY');

export const HeaderName = z.string().regex(/^[\w-]+$/, 'expected an HTTP header name');
const HeaderText = z.string().regex(/^[ -~]*$/, 'expected printable ASCII');
const SecretHeader = z.strictObject({ secret: CredentialName, prefix: HeaderText.optional() });

export const Endpoint = z.strictObject({
  url: z.string().describe('A canonical HTTPS URL. {version} and {digest} are filled from the candidate.'),
  path: z.enum(['production', 'stand-in']).describe('Whether this is the path that production traffic takes.'),
  headers: z
    .record(HeaderName, z.union([HeaderText, SecretHeader]))
    .optional()
    .describe('Extra request headers: fixed text, or the value of a Worker secret.'),
  binding: CredentialName.optional().describe('An mTLS, VPC or service binding to send the requests through.'),
});
export type Endpoint = z.infer<typeof Endpoint>;

/** A release is judged on `candidate` and `stream`; the others serve baselines and drift. */
export const EndpointRole = z.enum(['candidate', 'stream', 'production', 'embeddings']);
export type EndpointRole = z.infer<typeof EndpointRole>;
