name: mcp-conform
description: Test an MCP server, proxy, gateway or client for conformance, and write the job summary.
branding:
  icon: check-circle
  color: green

inputs:
  command:
    description: run, fuzz, check, proxy, client, gateway, health or gate.
    default: run
  target:
    description: A URL, a module or a file. Leave it out when the config or `args` names the target.
  start:
    description: A shell command that starts the target, which is stopped afterwards.
  config:
    description: The config file, when it is not mcp-conform.yaml.
  baseline:
    description: A file of known findings, which do not fail the job.
  subject:
    description: The build that the target stands for. Without it, the config's `subject`, or else the commit.
  format:
    description: The reports to write. Markdown is always written, for the job summary.
    default: html,junit,sarif
  out:
    description: The folder for the evidence and the reports.
    default: reports/mcp-conform
  args:
    description: Further arguments, one on each line. No shell reads them, so they take no quotes.
  working-directory:
    description: Where to run. Other paths are relative to it.
    default: .

outputs:
  exit-code:
    description: 0 passed, 1 failed, 2 bad flags or files, 3 no verdict.
    value: ${{ steps.judge.outputs.exit-code }}
  verdict:
    description: pass, fail or inconclusive, as recorded, whatever the baseline excuses. Empty without evidence.
    value: ${{ steps.judge.outputs.verdict }}
  digest:
    description: The digest of the evidence. Empty without evidence.
    value: ${{ steps.judge.outputs.digest }}
  out:
    description: The absolute path of the folder with the evidence and the reports. Empty without evidence.
    value: ${{ steps.judge.outputs.out }}

runs:
  using: composite
  steps:
    - name: Build mcp-conform
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        npm ci --include=dev --ignore-scripts --no-audit --no-fund
        npm run --silent build

    - name: Run mcp-conform
      id: judge
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_START: ${{ inputs.start }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_SUBJECT: ${{ inputs.subject }}
        INPUT_FORMAT: ${{ inputs.format }}
        INPUT_OUT: ${{ inputs.out }}
        INPUT_ARGS: ${{ inputs.args }}
      # A cancelled job signals this process alone, so the command takes the shell's place.
      run: exec node "$GITHUB_ACTION_PATH/dist/action.js"
