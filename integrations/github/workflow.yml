# One job that cisave narrows, and one that it shares among three shards.
# Require only the check "result": it always reports, whatever was skipped.
name: CI
on:
  push:
    branches: [main]
  pull_request:
  merge_group:
permissions:
  contents: read

jobs:
  unit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - uses: cisave/cisave@main
        with:
          command: go test ./...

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
    permissions:
      actions: read
    steps:
      - uses: cisave/cisave@main
        continue-on-error: true
        with:
          step: collect
      - if: needs.unit.result != 'success' || needs.slow.result != 'success'
        run: exit 1
