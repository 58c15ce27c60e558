// Loads a target's module. Runs in the host's process.
import { existsSync, readFileSync } from 'node:fs';
import Module from 'node:module';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Jiti } from 'jiti';
import { isFile, needsCompiling, upFrom } from '../resolve/ways.ts';

/** TypeScript lets "./view.js" mean view.tsx. jiti does not, and asks Node's resolver last. */
function findTsxByItsJsName(): void {
  const loader = Module as unknown as { _resolveFilename(name: string, ...rest: unknown[]): string };
  const resolve = loader._resolveFilename.bind(loader);
  loader._resolveFilename = (name, ...rest) => {
    try {
      return resolve(name, ...rest);
    } catch (error) {
      try {
        return resolve(name.replace(/\.js$/, '.tsx'), ...rest);
      } catch {
        throw error;
      }
    }
  };
}

export async function compilerFor(file: string): Promise<Jiti> {
  if (needsCompiling(file)) findTsxByItsJsName();
  const nearest = (name: string) =>
    upFrom(dirname(file))
      .map((folder) => join(folder, name))
      .find(isFile);
  const [tsconfig, manifest] = [nearest('tsconfig.json'), nearest('package.json')];
  const settings = tsconfig ? readFileSync(tsconfig, 'utf8') : '';
  const setting = (name: string) => new RegExp(`^(?!\\s*//).*"${name}"\\s*:\\s*"([^"]+)"`, 'm').exec(settings)?.[1];
  const importSource = setting('jsxImportSource');
  const modules = manifest && join(dirname(manifest), 'node_modules');
  const { createJiti } = await import('jiti');
  return createJiti(pathToFileURL(file).href, {
    tsconfigPaths: tsconfig ?? false,
    jsx:
      importSource || setting('jsx')?.startsWith('react-jsx')
        ? { runtime: 'automatic', importSource }
        : { pragma: setting('jsxFactory'), pragmaFrag: setting('jsxFragmentFactory') },
    // Left to itself, jiti would keep the compiled code in the temporary folder that all users share.
    fsCache: modules && existsSync(modules) ? join(modules, '.cache/mcp-conform') : false,
  });
}

export async function importFile(file: string): Promise<unknown> {
  return needsCompiling(file) ? (await compilerFor(file)).import(file) : import(pathToFileURL(file).href);
}

/** Runs a TypeScript file so that it finds itself to be the program, in whichever way it asks. */
export async function runAsMain(file: string): Promise<void> {
  process.argv.splice(1, Number.POSITIVE_INFINITY, file);
  const source = readFileSync(file, 'utf8').replace(/require\.main\s*===?\s*module\b|import\.meta\.main\b/g, 'true');
  await (await compilerFor(file)).evalModule(source, { filename: file, async: true });
}
