//! Compiles `OpenCL.rc` into the DLL.

use std::path::Path;

const SCRIPT: &str = "link/OpenCL.rc";

/// On Windows, it takes a crate to find the SDK's resource compiler.
#[cfg(windows)]
pub fn embed(_out_dir: &Path) {
    let outcome = embed_resource::compile(SCRIPT, embed_resource::NONE);
    outcome.manifest_optional().expect("cannot compile the version resource");
}

#[cfg(not(windows))]
pub fn embed(out_dir: &Path) {
    use std::{env, process::Command};

    let target = |key: &str| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    let is_msvc = target("ENV") == "msvc";
    let resource = out_dir.join(if is_msvc { "OpenCL.res" } else { "OpenCL.o" });
    let mut compiler;
    if is_msvc {
        compiler = Command::new("llvm-rc");
        compiler.args(["/no-preprocess", "/fo"]).arg(&resource).arg(SCRIPT);
    } else {
        let architecture = if target("ARCH") == "x86" { "i686".to_owned() } else { target("ARCH") };
        compiler = Command::new(format!("{architecture}-w64-mingw32-windres"));
        compiler.args(["--output-format=coff", "--input", SCRIPT, "--output"]).arg(&resource);
    }
    match compiler.status() {
        Ok(status) if status.success() => crate::link(&resource.to_string_lossy()),
        Ok(status) => panic!("{compiler:?}: {status}"),
        // `cargo check` links nothing, so it must get by without the tool.
        Err(error) => {
            println!("cargo::warning=the DLL gets no version resource: {:?}: {error}", compiler.get_program());
        }
    }
}
