import { readFileSync } from 'node:fs';
import { packagePath } from './paths.ts';

export const { name: TOOL_NAME, version: TOOL_VERSION } = JSON.parse(
  readFileSync(packagePath('package.json'), 'utf8'),
) as { name: string; version: string };
