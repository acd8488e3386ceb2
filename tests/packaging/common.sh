# shellcheck shell=bash
# Sourced by the packaging tests. They run from the workspace's root, with a scratch folder that is removed at the end.
set -euo pipefail
cd "$(dirname "$0")/../.."
scratch=$(mktemp -d)
trap 'rm -rf --one-file-system "$scratch"' EXIT
unset "${!OCL_ICD@}" "${!OPENCL_@}" MAKEFLAGS
export XDG_CONFIG_HOME=$scratch/config
# shellcheck disable=SC2034
tools=${OCL_TEST_TOOLS:-$HOME/.cache/ocl-loader-tools}
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")

# has TEXT COMMAND...: the command succeeds, and prints the text.
has() {
    local output
    if ! output=$("${@:2}" 2>&1) || [[ $output != *"$1"* ]]; then
        printf 'FAILED: "%s" should succeed and print "%s":\n%s\n' "${*:2}" "$1" "$output"
        exit 1
    fi
    echo "ok: ${*:2}"
}

# same WHAT ACTUAL EXPECTED
same() {
    if [[ $2 != "$3" ]]; then
        printf 'FAILED: %s is\n%s\nand should be\n%s\n' "$1" "$2" "$3"
        exit 1
    fi
    echo "ok: $1"
}

# refuses TEXT COMMAND...: the command fails, and prints the text.
refuses() {
    local output
    if output=$("${@:2}" 2>&1) || [[ $output != *"$1"* ]]; then
        printf 'FAILED: "%s" should fail and print "%s":\n%s\n' "${*:2}" "$1" "$output"
        exit 1
    fi
    echo "ok: refused: ${*:2}"
}

# lacks TEXT COMMAND...: the command succeeds, and does not print the text.
lacks() {
    local output
    if ! output=$("${@:2}" 2>&1) || [[ $output == *"$1"* ]]; then
        printf 'FAILED: "%s" should succeed and not print "%s":\n%s\n' "${*:2}" "$1" "$output"
        exit 1
    fi
    echo "ok: no \"$1\": ${*:2}"
}

# Builds the workspace, and sets `driver` and `tour` to the reference driver and the example program.
# shellcheck disable=SC2034
build_workspace() {
    [[ ${OCL_TEST_ARTIFACTS:-} == "$target/quick" ]] || CARGO_TERM_QUIET=true make --silent quick
    driver=$target/quick/libreference_driver.so
    tour=$target/quick/tour
}

# Installs take the unoptimised tools, whose crates the tests have compiled. OCL_TEST_SHIPPED turns that off.
reuse_tools() {
    if [[ -z ${OCL_TEST_SHIPPED:-} ]]; then
        export TOOLS_PROFILE=dev TOOLS_PACKAGES="--workspace --exclude ocl-loader"
    fi
}

# Puts the oldest supported Rust first. It links with GNU ld, where the newest uses its own lld.
use_oldest_rust() {
    PATH=$tools/rust-1.85/bin:$PATH
    has "rustc $(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)" rustc --version
}

# For builds that only test the way of building. With OCL_TEST_SHIPPED set, they are optimised as releases are.
skip_optimising() {
    if [[ -z ${OCL_TEST_SHIPPED:-} ]]; then
        export CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_OPT_LEVEL=0
    fi
    skip_optimising_tools
}

skip_optimising_tools() {
    if [[ -z ${OCL_TEST_SHIPPED:-} ]]; then
        export TOOLS_PROFILE=dev
    fi
}

# platform_of WHEEL: the oldest platform that auditwheel finds it fit for.
platform_of() {
    "$tools/python/bin/auditwheel" show "$1" | tr '\n' ' ' | sed 's/.*following platform tag: *"\([^"]*\)".*/\1/'
}

# unpack_archive FOLDER, after `make dist`
unpack_archive() {
    mkdir -p "$1"
    tar -xf "$target"/packages/ocl-loader-*.tar.gz -C "$1" --strip-components 1
}

# cmake_project NAME CMAKE_ARGUMENT... builds $scratch/NAME from the lines on stdin, which may use ${HOST_SOURCE}.
cmake_project() {
    mkdir "$scratch/$1"
    { printf 'cmake_minimum_required(VERSION 3.16)\nproject(host C)\n' && cat; } > "$scratch/$1/CMakeLists.txt"
    has "" cmake -S "$scratch/$1" -B "$scratch/$1" -DHOST_SOURCE="$PWD/tests/programs/host.c" "${@:2}"
    has "" cmake --build "$scratch/$1"
}

# debian_root RELEASE FOLDER makes a throwaway system, from this machine's mirror.
debian_root() {
    local mirror
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    has "" debootstrap --variant=minbase "$1" "$2" "$mirror"
    cp -r /etc/apt/apt.conf.d "$2/etc/apt"
    cp /etc/hosts "$2/etc"
}

# in_root FOLDER COMMAND... PoCL needs /sys. The mounts are private, and end with the command.
in_root() {
    env -i PATH=/usr/sbin:/usr/bin HOME=/root DEBIAN_FRONTEND=noninteractive \
        unshare --mount --pid --fork --root="$1" --mount-proc \
        sh -c 'mount -t sysfs -o ro sysfs /sys && exec "$@"' - "${@:2}"
}
