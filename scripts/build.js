// Bundles src/ into dist/. With --release it starts from an empty dist/ and adds the type declarations.
import { execSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createJiti } from 'jiti';
import { build } from 'rolldown';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const release = process.argv.includes('--release');
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const jiti = createJiti(import.meta.url);
const { save } = await jiti.import('../src/yaml/files.ts');

// Each file costs start-up time, so what every run needs is kept in a few. A group takes in what its roots import.
const GROUPS = {
  engine: ['config/resolve', 'config/headers', 'jobs/server/run', 'evidence/seal', 'report/terminal/index'],
  command: ['jobs/server/command', 'cli/job-command'],
  http: ['transport/http/index'],
};
const groups = Object.entries(GROUPS).map(([name, roots]) => ({
  name,
  test: (id) => roots.some((root) => id === resolve(`src/${root}.ts`)),
}));

// Evidence names its judge by this, so that `verify` knows when other rules made it.
const sources = readdirSync('src', { recursive: true }).filter((file) => file.endsWith('.ts'));
const texts = sources.sort().map((file) => readFileSync(`src/${file}`, 'utf8'));
const SOURCE_DIGEST = JSON.stringify(`sha256:${hash('sha256', texts.join('\0'))}`);

const common = { platform: 'node', external: (id) => id.match(/^(@[^/]+\/)?[^/]+/)?.[0] in dependencies, write: false };
// Bundled alone, so that it starts without loading the engine.
const host = await build({ ...common, input: './src/transport/in-process/host.ts' });
const { output } = await build({
  ...common,
  input: {
    cli: './src/cli/main.ts',
    action: './src/cli/action.ts',
    index: './src/index.ts',
    reference: './src/reference/server/index.ts',
  },
  transform: { define: { SOURCE_DIGEST } },
  checks: { ineffectiveDynamicImport: false },
  output: { chunkFileNames: '[name].[hash].js', codeSplitting: { groups } },
});

if (release) rmSync('dist', { recursive: true, force: true });
mkdirSync('dist', { recursive: true });
// Chunks go first and old ones stay, so a command that runs during a build finds every file it needs.
for (const { fileName, code } of [...host.output, ...output].toSorted((a, b) => a.isEntry - b.isEntry))
  save(`dist/${fileName}`, code);

const { writeCaseCache } = await jiti.import('../src/jobs/server/builtin.ts');
await writeCaseCache();

if (release) execSync('tsc --declaration --emitDeclarationOnly --noCheck --outDir dist/types', { stdio: 'inherit' });
