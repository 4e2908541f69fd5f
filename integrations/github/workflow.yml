# One job that cisave narrows, and one that it shares among three shards.
# Require only the check "result": it always reports, whatever was skipped.
#
# To reduce pushes to main too, put this in .cisave.toml. The schedule then tests a tip that has had no full run.
# Without it, take the schedule out, or it tests main in full every night.
#
#   [branches]
#   reduce = ["main"]
name: CI
on:
  push:
    branches: [main]
  pull_request:
  merge_group:
  schedule:
    - cron: 17 3 * * *
permissions:
  contents: read
  actions: read

jobs:
  unit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      # If the gate says to skip, the job needs no set-up either.
      - id: gate
        uses: cisave/cisave@main
        with:
          step: gate
          suite: unit
      - id: set-up
        if: steps.gate.outputs.action != 'skip'
        run: go mod download
      - id: test
        if: steps.gate.outputs.action != 'skip'
        uses: cisave/cisave@main
        with:
          command: go test ./...
          suite: unit
      - if: failure() && steps.test.outcome == 'failure' && github.event_name != 'pull_request'
        uses: cisave/cisave@main
        with:
          step: culprit
          command: go test ./...
          suite: unit

  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - uses: cisave/cisave@main
        with:
          step: decide
          suite: slow
          shards: 3

  slow:
    needs: plan
    # If planning fails, the shards still run, and run everything.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v6
      - uses: cisave/cisave@main
        with:
          command: go test -tags slow ./...
          suite: slow
          shard: ${{ matrix.shard }}/3

  result:
    needs: [unit, slow]
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: cisave/cisave@main
        continue-on-error: true
        with:
          step: collect
      - if: needs.unit.result != 'success' || needs.slow.result != 'success'
        run: exit 1
