import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const require = createRequire(import.meta.url);
const ROOT = dirname(require.resolve('mcp-conform/package.json'));

/** A file of this package. */
export function packagePath(relative: string): string {
  return join(ROOT, relative);
}

export const { name: TOOL_NAME, version: TOOL_VERSION } = require(packagePath('package.json')) as {
  name: string;
  version: string;
};

declare const SOURCE_DIGEST: string | undefined;

/** The build fills in a digest of the sources, so that two builds of one version can be told apart. */
export const TOOL_BUILD = typeof SOURCE_DIGEST === 'string' ? SOURCE_DIGEST : 'unbuilt';
