// Bundles src/ into dist/. With --release it starts from an empty dist/ and adds the type declarations.
import { execSync } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { createJiti } from 'jiti';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const release = process.argv.includes('--release');
const jiti = createJiti(import.meta.url);
const { writeAtomically } = await jiti.import('../src/evidence/files.ts');

const { outputFiles } = await build({
  entryPoints: { cli: 'src/cli/main.ts', index: 'src/index.ts', reference: 'src/reference/server/index.ts' },
  outdir: 'dist',
  chunkNames: '[name].[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  packages: 'external',
  write: false,
}).catch(() => process.exit(1));

if (release) rmSync('dist', { recursive: true, force: true });
mkdirSync('dist', { recursive: true });
// Chunks go first and old ones stay, so a command that runs during a build finds every file it needs.
const isEntry = ({ path }) => !/\.\w{8}\.js$/.test(path);
for (const { path, text } of outputFiles.toSorted((a, b) => isEntry(a) - isEntry(b))) writeAtomically(path, text);

const { writeCaseCache } = await jiti.import('../src/transcript/builtin.ts');
await writeCaseCache();

if (release) execSync('tsc --declaration --emitDeclarationOnly --noCheck --outDir dist/types', { stdio: 'inherit' });
