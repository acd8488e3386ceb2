#!/bin/bash
# Cross installs: aarch64 under qemu, musl, glibc 2.17, and the library for Android.
# shellcheck source=tests/packaging/common.sh
. "$(dirname "$0")/common.sh"

# The host's build is there first, and must not be what is installed.
has "" make lib

# cross TRIPLE GOAL: installs into $prefix, and builds the reference driver for the target.
cross() {
    prefix=$scratch/$1
    export CARGO_BUILD_TARGET=$1
    has "" make "$2" PREFIX="$prefix"
    has "" cargo build --locked -p reference-driver "${driver_options[@]}"
    export OCL_ICD_VENDORS=$target/$1/debug/libreference_driver.so
}
driver_options=()

# links_and_runs COMPILER RUNNER...: a C program finds the driver through the shared and through the static library.
links_and_runs() {
    has "" "$1" tests/programs/host.c -o "$prefix/shared" -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lOpenCL -ldl
    has "reference driver" "${@:2}" "$prefix/shared"
    has "" "$1" tests/programs/host.c -o "$prefix/static" "$prefix/lib/libOpenCL.a" -ldl -lpthread
    has "reference driver" "${@:2}" "$prefix/static"
}

# Starts aarch64 programs with qemu, in a namespace of its own. icd-scan needs that, since it starts itself again.
emulated() {
    local magic='\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\xb7\x00'
    local mask='\xff\xff\xff\xff\xff\xff\xff\x00\xff\xff\xff\xff\xff\xff\xff\xff\xfe\xff\xff\xff'
    # shellcheck disable=SC2016
    unshare --map-root-user --mount sh -c \
        'mount -t binfmt_misc none "$0" && printf %s "$1" > "$0/register" && shift && exec "$@"' \
        /proc/sys/fs/binfmt_misc ":aarch64:M::$magic:$mask:$(command -v qemu-aarch64):" "$@"
}

aarch64() {
    # The loader is the one that `make test-cross` builds.
    skip_optimising_tools
    export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
    cross aarch64-unknown-linux-gnu install
    same "the machines" "$(find "$prefix" -type f \( -perm -u+x -o -name '*.a' \) -exec readelf -h {} + | sed -n 's/ *Machine: *//p' | sort -u)" AArch64
    has "" test -s "$prefix/share/man/man1/icd-scan.1" -a -s "$prefix/share/zsh/site-functions/_icd-scan"
    links_and_runs aarch64-linux-gnu-gcc qemu-aarch64
    has "icd-scan 0" qemu-aarch64 "$prefix/bin/icd-scan" --version
    if emulated true; then
        has "1 usable device" emulated env LD_LIBRARY_PATH="$prefix/lib" "$prefix/bin/icd-scan" --timeout 300
    else
        echo "skipped: the report under qemu, which needs user namespaces and Linux 6.7"
    fi
}

musl() {
    # Debian has no libgcc_s for musl. The loader needs none, and the reference driver gets Rust's unwinder.
    mkdir "$scratch/empty" "$scratch/unwinder"
    ar crs "$scratch/empty/libgcc_s.a"
    ln -s "$(rustc --print target-libdir --target x86_64-unknown-linux-musl)/self-contained/libunwind.a" "$scratch/unwinder/libgcc_s.a"
    export CARGO_TARGET_X86_64_UNKNOWN_LINUX_MUSL_LINKER=musl-gcc LDFLAGS=-L$scratch/empty
    driver_options=(--config "build.rustflags=['-Ctarget-feature=-crt-static', '-L$scratch/unwinder']"
        --target-dir "$scratch/driver")
    cross x86_64-unknown-linux-musl install-lib
    OCL_ICD_VENDORS=$scratch/driver/$CARGO_BUILD_TARGET/debug/libreference_driver.so
    links_and_runs musl-gcc env
    has ld-musl readelf --segments "$prefix/shared"
}

old_glibc() {
    local compiler=$tools/glibc-2.17/bin/x86_64-conda-linux-gnu-gcc
    local system=$tools/glibc-2.17/x86_64-conda-linux-gnu/sysroot/lib64
    # With the host's own triple, the compiler would link the build scripts too. So the flag is used, which does not.
    export RUSTFLAGS="-C linker=$compiler"
    skip_optimising
    cross x86_64-unknown-linux-gnu install-lib
    links_and_runs "$compiler" "$system/ld-2.17.so" --library-path "$system:$tools/glibc-2.17/lib"
    same "the newest glibc that it needs" \
        "$({ echo GLIBC_2.17; readelf --version-info "$prefix/lib/libOpenCL.so" | grep -o 'GLIBC_[0-9.]*'; } | sort -V | tail -n 1)" GLIBC_2.17
}

# Without the NDK, GNU's compiler links it, against empty stand-ins for Android's libraries. It cannot be run.
android() {
    export CARGO_BUILD_TARGET=aarch64-linux-android
    skip_optimising
    mkdir "$scratch/android"
    for library in log unwind; do
        ar crs "$scratch/android/lib$library.a"
    done
    export CARGO_TARGET_AARCH64_LINUX_ANDROID_LINKER=aarch64-linux-gnu-gcc LDFLAGS=-L$scratch/android
    has "" make install-lib PREFIX="$scratch/android"
    same "the library's files" "$(cd "$scratch/android/lib" && echo libOpenCL*)" libOpenCL.so
    has "soname: [libOpenCL.so]" readelf --dynamic "$scratch/android/lib/libOpenCL.so"
}

[[ $# -gt 0 ]] || set -- aarch64 musl old_glibc android
for system; do
    echo "== $system"
    ("$system")
done
