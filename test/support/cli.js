import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const BIN = join(ROOT, 'bin/mcp-conform.js');

const JUDGING = ['run', 'fuzz', 'check', 'proxy', 'client', 'gateway', 'health', 'gate'];
const folders = [];
const running = new Set();

/** Stops the commands that still run, and removes the temporary folders. */
export async function cleanUp() {
  await Promise.all([...running].map((command) => command.stop()));
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true });
}

/** A temporary folder that holds `files`, a map of path to content. It is removed after the test file. */
export function scratch(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'mcp-conform-'));
  folders.push(folder);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/**
 * Starts the built command line. A judging command without `--out` gets a temporary folder, unless `out` is false.
 * Returns `{child, done, waitFor(pattern), stop(signal)}`; `done` and `stop` resolve to what `runCli` returns.
 */
export function startCli(args, { cwd = ROOT, env = {}, input, out: addOut = true } = {}) {
  const needsOut = addOut && JUDGING.includes(args[0]) && !args.includes('--out');
  const words = needsOut ? [args[0], '--out', scratch(), ...args.slice(1)] : args;
  const out = words.includes('--out') ? resolve(cwd, words[words.indexOf('--out') + 1]) : undefined;
  const child = spawn(process.execPath, [BIN, ...words], {
    cwd,
    env: { ...process.env, FORCE_COLOR: undefined, NO_COLOR: undefined, ...env },
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
      child.emit('output');
    });
  }
  child.stdin.on('error', () => {});
  if (input !== undefined) child.stdin.end(input);

  const done = new Promise((finished) => {
    child.on('close', (code, signal) => {
      running.delete(command);
      const file = out && join(out, 'evidence.json');
      const evidence = file && existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
      finished({ code, signal, ...output, evidence, out });
    });
  });
  const command = {
    child,
    done,
    /** Resolves to the first match in stdout or stderr. */
    waitFor: (pattern) =>
      new Promise((found, failed) => {
        const look = () => {
          const match = pattern.exec(output.stdout) ?? pattern.exec(output.stderr);
          if (match) found(match);
        };
        child.on('output', look);
        look();
        done.then(() => failed(new Error(`it ended without printing ${pattern}:\n${output.stdout}${output.stderr}`)));
      }),
    stop(signal = 'SIGTERM') {
      child.kill(signal);
      return done;
    },
  };
  running.add(command);
  return command;
}

/** Runs the built command line to its end: `{code, stdout, stderr, evidence, out}`. */
export function runCli(args, options = {}) {
  return startCli(args, { input: '', ...options }).done;
}
