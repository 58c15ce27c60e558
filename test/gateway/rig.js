import { runOptionsOf } from '../../src/config/resolve.ts';
import { descriptorDigest } from '../../src/evidence/pins.ts';
import { BACKEND_NAMES, TOOL_PAGES, toolDescriptor } from '../../src/jobs/gateway/catalogue.ts';
import { replayGateway } from '../../src/jobs/gateway/run.ts';
import { loadJudge, verify } from '../../src/jobs/index.ts';
import { startGateway } from '../support/gateway.js';
import { freePort } from '../support/port.js';
import { seal } from '../support/seal.js';

export const bearer = (token) => ({ Authorization: `Bearer ${token}` });
export const backendUrl = (port) => `http://127.0.0.1:${port}/mcp`;
export const freePorts = (count = 2) => Promise.all(Array.from({ length: count }, freePort));

function pinsOf(backend) {
  const descriptors = TOOL_PAGES.flat().map((kind) => toolDescriptor(backend, kind));
  return descriptors.map((descriptor) => ({ name: descriptor.name, digest: descriptorDigest(descriptor), descriptor }));
}

/** The features that `referenceSettings` gives a gateway, as the suite's config states them. */
export const FEATURES = { pins: true, roles: true, rateLimit: 10 };

/** Options of `gatewayConfig` for the reference gateway in front of the scripted backends. */
export function referenceSettings(ports, { legacyBackend = false } = {}) {
  const backends = ports.map((port, index) => {
    const name = BACKEND_NAMES[index];
    const legacy = legacyBackend && index === ports.length - 1;
    return [name, { url: backendUrl(port), pins: pinsOf(name), token: `${name}-backend-credential`, legacy }];
  });
  const everything = { tools: ['*'], prompts: ['*'], resources: ['*'] };
  return {
    backends: Object.fromEntries(backends),
    policy: {
      version: 'test-1',
      roles: { admin: [everything], reader: [{ ...everything, except: ['*_admin', '*alpha_prompt', '*alpha/note'] }] },
    },
    limits: [{ tools: ['*_metered'], calls: 3, perMs: 600_000 }],
  };
}

export const CORPUS_CASES = ['gateway-payload-*', 'gateway-broken-reply'];

/** Lets the reference gateway list the tools of the corpus. */
export const UNPINNED = { gateway: { pins: false }, replace: () => ({ isPinned: () => true }) };

/** Runs the suite against a URL and judges it: the judgement and its `recording`. `skip: []` adds the corpus. */
export async function judgedGateway(url, gateway, { facts = {}, headers = {}, ...choices } = {}) {
  const skip = choices.only ? [] : CORPUS_CASES;
  const options = runOptionsOf({ kind: 'http', url }, { skip, ...choices }, facts, Object.entries(headers));
  const recording = await replayGateway(options, gateway);
  const judge = await loadJudge('gateway');
  return { ...judge.conclude(recording, judge.examine(recording)), recording };
}

export const asAliceAndBob = (tokens) => ({
  headers: bearer(tokens.alice),
  facts: { secondIdentity: { headers: bearer(tokens.bob) } },
});

/** The same against the reference gateway. */
export async function judgedReference({ backends = 2, gateway = {}, replace, wrap, ...choices } = {}) {
  const backendPorts = await freePorts(backends);
  const { url, tokens, close } = await startGateway({ ...referenceSettings(backendPorts, gateway), replace, wrap });
  try {
    return await judgedGateway(
      url,
      { backendPorts, ...FEATURES, ...gateway },
      { ...asAliceAndBob(tokens), ...choices },
    );
  } finally {
    await close();
  }
}

/** The rules whose findings fail a run. */
export function failedRules({ findings }) {
  return [
    ...new Set(
      findings.filter(({ severity }) => severity === 'error' || severity === 'policy').map(({ rule }) => rule),
    ),
  ].sort();
}

/** The evidence of a run, with what `verify` makes of it. */
export async function sealedAndVerified({ recording }) {
  const { evidence } = await seal(recording);
  return { evidence, verification: await verify(JSON.parse(JSON.stringify(evidence))) };
}

export const portFlags = (ports) => ports.flatMap((port) => ['--backend-port', String(port)]);

/** The text of a config file that tests a gateway with `referenceSettings` under the hardened profile. */
export function suiteConfig(tokens) {
  const { headers, facts } = asAliceAndBob(tokens);
  return JSON.stringify({ profile: 'hardened', headers, ...facts, gateway: FEATURES });
}
