name: asvbot
description: Compares a pull request's asv benchmarks with its base, and says so in one comment.

inputs:
  step:
    description: plan, measure or publish. `asvbot init` writes a workflow with a job for each.
    required: true
  request:
    description: For measure and publish, the plan's output of that name.
    default: ""
  hardware:
    description: For measure, cpu or gpu.
    default: cpu
  token:
    description: For measure, give one that can only read.
    default: ${{ github.token }}

outputs:
  request:
    description: The run that the plan allows, if any.
    value: ${{ steps.asvbot.outputs.request }}
  run:
    description: A JSON list of the hardware to measure on, or nothing.
    value: ${{ steps.asvbot.outputs.run }}
  stop:
    description: A JSON list of the hardware whose jobs are to be cancelled, or nothing.
    value: ${{ steps.asvbot.outputs.stop }}

runs:
  using: composite
  steps:
    - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
      with:
        python-version: "3.11"

    - name: Install asvbot
      shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/asvbot"
        "$RUNNER_TEMP/asvbot/bin/pip" install --quiet "$GITHUB_ACTION_PATH"

    - name: Install the sandbox
      if: inputs.step == 'measure' && runner.environment == 'github-hosted'
      shell: bash
      run: |
        sudo apt-get update -q
        sudo apt-get install -qy bubblewrap
        sudo sysctl --ignore kernel.apparmor_restrict_unprivileged_userns=0

    - if: inputs.step == 'publish'
      continue-on-error: true
      uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
      with:
        pattern: asvbot-*
        merge-multiple: true
        path: ${{ runner.temp }}/asvbot-results

    - id: asvbot
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        ASVBOT_STEP: ${{ inputs.step }}
        ASVBOT_REQUEST: ${{ inputs.request }}
        ASVBOT_HARDWARE: ${{ inputs.hardware }}
      run: '"$RUNNER_TEMP/asvbot/bin/asvbot" action "$ASVBOT_STEP"'

    - if: inputs.step == 'measure'
      uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
      with:
        name: asvbot-${{ inputs.hardware }}
        path: ${{ runner.temp }}/asvbot-results
        overwrite: true
