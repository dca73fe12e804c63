# Written by `asvbot init`. It compares the default branch with the latest release, and keeps one
# issue about that. To do without it, delete this file.
name: asvbot weekly

on:
  schedule:
    - cron: "23 4 * * 1"
  workflow_dispatch: {}

permissions: {}

concurrency: asvbot-weekly

jobs:
  weekly:
    if: github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    permissions:
      checks: read
      contents: read
    outputs:
      run: ${{ steps.weekly.outputs.run }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] actionlint does not know $/
        id: weekly
        with:
          step: weekly

  issue:
    needs: weekly
    if: needs.weekly.outputs.run
    runs-on: ubuntu-latest
    permissions:
      checks: write
      contents: read
      issues: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] actionlint does not know $/
        with:
          step: issue
