import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parse } from 'yaml';
import { ROOT, scratch } from '../support/cli.js';

export const ACTION = parse(readFileSync(join(ROOT, 'action.yml'), 'utf8'));

/** Runs one step of the Action the way a runner does. When `cancelled` resolves, the step's own process gets SIGINT. */
export async function runStep(step, given, { workspace, actionPath = ROOT, cancelled }) {
  const input = (name) => given[name] ?? ACTION.inputs[name].default ?? '';
  const expand = (text) => text.replace(/\$\{\{ inputs\.([\w-]+) }}/g, (_, name) => input(name));
  const runner = scratch({ 'step.sh': expand(step.run), summary: '', output: '' });
  const env = {
    ...process.env,
    ...Object.fromEntries(Object.entries(step.env ?? {}).map(([name, value]) => [name, expand(value)])),
    GITHUB_SHA: 'abc123',
    GITHUB_ACTION_PATH: actionPath,
    GITHUB_STEP_SUMMARY: join(runner, 'summary'),
    GITHUB_OUTPUT: join(runner, 'output'),
  };
  const cwd = resolve(workspace, expand(step['working-directory'] ?? '.'));
  const flags = ['--noprofile', '--norc', '-eo', 'pipefail', join(runner, 'step.sh')];
  const ended = await new Promise((done) => {
    const shell = execFile('bash', flags, { cwd, env }, (error, stdout, stderr) =>
      done({ code: error?.code ?? 0, log: stdout + stderr }),
    );
    cancelled?.then(() => shell.kill('SIGINT'));
  });
  const pairs = [...readFileSync(env.GITHUB_OUTPUT, 'utf8').matchAll(/^(.*?)=(.*)$/gm)];
  const outputs = Object.fromEntries(pairs.map(([, name, value]) => [name, value]));
  return { ...ended, outputs, summary: readFileSync(env.GITHUB_STEP_SUMMARY, 'utf8') };
}
