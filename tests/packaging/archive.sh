#!/bin/bash
# Offline builds from the source archive, with the oldest Rust and a packager's settings and flags.
# shellcheck source=tests/packaging/common.sh
. "$(dirname "$0")/common.sh"

build_workspace
has "" make dist
unset CARGO_TARGET_DIR RUSTFLAGS LDFLAGS
skip_optimising
use_oldest_rust
export CARGO_INCREMENTAL=0
# An empty CARGO_HOME has no crates but the vendored ones.
export CARGO_HOME=$scratch/cargo

prefix=$scratch/prefix
settings=(PREFIX="$prefix" LIBDIR=lib/multiarch SYSCONFDIR="$scratch/etc")
source=$scratch/one
in_source() { make --no-print-directory -C "$source" "$@" "${settings[@]}"; }

echo "== vendor/"
unpack_archive "$source"
same "the binary files" "$(find "$source" -type f -size +0 -print0 | xargs -0 grep -IL '')" ""
has "" test "$(du -sm "$source/vendor" | cut -f1)" -lt 80
lacks embed-resource cargo tree --manifest-path "$source/Cargo.toml" --workspace --offline \
    --config 'source.crates-io.replace-with="vendor"' --config "source.vendor.directory='$source/vendor'"

echo "== Two folders give the same bytes, and LDFLAGS reach every binary"
for source in "$scratch/other folder" "$scratch/one"; do
    unpack_archive "$source"
    has "" in_source LDFLAGS="-Wl,-O1 -Wl,-rpath,/from/ldflags"
    # As under sudo, there is neither cargo nor any flag.
    has "" env -i PATH="$PATH" TOOLS_PROFILE="${TOOLS_PROFILE:-tools}" \
        make -C "$source" install DESTDIR="$source/stage" CARGO=false "${settings[@]}"
done
has "" diff -r "$scratch/one/stage" "$scratch/other folder/stage"
has "" test ! -e "$prefix"
for file in bin/icd-scan bin/cllayerinfo lib/multiarch/libOpenCL.so lib/multiarch/ocl-loader/libocl_debug_layer.so; do
    has /from/ldflags readelf --dynamic "$source/stage$prefix/$file"
done

echo "== The settings are compiled in"
has "" in_source install
lacks /from/ldflags readelf --dynamic "$prefix/lib/multiarch/libOpenCL.so"
scan=$prefix/bin/icd-scan
has "$scratch/etc/OpenCL/vendors/system.icd" "$scan" add --system --name system "$driver"
has "Loader: ocl-loader" "$scan" run -- "$tour"
has "$scratch/etc/OpenCL/loader.json" "$scan" disable --system system
same "the status with the only driver disabled" "$(LD_LIBRARY_PATH=$prefix/lib/multiarch "$scan" > /dev/null || echo $?)" 1
has "Enabled" "$scan" enable --system system
cmake_project multiarch -DCMAKE_PREFIX_PATH="$prefix" <<'END'
set(CMAKE_LIBRARY_ARCHITECTURE multiarch)
find_package(OpenCL CONFIG REQUIRED)
add_executable(host ${HOST_SOURCE})
target_link_libraries(host OpenCL::OpenCL dl)
END
has "reference driver" "$scratch/multiarch/host"
has "Removed" "$scan" remove --system system

echo "== RUSTFLAGS are taken as they are, with the linker that they choose"
has "" in_source install-lib RUSTFLAGS="-C debuginfo=1 -C strip=none -C link-arg=-fuse-ld=gold"
has .debug_line readelf --sections "$prefix/lib/multiarch/libOpenCL.so"
has gold-version readelf --notes "$prefix/lib/multiarch/libOpenCL.so"
has .debug_line readelf --sections "$prefix/lib/multiarch/libOpenCL.a"

has "" in_source uninstall
same "what uninstall leaves" "$(find "$prefix" ! -type d)" ""
