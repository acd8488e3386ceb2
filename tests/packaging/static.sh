#!/bin/bash
# The installed libOpenCL.a, in the kinds of program that it must not disturb.
# shellcheck source=tests/packaging/common.sh
. "$(dirname "$0")/common.sh"

build_workspace
prefix=$scratch/prefix
has "" make install-lib PREFIX="$prefix"
archive=$prefix/lib/libOpenCL.a
read -ra flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --static --libs OpenCL)
static=("-Wl,-Bstatic" "${flags[@]}" "-Wl,-Bdynamic")
sources=tests/packaging/static
mkdir "$scratch/none"
export OCL_ICD_VENDORS=$driver

echo "== Symbols"
same "the archive's global symbols" "$(nm --extern-only --defined-only "$archive" | awk 'NF == 3 { print $3 }' | sort)" \
    "$(nm --dynamic --defined-only "$prefix/lib/libOpenCL.so" | awk '$2 != "A" { sub("@.*", "", $3); print $3 }' | sort)"

echo "== A C program"
has "" cc tests/programs/host.c -o "$scratch/host" "${static[@]}"
lacks libOpenCL readelf --dynamic "$scratch/host"
lacks libgcc_s readelf --dynamic "$scratch/host"
has "reference driver" "$scratch/host"
lacks "reference driver" env OCL_ICD_VENDORS="$scratch/none" "$scratch/host"
has "" cc -static tests/programs/host.c -o "$scratch/all-static" "${flags[@]}"
lacks "reference driver" env OCL_ICD_VENDORS="$scratch/none" "$scratch/all-static"

cmake_project cmake -DCMAKE_PREFIX_PATH="$prefix" <<'END'
find_package(OpenCL CONFIG REQUIRED)
add_executable(host ${HOST_SOURCE})
target_link_libraries(host OpenCL::OpenCLStatic)
END
lacks libOpenCL readelf --dynamic "$scratch/cmake/host"
has "reference driver" "$scratch/cmake/host"

echo "== A C++ program that throws"
for runtime in -shared-libgcc "-static-libgcc -static-libstdc++"; do
    # shellcheck disable=SC2086
    has "" c++ $runtime $sources/throws.cpp -o "$scratch/throws" "${static[@]}"
    has "caught 1 platform, after 1 destructor" "$scratch/throws"
done

echo "== Beside another Rust library"
has "" rustc --edition 2021 --crate-type staticlib $sources/other.rs -o "$scratch/libother.a"
for order in "$archive $scratch/libother.a" "$scratch/libother.a $archive"; do
    # shellcheck disable=SC2086
    has "" cc $sources/beside_rust.c -o "$scratch/beside" $order -ldl -lpthread -lm
    has "1 platform, and 1 panic caught" "$scratch/beside"
done

echo "== Inside a plug-in that is unloaded"
mkdir -p "$scratch"/{app/bin,plug/lib}
plugin=$scratch/plug/lib/libplugin.so
has "" cc $sources/unloads.c -o "$scratch/app/bin/unloads" -ldl
for exports in "" "-Wl,--exclude-libs,libOpenCL.a"; do
    has "" cc -shared -fPIC $sources/plugin.c -o "$plugin" "${static[@]}" $exports
    same "three rounds" "$("$scratch/app/bin/unloads" "$plugin" "$driver")" "$(printf '1 platform; unloaded; driver unloaded\n%.0s' 1 2 3)"
done
# With the API hidden, the plug-in keeps to its own loader although the program has another.
echo 'int clGetPlatformIDs(void) { __builtin_trap(); }' | cc -shared -fPIC -x c - -o "$scratch/libother-loader.so"
has "1 platform" env LD_PRELOAD="$scratch/libother-loader.so" "$scratch/app/bin/unloads" "$plugin" "$driver"

echo "== The loader's own folder is that of the file that it is linked into"
unset OCL_ICD_VENDORS
export OCL_ICD_SELECT=bundled
bundle() {
    mkdir -p "$1/etc/OpenCL/vendors"
    echo "$driver" > "$1/etc/OpenCL/vendors/bundled.icd"
}
cp "$scratch/host" "$scratch/app/bin"
lacks "reference driver" "$scratch/app/bin/host"
bundle "$scratch/app"
has "reference driver" "$scratch/app/bin/host"
has "0 platform" "$scratch/app/bin/unloads" "$plugin" "$driver"
bundle "$scratch/plug"
has "1 platform" "$scratch/app/bin/unloads" "$plugin" "$driver"
