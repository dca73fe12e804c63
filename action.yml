name: asvbot
description: Compares a pull request's asv benchmarks with its base, and says so in one comment.

inputs:
  step:
    description: find, plan, measure, publish, warm, prune, weekly or issue. `asvbot init` writes a job for each.
    required: true
  request:
    description: For measure and publish, the plan's output of that name.
    default: ""
  hardware:
    description: For measure, cpu or gpu.
    default: cpu
  shard:
    description: For measure, one of the plan's `shards`. By default the whole suite.
    default: ""
  awaiting:
    description: For publish, `gpu` posts the CPU's result without waiting for the GPU's.
    default: ""
  python:
    description: A Python of 3.11 or later, with pip, to run asvbot. By default setup-python's 3.11.
    default: ""
  token:
    description: For measure, warm and weekly, give one that can only read.
    default: ${{ github.token }}

outputs:
  branch:
    description: From find, the OWNER:BRANCH that needs a plan, or nothing.
    value: ${{ steps.asvbot.outputs.branch }}
  request:
    description: The run that the plan allows, if any.
    value: ${{ steps.asvbot.outputs.request }}
  run:
    description: A JSON list of the hardware to measure on, or nothing.
    value: ${{ steps.asvbot.outputs.run }}
  shards:
    description: A JSON list with I/N for each CPU job, or nothing.
    value: ${{ steps.asvbot.outputs.shards }}

runs:
  using: composite
  steps:
    - if: inputs.python == ''
      uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
      with:
        python-version: "3.11"

    - name: Install asvbot
      shell: bash
      env:
        ASVBOT_PYTHON: ${{ inputs.python || 'python3' }}
        ASVBOT_LOCK: ${{ contains(fromJSON('["measure", "warm", "weekly"]'), inputs.step) && 'measuring' || 'posting' }}
      run: '"$GITHUB_ACTION_PATH/bot/locks/install" "$ASVBOT_LOCK" "$ASVBOT_PYTHON" "$RUNNER_TEMP/asvbot"'

    - name: Install the sandbox
      if: inputs.step == 'measure' || inputs.step == 'warm' || inputs.step == 'weekly'
      shell: bash
      run: |
        works() { bwrap --unshare-all --unshare-user --ro-bind / / true 2>/dev/null; }
        if [ "${RUNNER_ENVIRONMENT:-}" != github-hosted ] || works; then exit; fi
        sudo apt-get update -q
        sudo apt-get install -qy bubblewrap
        works || sudo sysctl --ignore kernel.apparmor_restrict_unprivileged_userns=0

    - id: prepare
      if: inputs.step == 'measure' || inputs.step == 'warm'
      shell: bash
      env:
        ASVBOT_STEP: ${{ inputs.step }}
        ASVBOT_REQUEST: ${{ inputs.request }}
        ASVBOT_HARDWARE: ${{ inputs.hardware }}
        ASVBOT_SHARD: ${{ inputs.shard }}
      run: '"$RUNNER_TEMP/asvbot/bin/python" -Pm asvbot action prepare'

    - id: cache
      if: steps.prepare.outputs.prefix
      uses: actions/cache/restore@8b402f58fbc84540c8b491a91e594a4576fec3d7 # v5.0.2
      with:
        path: ${{ steps.prepare.outputs.folder }}
        key: ${{ steps.prepare.outputs.key }}
        restore-keys: ${{ steps.prepare.outputs.prefix }}

    - if: inputs.step == 'publish' || inputs.step == 'issue'
      continue-on-error: true
      uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
      with:
        pattern: asvbot-*
        merge-multiple: true
        path: ${{ runner.temp }}/asvbot-results

    - id: asvbot
      if: inputs.step != 'warm' || (steps.prepare.outputs.prefix && steps.cache.outputs.cache-hit != 'true')
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        ASVBOT_STEP: ${{ inputs.step }}
        ASVBOT_REQUEST: ${{ inputs.request }}
        ASVBOT_HARDWARE: ${{ inputs.hardware }}
        ASVBOT_SHARD: ${{ inputs.shard }}
        ASVBOT_HELP_URL: ${{ github.action_repository && format('https://github.com/{0}/blob/{1}/docs/comment.md', github.action_repository, github.action_ref) || '' }}
        ASVBOT_AWAITING: ${{ inputs.awaiting }}
      run: '"$RUNNER_TEMP/asvbot/bin/python" -Pm asvbot action "$ASVBOT_STEP"'

    - if: always() && ((inputs.step == 'measure' && steps.prepare.outputs.job) || (inputs.step == 'weekly' && steps.asvbot.outputs.run))
      uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
      with:
        name: asvbot-${{ steps.prepare.outputs.job || inputs.step }}
        path: ${{ runner.temp }}/asvbot-results
        overwrite: true

    # No job that has run a pull request's code saves anything.
    - if: inputs.step == 'warm' && steps.asvbot.outcome == 'success'
      uses: actions/cache/save@8b402f58fbc84540c8b491a91e594a4576fec3d7 # v5.0.2
      with:
        path: ${{ steps.prepare.outputs.folder }}
        key: ${{ steps.prepare.outputs.key }}
