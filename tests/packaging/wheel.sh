#!/bin/bash
# The wheel, as someone with no root and no Rust uses it: beside PyPI's pyopencl and PoCL, under a path with a space.
if [[ -z ${OCL_TEST_HAS_NAMESPACE:-} ]]; then
    OCL_TEST_HAS_NAMESPACE=1 exec unshare --map-root-user --mount "$0"
fi
# shellcheck source=tests/packaging/common.sh
. "$(dirname "$0")/common.sh"
PATH=$PATH:$tools/python/bin

# The machine's own drivers are hidden.
[[ ! -d /etc/OpenCL ]] || mount -t tmpfs none /etc/OpenCL

reuse_tools
has "" make wheel WHEEL_DIR="$scratch/dist"
wheel=$(echo "$scratch"/dist/icd_scan-*-py3-none-manylinux*.whl)
same "the wheel's platform" "$(platform_of "$wheel")" "manylinux_2_17_$(uname -m)"

cp tests/packaging/fill.py "$scratch"
cd "$scratch"
export XDG_CACHE_HOME=$scratch/cache
environment="$scratch/my projects/env"
python=$environment/bin/python
python3 -m venv "$environment"
has "" uv pip install --system-certs --python "$python" pyopencl pocl-binary-distribution
files() { find "$environment" -name __pycache__ -prune -o -print | sort; }
before=$(files)
loaders() { "$python" -c 'import pyopencl; print(*(line.split(None, 5)[5] for line in open("/proc/self/maps") if "libOpenCL" in line))'; }
loaders_before=$(loaders)

echo "== Installing needs no compiler, and changes no other program"
has "" env PATH=/nonexistent "$python" -m pip install --no-index "$wheel"
PATH=$environment/bin:$PATH
same "the command" "$(command -v icd-scan)" "$environment/bin/icd-scan"
same "the loaders of a plain program" "$(loaders)" "$loaders_before"
if [[ $(python fill.py 2>&1) == *"unknown target CPU"* ]]; then
    echo "== PyPI's PoCL does not know this processor, so Debian's takes its place"
    refuses "older than this processor" icd-scan --json
    echo libpocl.so.2 > "$(echo "$environment"/lib/python*/site-packages/pyopencl/.libs)/pocl.icd"
fi
has "1 device, sum 7000" python fill.py

echo "== Each job"
has "Portable Computing Language" icd-scan
has "pyopencl" icd-scan why -- python fill.py
has "1 device, sum 7000" icd-scan run --devices cpu -- python fill.py
refuses "pyopencl._cl" icd-scan run --devices '!cpu' -- python fill.py
has "1 device, sum 7000" icd-scan run --validate --error-exitcode 9 -- python fill.py
refuses "[argument-not-set]" icd-scan run --validate -- python fill.py unset-argument
has "1 device, sum 7000" icd-scan run --check-kernels --error-exitcode 9 -- python fill.py
refuses "[kernel-out-of-bounds]" icd-scan run --check-kernels --error-exitcode 9 -- python fill.py overrun
# hashcat and OpenCV open this name.
has "ocl-loader/libOpenCL.so.1" icd-scan run -- python -c \
    'import ctypes; ctypes.CDLL("libOpenCL.so").clGetPlatformIDs; print(open("/proc/self/maps").read())'

echo "== pipx and uvx"
export PIPX_HOME=$scratch/pipx PIPX_BIN_DIR=$scratch/pipx-bin PIPX_MAN_DIR=$scratch/pipx-man
has "" pipx install "$wheel"
refuses "[argument-not-set]" pipx-bin/icd-scan run --validate -- python fill.py unset-argument
refuses "[argument-not-set]" uvx --offline --from "$wheel" icd-scan run --validate -- "$python" fill.py unset-argument

echo "== Uninstalling"
has "" python -m pip uninstall --yes icd-scan
same "what is left" "$(diff <(echo "$before") <(files))" ""
