name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-go@v6
        with:
          go-version: "1.27"
          cache: false
      - uses: actions/setup-node@v6
        with:
          node-version: "26"
      - uses: ./.github/actions/setup
        with:
          go: all
      - run: .ci/run

  releases:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        go: ["1.14", "1.15", "1.16", "1.17", "1.18", "1.19", "1.20", "1.21", "1.22", "1.23",
             "1.24", "1.24-noswiss", "1.25", "1.25-noswiss", "1.26", "1.27"]
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/setup
        with:
          go: ${{ matrix.go }}
      - run: >
          cargo run --locked --release -- check --go ${{ matrix.go }} --seed 1
          --junit findings/junit.xml --html findings/report.html
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: findings-${{ matrix.go }}
          path: findings/
