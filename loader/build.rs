//! Link arguments that make the library a drop-in on each target.

use std::process::Command;
use std::{env, fs, path::PathBuf};

fn main() {
    println!("cargo::rerun-if-changed=link");
    let target = |key: &str| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    match target("OS").as_str() {
        "windows" => embed_resource::compile("link/OpenCL.rc", embed_resource::NONE)
            // Only `cargo check` for another system gets by without a resource compiler, and it links nothing.
            .manifest_optional()
            .expect("cannot compile the version resource"),
        "macos" => link("-Wl,-install_name,@rpath/libOpenCL.1.dylib,-compatibility_version,1.0.0"),
        // Android's libraries have neither a numbered name nor symbol versions.
        "android" => link("-Wl,-soname,libOpenCL.so,-Bsymbolic-functions"),
        _ => {
            // Without -Bsymbolic-functions, LD_PRELOAD would replace addresses that are taken inside the library.
            link("-Wl,-soname,libOpenCL.so.1,-Bsymbolic-functions");
            // Two mappings in place of four take a seventh off the time to open the library.
            link("-Wl,-z,noseparate-code");
            // Keeps each module's code together, and the arena last, so that start-up touches fewer pages.
            link("-Wl,--sort-section=name");
            version_the_symbols();
        }
    }
}

fn link(argument: &str) {
    println!("cargo::rustc-cdylib-link-arg={argument}");
}

/// rustc passes an anonymous version script, beside which GNU ld refuses ours and lld ignores it. So the C compiler
/// is pointed at a wrapper that swaps the two.
fn version_the_symbols() {
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let wrapper = folder.join("ld.bfd");
    fs::write(folder.join("real-linker"), real_linker()).expect("cannot write to OUT_DIR");
    fs::copy("link/generated/libOpenCL.map", folder.join("libOpenCL.map")).expect("cannot copy the version script");
    fs::copy("link/swap-version-script", &wrapper).expect("cannot copy the linker wrapper");
    #[cfg(unix)]
    fs::set_permissions(&wrapper, std::os::unix::fs::PermissionsExt::from_mode(0o755)).expect("cannot chmod");
    link(&format!("-B{}", folder.display()));
    link("-fuse-ld=bfd");
}

/// GNU ld where there is one, and else the compiler's default, such as FreeBSD's lld.
fn real_linker() -> String {
    let compiler = env::var_os("RUSTC_LINKER").unwrap_or("cc".into());
    let locate = |name: &str| {
        let output = Command::new(&compiler).arg(format!("-print-prog-name={name}")).output().ok()?;
        let path = String::from_utf8(output.stdout).ok()?.trim().to_owned();
        Command::new(&path).arg("--version").output().is_ok().then_some(path)
    };
    locate("ld.bfd").or_else(|| locate("ld")).unwrap_or("ld".into())
}
