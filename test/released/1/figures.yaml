version: 1
source: prometheus
subject: 1.5.0
from: 2026-12-29T10:38:02Z
to: 2026-12-29T10:48:01Z
traffic:
  samples: 18234
  errors: 0
  latencyMs: { p50: 41, p90: 120, p95: 180, p99: 300 }
resources: { cpu: 0.62 }
