#!/bin/bash
# The Debian packages: lintian, debug packages, and replacing ocl-icd and going back, in a throwaway root. Needs root.
# shellcheck source=tests/packaging/common.sh
. "$(dirname "$0")/common.sh"

packages=$target/packages
rm -f "$packages"/*.deb
has "" make deb
has "" lintian --fail-on error,warning "$packages"/ocl-loader_*.changes

root=$scratch/root
# shellcheck source=/dev/null
debian_root "$(. /etc/os-release && echo "$VERSION_CODENAME")" "$root"
cp "$packages"/*.deb "$root/tmp"
inside() { in_root "$root" "$@"; }
install_files() { inside sh -c "cd /tmp && apt-get install -y --no-install-recommends $(printf './%s_*.deb ' "$@")"; }
# shellcheck disable=SC2016
installed() { inside dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p'; }
change() { diff <(echo "$before") <(installed) | grep '^[<>]' | LC_ALL=C sort | xargs; }
loader_name() { inside "$@" clinfo --raw | sed -n 's/.*CL_ICDL_NAME *//p'; }

has "" inside apt-get update
# Intel's driver depends on ocl-icd by name, and ffmpeg's library on a versioned virtual package.
has "" inside apt-get install -y --no-install-recommends clinfo pocl-opencl-icd intel-opencl-icd libavutil57 \
    ocl-icd-libopencl1 ocl-icd-opencl-dev
before=$(installed)

echo "== The tools leave the system's loader alone"
has "" install_files ocl-loader-tools
same "the change in packages" "$(change)" "> ocl-loader-tools"
same "the system's loader" "$(loader_name)" "OpenCL ICD Loader"
same "the loader under run" "$(loader_name icd-scan run --)" "ocl-loader"
has "Portable Computing Language" inside icd-scan
has "clGetPlatformIDs" inside icd-scan run --trace -- clinfo --list

echo "== The library replaces ocl-icd, and its development package goes with that"
has "" install_files ocl-loader
same "the change in packages" "$(change)" "< ocl-icd-libopencl1 < ocl-icd-opencl-dev > ocl-loader > ocl-loader-tools"
same "the system's loader" "$(loader_name)" "ocl-loader"
has "Portable Computing Language" inside clinfo --list
has "" install_files ocl-loader-dev

echo "== Debug packages"
has "" install_files ocl-loader-dbgsym ocl-loader-tools-dbgsym
for file in "$root"/usr/{bin/icd-scan,lib/*/libOpenCL.so.1.0.0,lib/*/ocl-loader/{libOpenCL.so.1,libocl_debug_layer.so}}; do
    id=$(readelf --notes "$file" | sed -n 's/.*Build ID: //p')
    has ".debug_line" readelf --sections "$root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
    lacks ".debug_line" readelf --sections "$file"
done

echo "== Going back"
has "" inside apt-get install -y --no-install-recommends ocl-icd-libopencl1 ocl-icd-opencl-dev ocl-loader-
has "" inside apt-get remove -y ocl-loader-tools
same "the change in packages" "$(change)" ""
same "the system's loader" "$(loader_name)" "OpenCL ICD Loader"
