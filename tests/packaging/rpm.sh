#!/bin/bash
# The RPM packages build, and what they hold runs.
# shellcheck source=tests/packaging/common.sh
. "$(dirname "$0")/common.sh"

CARGO_TERM_QUIET=true make --silent rpm > "$scratch/log" 2>&1 || { cat "$scratch/log"; exit 1; }
packages=("${CARGO_TARGET_DIR:-target}"/packages/*/ocl-loader-*.rpm)
same "the number of packages" "${#packages[@]}" 3
has "libOpenCL.so.1(OPENCL_3.1)" rpm --query --package --provides "${packages[@]}"
for package in "${packages[@]}"; do
    rpm2archive - < "$package" | tar -xz -C "$scratch"
done
driver=$(reference_driver)
has "Loader: ocl-loader" env OCL_ICD_VENDORS="$driver" "$scratch/usr/bin/icd-scan" run -- "$(dirname "$driver")/tour"
