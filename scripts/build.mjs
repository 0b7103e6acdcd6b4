// Bundles the command, the two Workers and the client into dist/.
import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { noticesFor } from './notices.mjs';

const shared = { bundle: true, format: 'esm', target: 'es2024', outdir: 'dist', logLevel: 'warning', metafile: true };

const command = {
  entryPoints: { cli: 'src/cli/main.ts', 'table-thread': 'src/cli/episodes/table-thread.ts' },
  platform: 'node',
  // Each command's code loads only when it runs, which keeps start-up short.
  splitting: true,
  chunkNames: '[name]-[hash]',
  mainFields: ['module', 'main'],
  external: ['miniflare', 'fs-native-extensions'],
  // Bundled CommonJS libraries call require() for Node's own modules.
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
};

const workers = {
  entryPoints: { api: 'functions/api.ts', verifier: 'functions/verifier.ts' },
  platform: 'browser',
  conditions: ['workerd', 'worker'],
  // workerd has zstd built in, so the WebAssembly decoder is never loaded there.
  external: ['cloudflare:workers', 'node:*', 'zstddec'],
};

const client = { entryPoints: { client: 'src/client/index.ts' }, platform: 'node', external: ['zod'] };

rmSync('dist', { recursive: true, force: true });
const built = await Promise.all([command, workers, client].map((options) => build({ ...shared, ...options })));
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', noticesFor(built.map(({ metafile }) => metafile)));
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'src/client'], { stdio: 'inherit' });
