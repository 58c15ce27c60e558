# Copy to .github/workflows/, and set these in the repository:
# - the variable MCP_CONFORM_REPOSITORY: the owner/name of mcp-conform
# - the variable MCP_CONFORM_REF: the commit of mcp-conform to use, in full, so that the gate changes only when you say
# - if that repository is private, the secret MCP_CONFORM_TOKEN: a token that may read its contents
name: MCP conformance

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read
  # Code scanning needs this one in a private repository.
  actions: read
  security-events: write

jobs:
  conformance:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: npm ci

      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.MCP_CONFORM_REPOSITORY }}
          ref: ${{ vars.MCP_CONFORM_REF || 'set-MCP_CONFORM_REF' }}
          token: ${{ secrets.MCP_CONFORM_TOKEN || github.token }}
          persist-credentials: false
          path: .mcp-conform
      - uses: ./.mcp-conform
        id: conform
        with:
          target: http://127.0.0.1:3000/mcp
          start: npm start

      # A run that was cancelled or timed out leaves the evidence so far.
      - uses: actions/upload-artifact@v5
        if: ${{ always() && steps.conform.outputs.out }}
        with:
          name: mcp-conformance
          path: ${{ steps.conform.outputs.out }}
      # A private repository needs GitHub Code Security for this step. Without that, remove it: it would fail the job.
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && steps.conform.outputs.out }}
        with:
          sarif_file: ${{ steps.conform.outputs.out }}/report.sarif
          category: mcp-conform
