#!/bin/bash
# What a user gets from a clone of the committed tree, outside the checkout.
# shellcheck source=tests/packaging/common.sh
. "$(dirname "$0")/common.sh"

OCL_ICD_VENDORS=$(reference_driver)
export OCL_ICD_VENDORS CARGO_TERM_QUIET=true
tour=$(dirname "$OCL_ICD_VENDORS")/tour
url=file://$PWD
unset CARGO_TARGET_DIR
cd "$scratch"

git clone --quiet "$url" clone
make --silent -C clone install PREFIX="$scratch/made"
has "1 usable device" made/bin/icd-scan
has "Loader: ocl-loader" made/bin/icd-scan run -- "$tour"

cargo install --locked --git "$url" --root cargo ocl-loader-tools
has "1 usable device" cargo/bin/icd-scan
has "0 errors" cargo/bin/icd-scan check
has "" cargo/bin/cllayerinfo
has "Loader: ocl-loader" cargo/bin/icd-scan run --loader made/lib -- "$tour"
