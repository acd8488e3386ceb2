//! What a scenario may need from the machine. `.ci/install` provides all of it.

use std::{env, path::Path, path::PathBuf};

#[derive(Clone, Copy)]
pub struct Need {
    pub what: &'static str,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Program(&'static str),
    /// Absolute, or within the system's library folder.
    File(&'static str),
    /// Within [`tools`].
    Tool(&'static str),
    RustTarget(&'static str),
    Root,
    /// Whatever the function finds out.
    Probe(fn() -> bool),
}

/// Defines needs. Those that only one test suite has stand in that suite.
#[macro_export]
macro_rules! needs {
    ($($name:ident: $what:literal = $kind:expr;)*) => {$(
        pub const $name: $crate::needs::Need = {
            use $crate::needs::Kind::*;
            $crate::needs::Need { what: $what, kind: $kind }
        };
    )*};
}

needs! {
    ROOT: "root" = Root;
    BINUTILS: "binutils" = Program("readelf");
    CXX: "a C++ compiler" = Program("c++");
    SCRIPT: "util-linux's script" = Program("script");
    HEADERS: "opencl-c-headers" = File("/usr/include/CL/cl_icd.h");
    DEBIAN_LOADER: "ocl-icd-libopencl1" = File("libOpenCL.so.1.0.0");
    ICD2_PEER: "conda-forge's ocl-icd" = Tool("ocl-icd/lib/libOpenCL.so.1");
    POCL_3: "pocl-opencl-icd" = File("libpocl.so.2");
    POCL_7: "conda-forge's pocl-cpu 7.1" = Tool("pocl/lib/libpocl.so.2");
    RUSTICL: "mesa-opencl-icd" = File("libRusticlOpenCL.so.1");
    CLOVER: "mesa-opencl-icd" = File("libMesaOpenCL.so.1");
    OCLGRIND: "oclgrind" = File("/usr/lib/oclgrind/liboclgrind-rt-icd.so");
    INTEL: "conda-forge's intel-opencl-rt" = Tool("intel/lib/intel-ocl-cpu/libintelocl.so");

    WINE: "wine" = Program("wine");
    MINGW_64: "gcc-mingw-w64-x86-64" = Program("x86_64-w64-mingw32-gcc");
    MINGW_32: "gcc-mingw-w64-i686" = Program("i686-w64-mingw32-gcc");
    GCC_AARCH64: "gcc-aarch64-linux-gnu" = Program("aarch64-linux-gnu-gcc");
    GCC_I686: "gcc-i686-linux-gnu" = Program("i686-linux-gnu-gcc");
    QEMU: "qemu-user" = Program("qemu-aarch64");
    STD_WINDOWS_64: "Rust's x86_64-pc-windows-gnu" = RustTarget("x86_64-pc-windows-gnu");
    STD_WINDOWS_32: "Rust's i686-pc-windows-gnu" = RustTarget("i686-pc-windows-gnu");
    STD_AARCH64: "Rust's aarch64-unknown-linux-gnu" = RustTarget("aarch64-unknown-linux-gnu");
    STD_I686: "Rust's i686-unknown-linux-gnu" = RustTarget("i686-unknown-linux-gnu");

    CLINFO: "clinfo" = Program("clinfo");
    PIGLIT: "piglit" = File("piglit/bin");
    PYOPENCL: "python3-pyopencl" = File("/usr/lib/python3/dist-packages/pyopencl");
    FFMPEG: "ffmpeg" = Program("ffmpeg");
    CLBLAST: "clblast-tests" = Program("clblast_test_xaxpy");
    HASHCAT: "hashcat" = Program("hashcat");
    DPCTL: "PyPI's dpctl and intel-opencl-rt" = Tool("sycl/lib/libintelocl.so");
}

/// Where the drivers and clients that Debian lacks are installed.
pub fn tools() -> PathBuf {
    let default = || Path::new(&env::var_os("HOME").unwrap_or_default()).join(".cache/ocl-loader-tools");
    env::var_os("OCL_TEST_TOOLS").map_or_else(default, PathBuf::from)
}

impl Need {
    pub fn path(&self) -> PathBuf {
        match self.kind {
            Kind::Program(name) => {
                let folders = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect::<Vec<_>>();
                folders.iter().map(|folder| folder.join(name)).find(|file| file.is_file()).unwrap_or_default()
            }
            Kind::File(path) => PathBuf::from(format!("/usr/lib/{}-linux-gnu", env::consts::ARCH)).join(path),
            Kind::Tool(path) => tools().join(path),
            Kind::RustTarget(target) => {
                let rustc =
                    std::process::Command::new("rustc").args(["--print", "target-libdir", "--target", target]).output();
                rustc.map(|output| String::from_utf8_lossy(&output.stdout).trim().into()).unwrap_or_default()
            }
            Kind::Root | Kind::Probe(_) => PathBuf::new(),
        }
    }

    pub fn is_met(&self) -> bool {
        match self.kind {
            Kind::Root => unsafe { libc::geteuid() == 0 },
            Kind::Probe(is_met) => is_met(),
            _ => self.path().exists(),
        }
    }
}
