#!/bin/bash
# The wheels for aarch64 and for Windows, as pip lays them out, under qemu and Wine.
# shellcheck source=tests/packaging/common.sh
. "$(dirname "$0")/common.sh"
skip_optimising_tools

# install_wheel TRIPLE PLATFORM
install_wheel() {
    has "" make wheel CARGO_BUILD_TARGET="$1" WHEEL_DIR="$scratch/dist"
    has "" python3 -m pip install --no-index --platform "$2" --only-binary :all: --target "$scratch/$2" \
        --find-links "$scratch/dist" icd-scan
}

export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
install_wheel aarch64-unknown-linux-gnu manylinux2014_aarch64
same "the wheel's platform" "$(platform_of "$scratch"/dist/*aarch64.whl)" "manylinux_2_17_aarch64"
has "icd-scan 0" qemu-aarch64 -L /usr/aarch64-linux-gnu "$scratch/manylinux2014_aarch64/bin/icd-scan" --version

install_wheel x86_64-pc-windows-gnu win_amd64
same "what goes on PATH" "$(ls "$scratch/win_amd64/bin")" icd-scan.exe
# Wine lacks a DLL that Rust's standard library imports.
fake=${CARGO_TARGET_DIR:-target}/x86_64-pc-windows-gnu/release/tests/bcryptprimitives.dll
has "" make "$fake"
cp "$fake" "$scratch/win_amd64/bin"
export WINEPREFIX=$scratch/wine WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml=;bcryptprimitives=n"
has 'lib\ocl-loader' wine "$scratch/win_amd64/bin/icd-scan.exe" run -- cmd /c set PATH
wineserver --kill || true
