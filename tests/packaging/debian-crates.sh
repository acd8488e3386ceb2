#!/bin/bash
# Builds, tests and installs the tracked files in a Debian sid root, from Debian's own crates and with no network.
# Needs root. OCL_TEST_SID names a root to use and keep, in place of a throwaway one.
# shellcheck source=tests/packaging/common.sh
. "$(dirname "$0")/common.sh"

root=${OCL_TEST_SID:-$scratch/root}
[[ -e $root/usr/bin/apt-get ]] || debian_root sid "$root"

# The crates that the workspace names itself, at the versions that sid has.
mapfile -t crates < <(cargo tree --locked --workspace --depth 1 --no-dedupe --prefix none | sed -n 's/ v[^ ]*$//p' |
    tr _ - | sort -u | sed 's/^sha2$/sha2-0.10/; s/.*/librust-&-dev/')
has "" in_root "$root" apt-get install -y --no-install-recommends cargo rustfmt build-essential opencl-c-headers "${crates[@]}"

source=$root/build
mkdir -p "$source"
find "$source" -mindepth 1 -maxdepth 1 ! -name target -exec rm -rf {} +
git ls-files -z | xargs -0 cp --parents --preserve=mode,timestamps --target-directory "$source"
rm "$source/Cargo.lock"
packaging/windows-dependencies-patch > "$scratch/patch"
same "the lines that the patch adds" "$(grep '^+[^+]' "$scratch/patch")" ""
has "" patch --directory "$source" --strip 1 --input "$scratch/patch"

# With Debian's flags, in a namespace that has no network.
make_offline() {
    # shellcheck disable=SC2016
    in_root "$root" unshare --net sh -c 'mount -t devpts -o newinstance,ptmxmode=666 devpts /dev/pts &&
        export LDFLAGS="$(dpkg-buildflags --get LDFLAGS)" && exec make -C /build CRATES=/usr/share/cargo/registry "$@"' - "$@"
}
make_offline test
has "" make_offline install PREFIX=/opt/ocl
has "1 usable device" in_root "$root" env LD_LIBRARY_PATH=/opt/ocl/lib \
    OCL_ICD_VENDORS=/build/target/quick/libreference_driver.so /opt/ocl/bin/icd-scan
