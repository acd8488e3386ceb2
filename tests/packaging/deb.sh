#!/bin/bash
# The Debian packages: lintian, and replacing ocl-icd and going back, in a throwaway root. Needs root.
# shellcheck source=tests/packaging/common.sh
. "$(dirname "$0")/common.sh"

CARGO_TERM_QUIET=true make --silent deb > "$scratch/log" 2>&1 || { cat "$scratch/log"; exit 1; }
packages=${CARGO_TARGET_DIR:-target}/packages
has "" lintian --fail-on error,warning "$packages"/*.deb

root=$scratch/root
# shellcheck source=/dev/null
release=$(. /etc/os-release && echo "$VERSION_CODENAME")
# shellcheck disable=SC2016
mirror=$(apt-get indextargets --format '$(REPO_URI)' "Release: $release" 'Origin: Debian' | sed -n 1p)
has "" debootstrap --variant=minbase "$release" "$root" "$mirror"
cp -r /etc/apt/apt.conf.d "$root/etc/apt"
cp /etc/hosts "$root/etc"
cp "$packages"/*.deb "$root/tmp"
# PoCL needs /sys. The mounts are private, and end with the command.
inside() {
    DEBIAN_FRONTEND=noninteractive unshare --mount --pid --fork --root="$root" --mount-proc \
        sh -c 'mount -t sysfs -o ro sysfs /sys && exec "$@"' - "$@"
}
# shellcheck disable=SC2016
installed() { inside dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p'; }
loader_name() { inside clinfo --raw | sed -n 's/.*CL_ICDL_NAME *//p'; }

has "" inside apt-get update
# Intel's driver depends on ocl-icd by name, and ffmpeg's library on a versioned virtual package.
has "" inside apt-get install -y --no-install-recommends clinfo pocl-opencl-icd intel-opencl-icd libavutil57 ocl-icd-libopencl1
before=$(installed)
same "the loader at first" "$(loader_name)" "OpenCL ICD Loader"

has "" inside sh -c 'apt-get install -y /tmp/ocl-loader_*.deb'
same "the change in packages" "$(diff <(echo "$before") <(installed) | grep '^[<>]')" $'< ocl-icd-libopencl1\n> ocl-loader'
same "the loader then" "$(loader_name)" "ocl-loader"
has "Portable Computing Language" inside clinfo --list
has "" inside sh -c 'apt-get install -y /tmp/ocl-loader-tools_*.deb /tmp/ocl-loader-dev_*.deb'
has "(ocl-loader; programs get this one)" inside icd-scan

has "" inside apt-get install -y --autoremove ocl-icd-libopencl1 ocl-loader-
same "the packages after going back" "$(installed)" "$before"
same "the loader at last" "$(loader_name)" "OpenCL ICD Loader"
