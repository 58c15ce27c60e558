#!/bin/sh
# Installs Traefik, which Debian lacks, into .cache/traefik. Needs micromamba.
set -eu
place="$(cd "$(dirname "$0")/../.." && pwd)/.cache/traefik"
[ -x "$place/bin/traefik" ] || micromamba create --quiet -y -p "$place" -c conda-forge traefik=3.7.1
