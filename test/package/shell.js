import { spawn } from 'node:child_process';
import { once } from 'node:events';

const LIMIT_MS = 300_000;

/** Runs a script in bash, which stops at the first failure: `{code, output}`. Its background jobs end with it. */
export async function bash(script, cwd, env = {}) {
  // The variables of the "npm run" that started the tests would point npm at this checkout.
  const inherited = Object.entries(process.env).filter(([name]) => !/^npm_(config_local_prefix|package_)/.test(name));
  const child = spawn('bash', ['-ec', `trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n${script}`], {
    cwd,
    env: { ...Object.fromEntries(inherited), FORCE_COLOR: undefined, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: LIMIT_MS,
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => {
      output += text;
    });
  }
  const [code] = await once(child, 'close');
  return { code, output };
}

/** The output of a script that must succeed. */
export async function succeeding(script, cwd, env) {
  const { code, output } = await bash(script, cwd, env);
  if (code !== 0) throw new Error(`${script}\nexited with ${code}:\n${output}`);
  return output;
}
