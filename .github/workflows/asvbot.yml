# Written by `asvbot init`. What starts a run is set in .asvbot/settings.toml.
name: asvbot

# Until it is in a merge queue, a pull request cannot change this file for its own run. Its code
# runs only in `cpu` and `gpu`, inside a sandbox, and a fork's only once a maintainer has asked.
on: # zizmor: ignore[dangerous-triggers] It takes no file from the other run, and asks the API.
  workflow_run:
    # A fork can delete the doorbell, so `find` looks at its other workflows.
    workflows: ["asvbot doorbell", "**"]
    types: [completed]
  issue_comment:
    types: [created, edited]
  merge_group:
    types: [checks_requested]
  push:
    branches: ["main"]

permissions: {}

jobs:
  find:
    if: >-
      (startsWith(github.event.workflow_run.event, 'pull_request')
        && github.event.workflow_run.name != 'asvbot doorbell'
        && github.event.workflow_run.head_repository.full_name != github.repository)
      || (github.event.issue.pull_request && contains(github.event.comment.body, '@asvbot'))
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: read
    outputs:
      branch: ${{ steps.find.outputs.branch }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] actionlint does not know $/
        id: find
        with:
          step: find

  # The jobs that write take turns for each branch. That is `concurrency: {queue: max, group: ...}`,
  # as an expression because actionlint and act reject the key `queue`.
  plan:
    needs: find
    if: >-
      !cancelled() && (github.event.merge_group || (github.event.workflow_run && needs.find.result == 'failure')
        || (needs.find.result == 'success' && needs.find.outputs.branch)
        || (startsWith(github.event.workflow_run.event, 'pull_request')
          && github.event.workflow_run.name == 'asvbot doorbell'
          && (github.event.workflow_run.conclusion != 'skipped'
            || github.event.workflow_run.head_repository.full_name != github.repository)))
    concurrency: >-
      ${{ fromJSON(format('{{"queue": "max", "group": {0}}}', toJSON(format('asvbot {0}',
        github.event.issue && needs.find.outputs.branch || github.event.merge_group.head_sha || format('{0}:{1}',
          github.event.workflow_run.head_repository.owner.login, github.event.workflow_run.head_branch))))) }}
    runs-on: ubuntu-latest
    permissions:
      actions: write # To cancel the run that this one replaces.
      checks: write
      contents: read
      issues: write
      pull-requests: write
      statuses: write
    outputs:
      request: ${{ steps.plan.outputs.request }}
      run: ${{ steps.plan.outputs.run }}
      shards: ${{ steps.plan.outputs.shards }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] actionlint does not know $/
        id: plan
        with:
          step: plan

  cpu:
    needs: plan
    if: ${{ !cancelled() && needs.plan.result == 'success' && needs.plan.outputs.shards }}
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.plan.result == 'success' && needs.plan.outputs.shards || '["1/1"]') }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] actionlint does not know $/
        with:
          step: measure
          request: ${{ needs.plan.outputs.request }}
          shard: ${{ matrix.shard }}

  gpu:
    needs: plan
    if: ${{ !cancelled() && contains(needs.plan.outputs.run, 'gpu') }}
    runs-on: ${{ fromJSON('["self-hosted", "gpu"]') }}
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] actionlint does not know $/
        with:
          step: measure
          request: ${{ needs.plan.outputs.request }}
          hardware: gpu
          python: ${{ vars.ASVBOT_GPU_PYTHON }}

  # It does not wait for `gpu`, which may find no runner for a day.
  publish:
    needs: [find, plan, cpu]
    if: always() && needs.plan.result == 'success' && needs.plan.outputs.shards
    concurrency: >-
      ${{ fromJSON(format('{{"queue": "max", "group": {0}}}', toJSON(format('asvbot {0}',
        github.event.issue && needs.find.outputs.branch || github.event.merge_group.head_sha || format('{0}:{1}',
          github.event.workflow_run.head_repository.owner.login, github.event.workflow_run.head_branch))))) }}
    runs-on: ubuntu-latest
    permissions:
      checks: write
      contents: read
      issues: write
      pull-requests: write
      statuses: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] actionlint does not know $/
        with:
          step: publish
          request: ${{ needs.plan.outputs.request }}
          awaiting: gpu

  publish-gpu:
    needs: [find, plan, gpu, publish]
    if: always() && contains(needs.plan.outputs.run, 'gpu')
    concurrency: >-
      ${{ fromJSON(format('{{"queue": "max", "group": {0}}}', toJSON(format('asvbot {0}',
        github.event.issue && needs.find.outputs.branch || github.event.merge_group.head_sha || format('{0}:{1}',
          github.event.workflow_run.head_repository.owner.login, github.event.workflow_run.head_branch))))) }}
    runs-on: ubuntu-latest
    permissions:
      checks: write
      contents: read
      issues: write
      pull-requests: write
      statuses: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] actionlint does not know $/
        with:
          step: publish
          request: ${{ needs.plan.outputs.request }}

  # Builds the default branch for the cache. Give it the same kind of runner as `cpu`.
  warm:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] actionlint does not know $/
        with:
          step: warm

  prune:
    needs: warm
    runs-on: ubuntu-latest
    permissions:
      actions: write # To delete the caches that the new one replaces.
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] actionlint does not know $/
        with:
          step: prune
