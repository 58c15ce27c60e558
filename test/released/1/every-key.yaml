# Every key of docs/config.md but `stdio`, which cannot stand beside `target` and is in stdio.yaml.
version: 1
target: http://127.0.0.1:${PORT}/mcp
path: /mcp
start: node "${SERVER}" ${PORT}
headers: { X-Team: weather }
tls: { ca: tls/ca.pem, cert: tls/cert.pem, key: tls/key.pem }
timeout: 14000
startTimeout: 60000
era: fallback
legacyAllowlist: ["http://127.0.0.1:*"]
profile: hardened
only: [golden-discover, golden-list-*, forecast-*, first-*]
skip: [golden-list-any-*, policy.*]
failOn: warning
calls: read-only
cases: [cases]
onlyCases: false
concurrency: 2
subject: 1.5.0
redact: [city]
limits:
  responseBytes: 1000000
  runBytes: 9000000
  streamEvents: 100
  pages: 10
  nesting: 50
  schemaMs: 5000
  storedBodyBytes: 100000
  sample: 5
  transcriptBytes: 200000
format: [html, junit, sarif, markdown]
out: out
baseline: baseline.yaml
pins: pins.yaml
tools:
  forecast:
    call: true
    arguments: { city: Oslo }
  deploy:
    call: false
    answers: { confirm: { action: accept } }
    failingArguments: { build: none }
    otherArguments: { build: other }
    slow: { build: large }
    cancelWitness: forecast
    rateLimit: 10
    changes: [tools, prompts, resources]
    endsSubscriptions: true
    protectedState: true
    stateLifetimeMs: 1000
    singleUse: true
    refPort: 9003
    upstreamPort: 9004
prompts:
  greet: { arguments: {}, answers: { confirm: { action: decline } } }
resources: ["weather://notes"]
secondIdentity:
  headers: { Authorization: Bearer made-up-second }
  forbiddenTools: [forecast]
  hiddenValues: [classified]
  ownsNoTasks: true
auth:
  oauth: false
  expiredToken: made-up-expired
  foreignAudienceToken: made-up-foreign
  upperCaseAudienceToken: made-up-upper
  disposableToken: made-up-disposable
  narrowToken: made-up-narrow
  broaderToken: made-up-broader
  scopedTool: forecast
  upstreamCredentials: [made-up-upstream]
internalErrors: [{ method: prompts/get, params: { name: broken } }]
outsideResources: ["weather://../outside"]
forbiddenOrigin: https://forbidden.example
local: true
secrets: [made-up-secret]
proxy:
  originPort: 9000
  originHost: 127.0.0.1
  upstream: http://127.0.0.1:3000/mcp
  idle: 0
  streamWait: 1000
  readsBody: true
  routesOnHeaders: true
client:
  role: intermediary
  probes: { ours: [node, probe.js] }
  cases: [scenarios]
gateway:
  backendPorts: [9001, 9002]
  backendHost: 127.0.0.1
  legacyBackend: true
  wait: 5000
  refresh: 5000
  pins: true
  roles: true
  rateLimit: 10
health:
  samples: 4
  duration: 0
  rate: 100
  maxErrorRate: 0.01
  percentile: 90
  maxLatency: 10s
  maxFirstEvent: 10s
  tools: [forecast]
  figures: figures.yaml
  maxResources: { cpu: 0.8 }
  against: evidence/health.json
  maxRegression: { latency: 1000, errorRate: 0, resources: 0.5 }
