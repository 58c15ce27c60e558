// Needs test/interop/servers/install.sh to have run.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { MetaKey } from '../../src/protocol/constants.ts';
import { headerValue } from '../../src/protocol/headers.ts';
import { viewOf } from '../../src/protocol/view.ts';
import { startChild } from '../../src/transport/child.ts';
import { backendUrl, freePorts, judgedGateway } from '../gateway/rig.js';
import { ROOT } from '../support/cli.js';
import { complaints } from '../support/judged.js';

const DOCS = readFileSync(join(ROOT, 'docs/gateway.md'), 'utf8');
let run;
let wire;

const header = ({ exchange }, name) => headerValue(exchange.request.headers, name);
const behind = ({ exchange: { sentAt, endedAt } }) =>
  wire.filter(({ exchange }) => exchange.link && exchange.sentAt >= sentAt && exchange.sentAt <= endedAt);

/** The result that a backend gave for a payload. */
const given = (view) => wire.find(({ exchange }) => exchange.link && exchange.label === view.exchange.label).result;
const backendsIn = ({ result }) => [...new Set(result.tools.map(({ name }) => name.split('_')[0]))];

function expectOnlyAcknowledged(stream, notifications) {
  expect(stream.messages).toMatchObject([{ params: { notifications } }]);
  expect(wire.filter(({ exchange, method }) => exchange.link && method === 'subscriptions/listen')).toEqual([]);
}

/** What the exchange of each finding must show, read without the rule. */
const ON_THE_WIRE = {
  'error elicit.mode-supported'({ meta, result }) {
    expect(meta[MetaKey.capabilities].elicitation).toEqual({ url: {} });
    expect(result.inputRequests.confirmed.params.mode).toBe('form');
  },
  'error gateway.no-token-passthrough'(view) {
    const tokens = wire.filter(({ exchange }) => !exchange.link).map((sent) => header(sent, 'authorization'));
    expect(view.exchange.link).toBe('alpha');
    expect(tokens.filter(Boolean)).toContain(header(view, 'authorization'));
  },
  'error header.invalid-characters'(view) {
    expect(header(view, 'mcp-param-region')).toMatch(/[^ -~]/);
    expect(view).toMatchObject({ status: 200, result: { isError: false } });
  },
  'policy gateway.broken-reply': (view) => expect(view).toMatchObject({ status: 200, result: { tools: [] } }),
  'policy gateway.change-announced': (stream) => expectOnlyAcknowledged(stream, { toolsListChanged: true }),
  'policy gateway.failure-visible'(view) {
    expect(new Set(behind(view).map(({ status }) => status))).toEqual(new Set([401]));
    expect(view).toMatchObject({ status: 200, result: { tools: [] } });
  },
  'policy gateway.payload-framing'(view) {
    expect(view.exchange.label).toMatch(/^byte-order-mark in a result/);
    expect([given(view).isError, view.result.isError]).toEqual([undefined, true]);
  },
  'policy gateway.payload-results'(view) {
    expect([given(view).structuredContent, view.result.structuredContent]).toEqual([null, undefined]);
  },
  'policy gateway.payload-size'(view) {
    expect(given(view).tools[0].name).toBe('payload_1025_kib');
    expect(backendsIn(view)).toEqual(['alpha']);
  },
  'policy gateway.subscription-routed': (stream) => expectOnlyAcknowledged(stream, stream.params.notifications),
  'warning gateway.broken-reply': (view) => expect(backendsIn(view)).toEqual(['alpha']),
  'warning gateway.descriptor-kept'({ frames }) {
    expect(wire.some(({ exchange, result }) => exchange.link && result?.tools?.[1]?.conformExtra)).toBe(true);
    expect(frames[0].text).toContain('alpha_echo');
    expect(frames[0].text).not.toContain('conformExtra');
  },
  'warning gateway.failure-visible'(view) {
    expect(behind(view).map(({ exchange, status }) => `${exchange.link} ${status}`)).toContain('alpha 500');
    expect(backendsIn(view)).toEqual(['beta']);
  },
  'warning gateway.payload-results'(view) {
    expect(given(view)).toHaveProperty('futureMember');
    expect(view.frames[0].text).not.toContain('futureMember');
  },
  'warning gateway.result-validated': ({ result }) =>
    expect(result).toMatchObject({ isError: false, structuredContent: { answer: 42 } }),
  'warning tools.unknown-tool': ({ result }) => expect(result.isError).toBe(true),
};

beforeAll(async () => {
  const [port, ...backendPorts] = await freePorts(3);
  const program = ['.cache/interop/fastmcp/bin/python', 'test/real-gateways/fastmcp_gateway.py'];
  const gateway = startChild(
    [...program.map((path) => join(ROOT, path)), String(port), ...backendPorts.map(backendUrl)],
    {
      env: { ...process.env, FASTMCP_CHECK_FOR_UPDATES: 'off' },
    },
  );
  // Eight calls at once queue for about a second here, and a call that slow is not repeated.
  const choices = { timeout: 30_000, concurrency: 2, skip: [] };
  run = await judgedGateway(backendUrl(port), { backendPorts, wait: 60_000 }, choices).finally(gateway.stop);
  wire = run.recording.exchanges.map((exchange) => viewOf(exchange));
}, 900_000);

it("FastMCP's proxy has the findings and the version that the docs list", () => {
  const listed = [...DOCS.matchAll(/^\| `([\w.-]+)` \((error|policy|warning)\) \|/gm)];
  const found = complaints(run).filter((complaint) => !complaint.startsWith('info '));
  expect(found).toEqual(listed.map(([, rule, severity]) => `${severity} ${rule}`).sort());
  expect(found).toEqual(Object.keys(ON_THE_WIRE));
  expect(DOCS).toContain(`FastMCP ${wire[0].result._meta[MetaKey.serverInfo].version}`);
});

it.each(Object.keys(ON_THE_WIRE))('the wire confirms %s', (name) => {
  const { exchange } = run.findings.find(({ severity, rule }) => `${severity} ${rule}` === name);
  ON_THE_WIRE[name](wire[exchange]);
});
