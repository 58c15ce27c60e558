// The step of the GitHub Action. It is the process that the runner signals, so a cancelled job still gets its evidence.
import { appendFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { annotations } from '../report/annotations.ts';
import { write as markdown } from '../report/markdown.ts';
import { outlineOf } from '../report/outline.ts';
import { Exit } from './exit.ts';
import { main } from './main.ts';
import { print } from './output.ts';
import { wrapper } from './wrapper.ts';

const input = (name: string): string => process.env[`INPUT_${name.toUpperCase()}`] ?? '';
const addToSummary = (text: string): void => appendFileSync(process.env.GITHUB_STEP_SUMMARY as string, text);
const setOutput = (name: string, value: string | number): void =>
  appendFileSync(process.env.GITHUB_OUTPUT as string, `${name}=${value}\n`);

const words = [
  input('command') || 'run',
  `--out=${input('out') || 'reports/mcp-conform'}`,
  `--format=markdown,${input('format')}`,
  ...['start', 'config', 'baseline', 'subject'].filter(input).map((name) => `--${name}=${input(name)}`),
  input('target'),
  ...input('args')
    .split('\n')
    .map((line) => line.trim()),
].filter(Boolean);

let hasEvidence = false;
wrapper.subject = process.env.GITHUB_SHA;
wrapper.finished = (evidence, job, out) => {
  hasEvidence = true;
  const outline = outlineOf(evidence, job);
  addToSummary(markdown(outline));
  setOutput('verdict', evidence.verdict);
  setOutput('digest', evidence.digest);
  setOutput('out', resolve(out));
  print(annotations(outline));
};

process.on('exit', (chosen) => {
  // A step that judged nothing, as with --help, must not pass.
  const code = hasEvidence || chosen !== Exit.pass ? chosen : Exit.inconclusive;
  if (!hasEvidence) addToSummary(`## ⚠️ mcp-conform could not run (exit ${code}): see the log of the step\n`);
  setOutput('exit-code', code);
  process.exitCode = code;
});

await main(words);
