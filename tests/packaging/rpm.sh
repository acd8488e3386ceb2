#!/bin/bash
# The RPM packages: rpmlint, debug packages, and installing both architectures in a throwaway RPM database. Needs root.
# shellcheck source=tests/packaging/common.sh
. "$(dirname "$0")/common.sh"

build_workspace
packages=$target/packages
rm -f "$packages"/*/*.rpm
(
    skip_optimising
    export CARGO_BUILD_TARGET=i686-unknown-linux-gnu CARGO_TARGET_I686_UNKNOWN_LINUX_GNU_LINKER=i686-linux-gnu-gcc
    has "" make rpm RPM_OPTIONS="--target i686"
)
has "" make rpm
has " 0 errors" rpmlint --rpmlintrc packaging/ocl-loader.rpmlintrc "$packages"/x86_64/*.rpm "$packages"/*.src.rpm

# package NAME ARCHITECTURE
package() { echo "$packages/$2/ocl-loader$1"-[0-9]*.rpm; }
has "libOpenCL.so.1(OPENCL_3.1)" rpm --query --provides --package "$(package "" x86_64)"
lacks "libOpenCL" rpm --query --provides --requires --package "$(package -tools x86_64)"

# stand_in NAME ARCHITECTURE HEADER_LINES builds an empty package.
stand_in() {
    printf '%s\n' "Name: $1" "Version: 1" "Release: 1" "Summary: $1" "License: none" "$3" %description %files > "$scratch/$1.spec"
    has "" rpmbuild -bb --target "$2" --define "_topdir $scratch/top" --define "_rpmdir $scratch" "$scratch/$1.spec"
}
# The root has no distribution in it, so one package provides what ours need from that: libc, libgcc and the headers.
needs=$(rpm --query --requires --package "$packages"/*/*.rpm | grep -E '^(lib[^O]|ld-|rtld|opencl-headers|/)' | sort -u)
stand_in system x86_64 "Provides: $(xargs <<< "$needs")"
stand_in ocl-icd x86_64 ""
root=$scratch/root
in_database() { rpm --root "$root" --dbpath /var/lib/rpm "$@"; }
has "" in_database --install "$scratch"/x86_64/{system,ocl-icd}-1-1.x86_64.rpm

echo "== The tools go beside ocl-icd, and the library does not"
has "" in_database --install "$(package -tools x86_64)"
has "Loader: ocl-loader" env OCL_ICD_VENDORS="$driver" "$root/usr/bin/icd-scan" run -- "$tour"
refuses "ocl-icd(x86-64) conflicts" in_database --install "$(package "" x86_64)"

echo "== The 32-bit and the 64-bit packages go together"
has "" in_database --erase ocl-icd
for architecture in x86_64 i686; do
    has "" in_database --install "$(package "" $architecture)" "$(package -devel $architecture)" "$(package -static $architecture)"
done
has ELF64 readelf --file-header "$root/usr/lib64/libOpenCL.so.1"
has ELF32 readelf --file-header "$root/usr/lib/libOpenCL.so.1"
has "Loader: ocl-loader" env OCL_ICD_VENDORS="$driver" LD_LIBRARY_PATH="$root/usr/lib64" "$tour"

echo "== Debug packages"
has "" in_database --install "$packages"/x86_64/*-debug{info,source}-*.rpm
for file in bin/icd-scan lib64/libOpenCL.so.1.0.0 lib64/ocl-loader/{libOpenCL.so.1,libocl_debug_layer.so}; do
    has .debug_line readelf --sections "$root/usr/lib/debug/usr/$file"*.debug
done
has "" test -s "$root"/usr/src/debug/ocl-loader-*/loader/src/startup.rs
