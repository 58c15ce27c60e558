import { createHash } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { transcriptFiles } from '../../cases/files.ts';
import { ruleIdsOf } from '../../judge/define.ts';
import type { LiveCase } from '../../model/case.ts';
import { jsonText, readJson } from '../../model/json.ts';
import { packagePath } from '../../model/package.ts';
import { serverRules } from './rules/index.ts';

const FOLDERS = ['golden', 'negative'].map(packagePath);
const CACHE = packagePath('dist/cases.json');

function sourceDigest(): string {
  const hash = createHash('sha256');
  for (const file of transcriptFiles(FOLDERS)) hash.update(readFileSync(file));
  return hash.digest('hex');
}

async function parseCases(): Promise<LiveCase[]> {
  const { loadTranscripts } = await import('../../cases/load.ts');
  return loadTranscripts(FOLDERS, new Set(ruleIdsOf({ sets: serverRules }))).flatMap((transcript) =>
    'live' in transcript ? [transcript.live] : [],
  );
}

/** The build parses the built-in cases once, so that a run loads neither a YAML parser nor a validator. */
export async function writeCaseCache(): Promise<void> {
  const draft = `${CACHE}.${process.pid}`;
  writeFileSync(draft, jsonText({ digest: sourceDigest(), cases: await parseCases() }));
  renameSync(draft, CACHE);
}

export async function builtinCases(): Promise<LiveCase[]> {
  const cache = existsSync(CACHE)
    ? (readJson(readFileSync(CACHE, 'utf8')) as unknown as { digest: string; cases: LiveCase[] })
    : undefined;
  return cache?.digest === sourceDigest() ? cache.cases : parseCases();
}
