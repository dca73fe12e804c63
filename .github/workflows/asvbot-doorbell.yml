# Written by `asvbot init`. Its end starts asvbot.yml, which does all the work.
name: asvbot doorbell

on:
  pull_request:
    types: [opened, reopened, synchronize, ready_for_review, labeled, edited, closed]

permissions: {}

jobs:
  ring:
    if: github.event.action != 'edited' || github.event.changes.base
    runs-on: ubuntu-latest
    steps:
      - run: echo "The workflow asvbot takes it from here."
