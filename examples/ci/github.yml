# Copy to .github/workflows/, and set the repository variable MCP_CONFORM_REPOSITORY to the owner/name of mcp-conform.
name: MCP conformance

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read
  security-events: write

jobs:
  conformance:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: npm ci

      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.MCP_CONFORM_REPOSITORY }}
          path: .mcp-conform
      - uses: ./.mcp-conform
        id: conform
        with:
          target: http://127.0.0.1:3000/mcp
          start: npm start

      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() && steps.conform.outputs.out }}
        with:
          name: mcp-conformance
          path: ${{ steps.conform.outputs.out }}
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && steps.conform.outputs.out }}
        with:
          sarif_file: ${{ steps.conform.outputs.out }}/report.sarif
          category: mcp-conform
