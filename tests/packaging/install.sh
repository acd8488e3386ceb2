#!/bin/bash
# `make install` and `make uninstall`, and that two offline builds in different folders give the same bytes.
# shellcheck source=tests/packaging/common.sh
. "$(dirname "$0")/common.sh"

driver=$(reference_driver)
prefix=$scratch/prefix
settings=(PREFIX="$prefix" LIBDIR="$prefix/lib/multiarch" SYSCONFDIR="$scratch/etc")
make --silent dist
for folder in one "other folder"; do
    mkdir "$scratch/$folder"
    tar -xf "${CARGO_TARGET_DIR:-target}"/packages/ocl-loader-*.tar.gz -C "$scratch/$folder" --strip-components 1
    # An empty CARGO_HOME has no crates but the vendored ones.
    env -u CARGO_TARGET_DIR CARGO_HOME="$scratch/$folder/home" CARGO_TERM_QUIET=true \
        make --silent -C "$scratch/$folder" install DESTDIR="$scratch/$folder/stage" "${settings[@]}"
done
has "" diff -r "$scratch/one/stage" "$scratch/other folder/stage"
has "" test ! -e "$prefix"

in_source() { env -u CARGO_TARGET_DIR make --silent -C "$scratch/one" "$@" "${settings[@]}"; }
in_source install CARGO=false
scan=$prefix/bin/icd-scan
same "the links" "$(readlink "$prefix"/lib/multiarch/libOpenCL.so{,.1})" $'libOpenCL.so.1\nlibOpenCL.so.1.0.0'
has "OCL_ICD_SELECT" man -l "$prefix/share/man/man7/libOpenCL.7"
has "Why does my program see no device" man -l "$prefix/share/man/man1/icd-scan.1"
has "_icd" bash -c ". '$prefix/share/bash-completion/completions/icd-scan' && complete -p icd-scan"

has "$scratch/etc/OpenCL/vendors/system.icd" "$scan" add --system --name system "$driver"
has "Loader: ocl-loader" "$scan" run -- "$(dirname "$driver")/tour"
has "$scratch/etc/OpenCL/loader.json" "$scan" disable --system system
same "the status with the only driver disabled" "$("$scan" >/dev/null || echo $?)" 1
has "Enabled" "$scan" enable --system system

read -ra flags < <(PKG_CONFIG_PATH=$prefix/lib/multiarch/pkgconfig pkg-config --libs OpenCL)
cc tests/programs/host.c -o "$scratch/host" "${flags[@]}" -ldl
has "reference driver" env LD_LIBRARY_PATH="$prefix/lib/multiarch" "$scratch/host"

for package in "OpenCL" "OpenCL 3.0 CONFIG" "OpenCLICDLoader"; do
    project=$scratch/cmake-${package// /-}
    mkdir "$project"
    cat > "$project/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.16)
project(host C)
set(CMAKE_LIBRARY_ARCHITECTURE multiarch)
find_package($package REQUIRED)
add_executable(host "$PWD/tests/programs/host.c")
target_link_libraries(host OpenCL::OpenCL dl)
END
    has "" cmake -S "$project" -B "$project" -DCMAKE_PREFIX_PATH="$prefix"
    has "" cmake --build "$project"
    has "reference driver" "$project/host"
done

has "Removed" "$scan" remove --system system
in_source uninstall
same "what uninstall leaves" "$(find "$prefix" ! -type d)" ""
