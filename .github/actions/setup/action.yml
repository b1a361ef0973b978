name: Setup
description: Installs the pinned Rust, and keeps its builds, Go's toolchains and their oracles between runs

inputs:
  go:
    description: The Go releases that the job uses
    required: true

runs:
  using: composite
  steps:
    # A newer clippy has new lints, which would fail a commit that has not changed.
    - run: rustup toolchain install 1.100 --profile minimal -c clippy -c rustfmt && rustup default 1.100
      shell: bash
    - uses: Swatinem/rust-cache@v2
    - uses: actions/cache@v5
      with:
        path: ~/.cache/gomap
        key: gomap-${{ runner.os }}-${{ inputs.go }}-${{ hashFiles('go-oracle/**', 'src/case/release.rs', 'src/toolchain/**') }}
        restore-keys: gomap-${{ runner.os }}-${{ inputs.go }}-
