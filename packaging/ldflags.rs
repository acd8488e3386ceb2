//! Gives `LDFLAGS` to the linker. This is the build script, or a part of it, of every crate that is installed.
//!
//! `RUSTFLAGS` could carry them too, but setting that variable would hide the flags in a packager's cargo
//! configuration.

use std::env;

pub fn main() {
    println!("cargo::rerun-if-env-changed=LDFLAGS");
    // A Windows build is mostly made on another system, whose flags do not fit it.
    if env::var_os("CARGO_CFG_UNIX").is_none() {
        return;
    }
    for flag in env::var("LDFLAGS").unwrap_or_default().split_whitespace() {
        println!("cargo::rustc-link-arg={flag}");
    }
}
