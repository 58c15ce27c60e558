import { request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { Case, TRAFFIC_CASE } from '../../src/jobs/gateway/names.ts';
import { listenOn } from '../support/gateway.js';
import { backendUrl, bearer, failedRules, freePorts, judgedGateway } from './rig.js';

function stream(reply, response) {
  response.writeHead(reply.statusCode, reply.headers).flushHeaders();
  reply.pipe(response);
}

/** Offers as a gateway a proxy that hands each request to one backend as it came. `answer` carries the reply back. */
async function judgedProxy(choices, answer = stream) {
  const backendPorts = await freePorts(1);
  const { url, close } = await listenOn((incoming, response) => {
    const { method, headers } = incoming;
    const outgoing = request(backendUrl(backendPorts[0]), { method, headers }, (reply) => answer(reply, response));
    incoming.pipe(outgoing).on('error', () => response.destroy());
    response.on('close', () => outgoing.destroy());
  });
  return judgedGateway(url, { backendPorts, wait: 1 }, choices).finally(close);
}

describe('a pass-through proxy offered as a gateway', () => {
  it("fails for the user's token, and is not blamed at its back for the faults that the cases send", async () => {
    const run = await judgedProxy({ headers: bearer('a-token-of-the-user') });
    expect(run.verdict).toBe('fail');
    expect(failedRules(run)).toEqual(
      expect.arrayContaining(['gateway.no-token-passthrough', 'gateway.mismatch-stopped', 'gateway.fresh-request']),
    );
    expect(run.findings.filter(({ rule }) => rule.startsWith('client.'))).toEqual([]);
  });

  it('fails for a made-up token when the user gives none', async () => {
    expect(failedRules(await judgedProxy({ only: [TRAFFIC_CASE, Case.fresh] }))).toContain(
      'gateway.no-token-passthrough',
    );
  });
});

describe('in the legacy era', () => {
  const rounds = { era: 'legacy', only: [Case.round], timeout: 1500 };

  it('a question in the middle of a stream is answered', async () => {
    const run = await judgedProxy(rounds);
    expect(run.verdict).toBe('pass');
    expect(run.exercised).toContain('gateway.round-routed');
  });

  it('holding the stream that carries the question fails', async () => {
    const run = await judgedProxy(rounds, async (reply, response) => {
      const body = await buffer(reply).catch(() => '');
      response.writeHead(reply.statusCode, reply.headers).end(body);
    });
    expect(failedRules(run)).toEqual(['gateway.round-routed']);
  });

  it("losing the backend's Mcp-Session-Id fails", async () => {
    const run = await judgedProxy({ era: 'legacy', only: [TRAFFIC_CASE] }, (reply, response) => {
      delete reply.headers['mcp-session-id'];
      stream(reply, response);
    });
    expect(failedRules(run)).toEqual(['gateway.handshake-completed']);
  });
});
