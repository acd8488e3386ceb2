# shellcheck shell=bash
# Sourced by the packaging tests. They run from the workspace's root, with a scratch folder that is removed at the end.
set -euo pipefail
cd "$(dirname "$0")/../.."
scratch=$(mktemp -d)
trap 'rm -rf --one-file-system "$scratch"' EXIT
unset "${!OCL_ICD@}" "${!OPENCL_@}" MAKEFLAGS
export XDG_CONFIG_HOME=$scratch/config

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

# Prints the path of the reference driver.
reference_driver() {
    cargo build --release --quiet
    realpath "${CARGO_TARGET_DIR:-target}/release/libreference_driver.so"
}
