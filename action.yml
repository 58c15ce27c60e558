name: mcp-conform
description: Test an MCP server, proxy, gateway or client for conformance, and write the job summary.
branding:
  icon: check-circle
  color: green

inputs:
  command:
    description: run, check, proxy, client, gateway, health or gate.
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
    description: The build that the target stands for.
    default: ${{ github.sha }}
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
      run: |
        out="${INPUT_OUT:-reports/mcp-conform}"
        words=("${INPUT_COMMAND:-run}" "--out=$out" "--format=markdown,$INPUT_FORMAT")
        [ -z "$INPUT_START" ] || words+=("--start=$INPUT_START")
        [ -z "$INPUT_CONFIG" ] || words+=("--config=$INPUT_CONFIG")
        [ -z "$INPUT_BASELINE" ] || words+=("--baseline=$INPUT_BASELINE")
        [ -z "$INPUT_SUBJECT" ] || words+=("--subject=$INPUT_SUBJECT")
        [ -z "$INPUT_TARGET" ] || words+=("$INPUT_TARGET")
        while read -r word; do
          [ -z "$word" ] || words+=("$word")
        done <<< "${INPUT_ARGS//$'\r'/}"

        # An earlier run's report must not stand for this one.
        has_report() { head -n 1 -- "$out/report.md" 2>/dev/null | grep -q '^## [^ ]* mcp-conform '; }
        if has_report; then rm -- "$out/report.md"; fi
        code=0
        node "$GITHUB_ACTION_PATH/bin/mcp-conform.js" "${words[@]}" || code=$?

        if has_report; then
          cat -- "$out/report.md" >> "$GITHUB_STEP_SUMMARY"
          node -e '
            const out = path.resolve(process.argv[1]);
            const { verdict, digest } = require(path.join(out, "evidence.json"));
            console.log(["verdict=" + verdict, "digest=" + digest, "out=" + out].join("\n"));
          ' -- "$out" >> "$GITHUB_OUTPUT"
        else
          [ "$code" -ne 0 ] || code=3
          echo "## ⚠️ mcp-conform could not run (exit $code): see the log of the step" >> "$GITHUB_STEP_SUMMARY"
        fi
        echo "exit-code=$code" >> "$GITHUB_OUTPUT"
        exit "$code"
