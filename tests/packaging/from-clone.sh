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
echo "== The README's commands"
has "Loader: ocl-loader" make -C clone run
has "" make -C clone install PREFIX="$scratch/made"
has "1 usable device" made/bin/icd-scan
has "Loader: ocl-loader" made/bin/icd-scan run -- "$tour"

echo "== The source archive passes its tests with no crates but its own"
unpack_archive archive
has "test result: ok" env -u OCL_ICD_VENDORS CARGO_HOME="$scratch/empty" make -C archive test

skip_optimising
echo "== pip builds the whole from git"
python3 -m venv pip
has "" pip/bin/pip install "git+$url"
has "clGetPlatformIDs" pip/bin/icd-scan run --trace -- "$tour"

echo "== cargo install gives the command alone, which says so"
has "" cargo install --locked --git "$url" --root cargo icd-scan
has "1 usable device" cargo/bin/icd-scan
has "0 errors" cargo/bin/icd-scan check
has "" cargo/bin/cllayerinfo
refuses "make install" cargo/bin/icd-scan run -- "$tour"
has "Loader: ocl-loader" cargo/bin/icd-scan run --loader made/lib -- "$tour"
