#!/bin/bash
# The loader's scenarios, on a loader that the oldest supported Rust has built as it ships.
# shellcheck source=tests/packaging/common.sh
. "$(dirname "$0")/common.sh"

build_workspace
cp -a "$target/quick" "$scratch/artifacts"
(
    use_oldest_rust
    has "" packaging/build-and-collect "$scratch/artifacts" cargo build --release --locked -p ocl-loader --target-dir "$target/oldest"
)
has "rustc version 1.85" readelf --string-dump .comment "$scratch/artifacts/libOpenCL.so.1"
OCL_TEST_ARTIFACTS=$scratch/artifacts cargo test --quiet --locked --workspace --test loader
