name: Caches
description: Keeps Rust's builds, Go's toolchains and their oracles between runs

inputs:
  go:
    description: The Go releases that the job uses
    required: true

runs:
  using: composite
  steps:
    - uses: Swatinem/rust-cache@v2
    - uses: actions/cache@v4
      with:
        path: ~/.cache/gomap
        key: gomap-${{ runner.os }}-${{ inputs.go }}-${{ hashFiles('go-oracle/**', 'src/map/profile.rs') }}
        restore-keys: gomap-${{ runner.os }}-${{ inputs.go }}-
