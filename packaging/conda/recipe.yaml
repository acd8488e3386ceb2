# For rattler-build. `make conda` builds it from the source archive.
context:
  version: "0.3.0"
  # The release of ocl-icd whose symbols this loader has.
  ocl_icd_version: "2.3.5"

recipe:
  name: ocl-loader
  version: ${{ version }}

source:
  path: ${{ env.get("SOURCE_ARCHIVE") }}

build:
  number: 0
  skip: not linux

outputs:
  - package:
      name: ocl-loader
    build:
      script:
        # The environment's own etc/OpenCL/vendors is found from the library's folder, and /etc's after it.
        - make install-lib PREFIX="$PREFIX" STATIC=no
    requirements:
      build:
        - ${{ compiler("rust") }}
        - ${{ compiler("c") }}
        - ${{ stdlib("c") }}
        - make
      # Each of these has a libOpenCL.so.1 of its own.
      run_constraints:
        - ocl-icd ==${{ ocl_icd_version }} ocl_loader_*
        - khronos-opencl-icd-loader <0a0
    tests:
      - package_contents:
          lib: [OpenCL]

  # Packages depend on ocl-icd by name. `conda install ocl-loader` swaps the real one for this empty one.
  - package:
      name: ocl-icd
      version: ${{ ocl_icd_version }}
    build:
      string: ocl_loader_${{ version | replace(".", "_") }}
      # A solver takes it only when it is asked for the loader.
      variant:
        down_prioritize_variant: 1
    requirements:
      run:
        - ${{ pin_subpackage("ocl-loader", exact=True) }}
        - opencl-headers

  - package:
      name: ocl-loader-tools
    build:
      script:
        - make install-tools PREFIX="$PREFIX"
        # ocl-icd has a command of this name, and the tools must install beside it.
        - rm -f "$PREFIX/bin/cllayerinfo" "$PREFIX/share/man/man1/cllayerinfo.1"
      dynamic_linking:
        # Not the empty library for 32-bit children, which has nothing for patchelf to change.
        binary_relocation: [bin/*, lib/ocl-loader/*.so*]
    requirements:
      build:
        - ${{ compiler("rust") }}
        - ${{ compiler("c") }}
        - ${{ stdlib("c") }}
        - make
    tests:
      - script:
          - icd-scan --version

about:
  summary: An OpenCL ICD loader, and commands that list, choose, debug and test OpenCL drivers
  license: Apache-2.0 AND MIT AND ISC AND Unicode-3.0
  license_file:
    - LICENSE
    - packaging/generated/licences/ocl-loader-tools.txt
