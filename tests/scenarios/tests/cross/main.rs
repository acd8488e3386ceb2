//! The loader on other targets: under qemu, under Wine, or at least linked.

mod linux;
mod windows;

use scenarios::{Run, artifacts, workspace};
use std::{path::PathBuf, process::Command};

fn main() -> std::process::ExitCode {
    scenarios::run_scenarios(&[linux::ALL, windows::ALL])
}

/// Runs a build in the workspace, and returns the target's folder of artifacts.
fn build(target: &str, command: &mut Command) -> PathBuf {
    command.current_dir(workspace()).ok();
    artifacts().with_file_name(target).join("release")
}
