name: torch-migrate
description: Find legacy PyTorch code, and annotate it or report it to code scanning.
branding:
  icon: refresh-cw
  color: orange

inputs:
  path:
    description: The folder or file to check.
    default: "."
  args:
    description: Further options, separated by spaces, such as `--from 0.3 --ignore python2`.
    default: ""
  sarif-file:
    description: Write the findings to this file as SARIF, instead of annotating them.
    default: ""
  fail:
    description: Whether findings fail the step. A failure of the tool always does.
    default: "true"
  python-version:
    description: The Python that runs the tool, 3.11 or later.
    default: "3.12"

outputs:
  status:
    description: The exit status, 0 if nothing is left and 1 if there is an edit to make or a to-do.
    value: ${{ steps.check.outputs.status }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/torch-migrate"
        "$RUNNER_TEMP/torch-migrate/bin/pip" install --quiet "$GITHUB_ACTION_PATH"

    - id: check
      shell: bash
      # Inputs reach the script as variables, so that none can be read as code.
      env:
        TARGET: ${{ inputs.path }}
        ARGS: ${{ inputs.args }}
        SARIF_FILE: ${{ inputs.sarif-file }}
        FAIL: ${{ inputs.fail }}
      run: |
        read -r -a options <<< "${ARGS//$'\n'/ }"
        check() { "$RUNNER_TEMP/torch-migrate/bin/torch-migrate" check "${options[@]}" "$@" -- "$TARGET"; }
        status=0
        if [ -n "$SARIF_FILE" ]; then
          check --format sarif > "$SARIF_FILE" || status=$?
        else
          check --format github || status=$?
        fi
        echo "status=$status" >> "$GITHUB_OUTPUT"
        if [ "$status" -ne 1 ] || [ "$FAIL" != false ]; then
          exit "$status"
        fi
