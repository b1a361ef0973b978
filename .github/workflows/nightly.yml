name: Nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  search:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/setup
        with:
          go: all
      # Every shard of a run has the same seed, and every run a new one.
      - run: >
          cargo run --locked --release -- check --go all --time 30m
          --seed ${{ github.run_id }} --shard ${{ matrix.shard }}/${{ strategy.job-total }}
          --junit findings/junit.xml
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: findings-${{ matrix.shard }}
          path: findings/
