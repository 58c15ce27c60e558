import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { runCli } from '../support/cli.js';
import { mutantHandler } from '../support/mutant.js';

export async function serve(listener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/mcp`;
}

/** Runs the command line against a listener. It must reach a named outcome within a 512 MB heap, and its evidence verify. */
export async function against(listener, ...flags) {
  const env = { NODE_OPTIONS: '--max-old-space-size=512' };
  const run = await runCli(['run', await serve(listener), '--format', 'html,junit', ...flags], { env });
  expect(run.stderr).toBe('');
  expect(run.evidence.results.filter(({ outcome }) => outcome === 'harness-error')).toEqual([]);
  expect((await runCli(['verify', join(run.out, 'evidence.json')], { env })).code).toBe(0);
  const broken = run.evidence.findings.filter(({ severity }) => severity === 'error').map(({ rule }) => rule);
  return { code: run.code, ...run.evidence, broken: [...new Set(broken)] };
}

/** A correct server, except for what it does with requests of one method. */
export function except(method, misbehave) {
  const correct = mutantHandler();
  return (request, response) =>
    (method === '*' || request.headers['mcp-method'] === method ? misbehave : correct)(request, response);
}

export const whoami = (descriptor, result) =>
  mutantHandler({
    results: {
      'tools/list': ({ tools }) => Object.assign(tools.find(({ name }) => name === 'whoami') ?? {}, descriptor),
      'tools/call': (served, { tool }) => tool === 'whoami' && Object.assign(served, result),
    },
  });
