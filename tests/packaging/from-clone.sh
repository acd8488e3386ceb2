#!/bin/bash
# What a user gets from a clone of the committed tree, and from the source archive.
# shellcheck source=tests/packaging/common.sh
. "$(dirname "$0")/common.sh"

build_workspace
has "" make dist
export OCL_ICD_VENDORS=$driver
url=file://$PWD
unset CARGO_TARGET_DIR
cd "$scratch"

git clone --quiet "$url" clone
echo "== The README's commands compile the product once"
has "Loader: ocl-loader" make -C clone run
lacks Compiling make -C clone install PREFIX="$scratch/made"
has "1 usable device" made/bin/icd-scan
has "Loader: ocl-loader" made/bin/icd-scan run -- "$tour"

echo "== cargo install"
has "" cargo install --locked --git "$url" --root cargo ocl-loader-tools
has "1 usable device" cargo/bin/icd-scan
has "0 errors" cargo/bin/icd-scan check
has "" cargo/bin/cllayerinfo
has "Loader: ocl-loader" cargo/bin/icd-scan run --loader made/lib -- "$tour"

echo "== The source archive passes its tests with no crates but its own"
unpack_archive archive
has "test result: ok" env -u OCL_ICD_VENDORS CARGO_HOME="$scratch/empty" make -C archive test
