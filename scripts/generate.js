import { mkdirSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { createJiti } from 'jiti';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const { generatedFiles } = await createJiti(import.meta.url).import('./generated.js');
mkdirSync('schemas', { recursive: true });
for (const [path, text] of Object.entries(await generatedFiles())) writeFileSync(path, text);
