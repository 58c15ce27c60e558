import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { placesOf } from '../proxy/relay.js';
import { ROOT, runCli, scratch } from '../support/cli.js';
import { freePort } from '../support/port.js';

/** How often each set-up is run. */
const RUNS = Number(process.env.PROXY_RUNS ?? 1);
const [IN, OUT] = ['ingress-to-origin', 'origin-to-egress'];

function edited(file, replacements) {
  let text = readFileSync(join(ROOT, 'examples/proxies', file), 'utf8');
  for (const [from, to] of Object.entries(replacements)) {
    if (!text.includes(from)) throw new Error(`${file} does not hold ${from}`);
    text = text.replace(from, () => to);
  }
  return text;
}

const nginx = (replacements = {}) => ({
  text: edited('nginx.conf', replacements),
  start: 'nginx -p "$PWD" -c conf -e stderr',
});
const haproxy = (replacements = {}) => ({ text: edited('haproxy.cfg', replacements), start: 'haproxy -f conf' });
const caddy = (replacements = {}) => ({
  text: edited('Caddyfile', replacements),
  start: 'XDG_CONFIG_HOME="$PWD" XDG_DATA_HOME="$PWD" caddy run --adapter caddyfile --config conf',
});
const traefik = (replacements = {}, flags = '') => ({
  text: edited('traefik.yml', replacements),
  // It knows a file's format by its name.
  start: `cp conf conf.yml && traefik --global.checkNewVersion=false --entryPoints.web.address=127.0.0.1:8080 --providers.file.filename=conf.yml ${flags}`,
});
const withMiddleware = (middleware) =>
  traefik({
    'service: mcp': 'service: mcp\n      middlewares: [added]',
    '  services:': `  middlewares: { added: ${JSON.stringify(middleware)} }\n  services:`,
  });
const inReverseProxy = (lines) => caddy({ '127.0.0.1:9000': `127.0.0.1:9000 {\n${lines}\n}` });
const UNBUFFERED = 'proxy_buffering off;';
const inLocation = (lines, more) => nginx({ [UNBUFFERED]: lines, ...more });
const inBackend = (line) => haproxy({ '  server origin': `  ${line}\n  server origin` });
const errorPage = (rule) =>
  inLocation(`proxy_intercept_errors on; error_page 400 404 ${rule} /err.html;`, {
    'location / {': 'location = /err.html { default_type text/html; return 200 "<h1>Error</h1>"; } location / {',
  });
const twoHops = (outer) =>
  nginx({
    'listen 127.0.0.1:8080;': `listen 127.0.0.1:8080; underscores_in_headers on; location / { proxy_pass http://127.0.0.1:8081; ${outer} } } server { listen 127.0.0.1:8081;`,
    [UNBUFFERED]: '',
    'proxy_pass_header X-Accel-Buffering;': '',
  });
const IGNORE = 'proxy_ignore_headers X-Accel-Buffering;';
const GZIP = 'gzip on; gzip_types text/event-stream;';
const HTTP_1_0 = { 'proxy_http_version 1.1;': 'proxy_http_version 1.0;' };

async function judge({ text, start }) {
  const ports = { 8080: await freePort(), 8081: await freePort(), 9000: await freePort() };
  const moved = (words) => words.replace(/(?<=127\.0\.0\.1:)\d+/g, (port) => ports[port]);
  const cwd = scratch({ conf: moved(text) });
  // Started by root, nginx works as another user.
  chmodSync(cwd, 0o755);
  const args = [
    'proxy',
    `http://127.0.0.1:${ports[8080]}/mcp`,
    '--origin-port',
    String(ports[9000]),
    '--start',
    moved(start),
  ];
  return runCli(args, { cwd, env: { PATH: `${process.env.PATH}:/usr/sbin:${join(ROOT, '.cache/traefik/bin')}` } });
}

const GOOD = {
  'the nginx example': nginx(),
  'the HAProxy example': haproxy(),
  'the Caddy example': caddy(),
  'the Traefik example': traefik(),
  'Traefik that compresses and flushes': withMiddleware({ compress: { minResponseBodyBytes: 1 } }),
  'nginx with buffering on, which the origin turns off': inLocation('proxy_buffering on;'),
  'nginx that intercepts errors but has no error page': inLocation('proxy_intercept_errors on;'),
  'nginx that compresses and flushes': inLocation(GZIP),
  'HAProxy that delays events a little and checks health': haproxy({
    'option http-no-delay': '',
    '127.0.0.1:9000': '127.0.0.1:9000 check inter 300\n  option httpchk',
  }),
};

const MISTAKES = {
  'nginx error_page': [errorPage(''), `proxy.error-collapsed ${OUT}`, 'proxy_intercept_errors'],
  'nginx error_page =200': [errorPage('=200'), `proxy.error-collapsed ${OUT}`, 'proxy_intercept_errors'],
  'HAProxy http-response return': [
    inBackend('http-response return status 500 content-type text/html string "<h1>Error</h1>" if { status 400 404 }'),
    `proxy.error-collapsed ${OUT}`,
    'http-response return',
  ],
  'nginx buffering over HTTP/1.0': [
    inLocation(IGNORE, HTTP_1_0),
    `proxy.stream-buffered ${OUT}`,
    'proxy_buffering off',
  ],
  'two nginx hops': [twoHops('proxy_http_version 1.0;'), `proxy.stream-buffered ${OUT}`, 'proxy_buffering off'],
  'HAProxy wait-for-body': [
    inBackend('http-response wait-for-body time 30s'),
    `proxy.stream-buffered ${OUT}`,
    'wait-for-body',
  ],
  'nginx proxy_set_header': [
    inLocation('proxy_set_header Mcp-Method "";'),
    `proxy.request-header ${IN}`,
    'proxy_set_header',
  ],
  'nginx proxy_pass_request_headers off': [
    inLocation('proxy_pass_request_headers off;'),
    `proxy.request-header ${IN}`,
    'proxy_pass_request_headers',
  ],
  'HAProxy del-header': [inBackend('http-request del-header Mcp- -m beg'), `proxy.request-header ${IN}`, 'del-header'],
  'nginx without underscores_in_headers': [
    nginx({ 'underscores_in_headers on;': '' }),
    `proxy.forward-unknown-param ${IN}`,
    'underscores_in_headers on',
  ],
  'nginx gzip with buffering': [inLocation(GZIP + IGNORE), `proxy.stream-buffered ${OUT}`, 'gzip_types'],
  'nginx gzip on a second hop': [
    twoHops(`proxy_http_version 1.1; ${GZIP}`),
    `proxy.stream-buffered ${OUT}`,
    'gzip_types',
  ],
  'Caddy header_up': [inReverseProxy('header_up -Mcp-*'), `proxy.request-header ${IN}`, 'header_up'],
  'Caddy handle_response': [
    inReverseProxy('@refused status 400 404\nhandle_response @refused {\nrespond "Error" 500\n}'),
    `proxy.error-collapsed ${OUT}`,
    'handle_response',
  ],
  'Caddy write timeout': [
    caddy({ 'admin off': 'admin off\nservers {\ntimeouts {\nwrite 1s\n}\n}' }),
    `proxy.stream-cut ${OUT}`,
    'write under timeouts',
  ],
  'Traefik writeTimeout': [
    traefik({}, '--entryPoints.web.transport.respondingTimeouts.writeTimeout=1s'),
    `proxy.stream-cut ${OUT}`,
    'respondingTimeouts.writeTimeout',
  ],
  'Traefik buffering': [
    withMiddleware({ buffering: { maxRequestBodyBytes: 2_000_000 } }),
    `proxy.stream-buffered ${OUT}`,
    'buffering middleware',
  ],
  'Traefik customRequestHeaders': [
    withMiddleware({ headers: { customRequestHeaders: { 'Mcp-Method': '' } } }),
    `proxy.request-header ${IN}`,
    'customRequestHeaders',
  ],
  'Traefik customResponseHeaders': [
    withMiddleware({ headers: { customResponseHeaders: { 'WWW-Authenticate': '' } } }),
    `proxy.response-header ${OUT}`,
    'customResponseHeaders',
  ],
  'Traefik errors': [
    withMiddleware({ errors: { status: ['400-404'], service: 'noop@internal' } }),
    `proxy.error-collapsed ${OUT}`,
    'errors middleware',
  ],
  'nginx proxy_read_timeout 1s': [
    nginx({ 'timeout 1h': 'timeout 1s' }),
    `proxy.stream-cut ${OUT}`,
    'proxy_read_timeout',
  ],
};

describe.concurrent.each(Array.from({ length: RUNS }, (_, index) => index + 1))('run %i', () => {
  it.each(Object.entries(GOOD))('%s passes', async (_, proxy) => {
    const { code, evidence, stdout, stderr } = await judge(proxy);
    expect(code, stdout + stderr).toBe(0);
    expect([evidence.reason, placesOf(evidence)]).toEqual([undefined, []]);
  });

  it.each(Object.entries(MISTAKES))('%s fails', async (_, [proxy, place, setting]) => {
    const { code, evidence } = await judge(proxy);
    const found = evidence.findings.filter(({ rule, boundary }) => `${rule} ${boundary}` === place);
    expect(found.map(({ fix }) => fix)).toContainEqual(expect.stringContaining(setting));
    expect(placesOf(evidence).filter((other) => / (origin|undefined)$/.test(other))).toEqual([]);
    expect(code).toBe(1);
  });
});
