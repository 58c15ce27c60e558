#!/bin/sh
# Installs the interop servers under .cache/interop. Needs npm, python3 and go. Safe to run again.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
cache="$here/../../../.cache/interop"
mkdir -p "$cache/node"

# Each copy of a pin file is made last, so it marks a finished install of exactly those versions.
if ! cmp -s "$here/package-lock.json" "$cache/node/installed"; then
  rm -f "$cache/node/installed"
  cp "$here/package.json" "$here/package-lock.json" "$cache/node/"
  (cd "$cache/node" && npm ci --ignore-scripts --no-audit --no-fund)
  cp "$here/package-lock.json" "$cache/node/installed"
fi

for name in mcp fastmcp published; do
  pins="$here/python/$name-requirements.txt"
  if ! cmp -s "$pins" "$cache/$name/installed"; then
    rm -f "$cache/$name/installed"
    python3 -m venv "$cache/$name"
    "$cache/$name/bin/python" -m pip install --quiet --disable-pip-version-check --requirement "$pins"
    cp "$pins" "$cache/$name/installed"
  fi
done

go build -C "$here/go" -buildvcs=false -o "$cache/go-server" .
