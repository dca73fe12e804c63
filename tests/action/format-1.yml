# Written by `asvbot init`. What starts a run is set in .asvbot/settings.toml.
name: asvbot

# These run this file as the default branch has it, so a pull request cannot change the rules. Its
# code runs only in `measure`, inside a sandbox, and a fork's only once a maintainer has asked.
on: # zizmor: ignore[dangerous-triggers]
  pull_request_target:
    types: [opened, reopened, synchronize, ready_for_review, labeled, closed]
  issue_comment:
    types: [created, edited]

permissions: {}

jobs:
  plan:
    if: github.event.pull_request || (github.event.issue.pull_request && contains(github.event.comment.body, '@asvbot'))
    runs-on: ubuntu-latest
    permissions:
      checks: write
      contents: read
      pull-requests: write
    outputs:
      request: ${{ steps.plan.outputs.request }}
      run: ${{ steps.plan.outputs.run }}
      stop: ${{ steps.plan.outputs.stop }}
    steps:
      - uses: owner/asvbot@aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
        id: plan
        with:
          step: plan

  measure:
    needs: plan
    if: needs.plan.outputs.run
    strategy:
      fail-fast: false
      matrix:
        hardware: ${{ fromJSON(needs.plan.outputs.run) }}
    runs-on: ${{ fromJSON('{"cpu":"ubuntu-latest","gpu":["self-hosted","gpu"]}')[matrix.hardware] }}
    # On the job, so that an unrelated label or comment cancels nothing.
    concurrency:
      group: asvbot-${{ github.event.pull_request.number || github.event.issue.number }}-${{ matrix.hardware }}
      cancel-in-progress: true
    permissions:
      contents: read
    steps:
      - uses: owner/asvbot@aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
        with:
          step: measure
          request: ${{ needs.plan.outputs.request }}
          hardware: ${{ matrix.hardware }}

  stop:
    needs: plan
    if: needs.plan.outputs.stop
    strategy:
      matrix:
        hardware: ${{ fromJSON(needs.plan.outputs.stop) }}
    runs-on: ubuntu-latest
    concurrency:
      group: asvbot-${{ github.event.pull_request.number || github.event.issue.number }}-${{ matrix.hardware }}
      cancel-in-progress: true
    steps:
      - run: echo "Joining the group has cancelled any run that was in it."

  publish:
    needs: [plan, measure]
    if: always() && needs.plan.outputs.run
    runs-on: ubuntu-latest
    permissions:
      checks: write
      contents: read
      pull-requests: write
    steps:
      - uses: owner/asvbot@aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
        with:
          step: publish
          request: ${{ needs.plan.outputs.request }}
