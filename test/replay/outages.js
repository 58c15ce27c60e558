// Ways in which the circumstances of a sound target change, and the jobs that they happen to.
import { text } from 'node:stream/consumers';
import { runOptionsOf } from '../../src/config/resolve.ts';
import { loadJudge } from '../../src/jobs/index.ts';
import { replayThroughProxy } from '../../src/jobs/proxy/run.ts';
import { declareWindow } from '../../src/jobs/release/health/declare.ts';
import { observe } from '../../src/jobs/release/health/observe.ts';
import { parseJson } from '../../src/model/json.ts';
import { judgedReference } from '../gateway/rig.js';
import { serve, startRelay } from '../proxy/relay.js';
import { judgedTarget } from '../support/judged.js';
import { mutantHandler } from '../support/mutant.js';
import { freePort } from '../support/port.js';

const page = (status, headers) => (_, response) =>
  response.writeHead(status, { 'content-type': 'text/html', ...headers }).end('<h1>No</h1>');

const rpcError = (status, code) => async (request, response) => {
  const id = parseJson(await text(request))?.id ?? null;
  const error = { code, message: 'Kontingent aufgebraucht' };
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ jsonrpc: '2.0', id, error }));
};

/** Each answers in the target's place, and may draw on the status and code of a quota error. */
export const REFUSALS = {
  'an expired token': () => page(401, { 'www-authenticate': 'Bearer error="invalid_token"' }),
  'a firewall': () => page(403),
  'a withdrawn route': () => page(404),
  'a sign-in page': () => page(200),
  'a redirect to a sign-in page': () => page(302, { location: 'https://sign-in.invalid/' }),
  'a used-up quota': ({ status, code }) => rpcError(status, code),
};

export const BREAKDOWNS = {
  'a failing front': () => page(500),
  'a target that quits':
    () =>
    ({ socket }) =>
      socket.destroy(),
};

/** Wraps listeners so that, of the requests that it `strikes`, `answer` takes all after the first `after`. */
export function outage(answer, after, strikes = () => true) {
  const state = { seen: 0 };
  const wrap = (listener) => (request, response) =>
    (strikes(request) && state.seen++ >= after ? answer : listener)(request, response);
  return Object.assign(state, { wrap });
}

async function judgedAs(job, recording) {
  const judge = await loadJudge(job);
  return { ...judge.conclude(recording, judge.examine(recording)), recording };
}

async function serving(listener, use) {
  const server = await serve(listener);
  return use({ kind: 'http', url: server.url }, server).finally(server.close);
}

/** A real fault, which shows in the reply to the first request of every job. */
const FAULT = { edit: ({ result }) => result?.capabilities && Object.assign(result.capabilities, { logging: 1 }) };
const server = (faulty, options) => mutantHandler({ ...(faulty && FAULT), options });

async function throughProxy(hooks, upstream, wrap) {
  const originPort = await freePort();
  const relay = await startRelay(originPort, hooks, wrap);
  const options = runOptionsOf({ kind: 'http', url: relay.url }, { skip: ['proxy-payload-*'] }, {}, []);
  return judgedAs('proxy', await replayThroughProxy(options, { originPort, idle: 0, upstream }).finally(relay.close));
}

/** Each runs a job on a target that `wrap` stands in front of, and that has a real fault if it is to be `faulty`. */
export const JOBS = {
  run: (wrap, faulty) => serving(wrap(server(faulty)), (target) => judgedTarget(target)),
  'legacy run': (wrap, faulty) =>
    serving(wrap(server(faulty, { legacy: true })), (target) => judgedTarget(target, { era: 'legacy' })),
  proxy: (wrap, faulty) => throughProxy(faulty ? { message: FAULT.edit } : {}, undefined, wrap),
  "proxy's upstream": (wrap, faulty) => serving(wrap(server(faulty)), ({ url }) => throughProxy({}, url)),
  gateway(wrap, faulty) {
    const mistyping = (listener) => (request, response) => {
      const { end } = response;
      response.end = (body) => end.call(response, body?.replace?.('"ttlMs"', '"ttlms"') ?? body);
      listener(request, response);
    };
    return judgedReference({ wrap: (listener) => wrap(faulty ? mistyping(listener) : listener) });
  },
  health: (wrap, faulty) =>
    serving(wrap(server(faulty)), async (target) => {
      const window = await declareWindow({ samples: 30, rate: 1000 });
      return judgedAs('health', await observe(runOptionsOf(target, {}, {}, []), window));
    }),
};

/** The findings that fail a run, each with its case. */
export const blamed = ({ findings }) =>
  findings.filter(({ severity }) => /error|policy/.test(severity)).map((finding) => `${finding.rule} ${finding.case}`);
