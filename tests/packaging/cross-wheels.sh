#!/bin/bash
# The wheels for aarch64 and for Windows, as uv lays them out, under qemu and Wine.
# shellcheck source=tests/packaging/common.sh
. "$(dirname "$0")/common.sh"
skip_optimising_tools

# install_wheel TRIPLE PLATFORM. For another platform pip takes only --target, with which it drops a wheel's lib folder.
install_wheel() {
    has "" make wheel CARGO_BUILD_TARGET="$1" WHEEL_DIR="$scratch/dist"
    has "" "$tools/python/bin/uv" pip install --no-cache --no-index --python-platform "$2" --target "$scratch/$2" \
        --find-links "$scratch/dist" icd-scan
}

export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
install_wheel aarch64-unknown-linux-gnu aarch64-manylinux2014
same "the wheel's platform" "$(platform_of "$scratch"/dist/*aarch64.whl)" "manylinux_2_17_aarch64"
has "icd-scan 0" qemu-aarch64 -L /usr/aarch64-linux-gnu "$scratch/aarch64-manylinux2014/bin/icd-scan" --version

install_wheel x86_64-pc-windows-gnu windows
same "what goes on PATH" "$(ls "$scratch/windows/bin")" icd-scan.exe
# Wine lacks a DLL that Rust's standard library imports.
fake=${CARGO_TARGET_DIR:-target}/x86_64-pc-windows-gnu/release/tests/bcryptprimitives.dll
has "" make "$fake"
cp "$fake" "$scratch/windows/bin"
export WINEPREFIX=$scratch/wine WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml=;bcryptprimitives=n"
has 'lib\ocl-loader' wine "$scratch/windows/bin/icd-scan.exe" run -- cmd /c set PATH
wineserver --kill || true
