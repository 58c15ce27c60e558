#!/bin/sh
# Installs the independent readers that the report tests use into .cache/reports.
# Needs python3, npm and micromamba. Chromium is taken from $CHROMIUM or the PATH.
set -eu
cache="$(cd "$(dirname "$0")/../.." && pwd)/.cache/reports"
mkdir -p "$cache"

python3 -m venv "$cache/python"
"$cache/python/bin/pip" install --quiet junitparser==5.0.3 cmarkgfm==2025.10.22
npm install --prefix "$cache/node" --no-audit --no-fund --silent @microsoft/sarif-multitool@5.7.0 axe-core@4.14.1
[ -x "$cache/conda/bin/actionlint" ] || micromamba create --quiet -y -p "$cache/conda" -c conda-forge actionlint shellcheck
