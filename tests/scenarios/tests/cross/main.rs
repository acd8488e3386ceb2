//! The loader on other targets: under qemu, under Wine, or at least linked.

mod linux;
mod windows;

use scenarios::{Run, artifacts, workspace};
use std::{fs::File, os::fd::AsRawFd, path::PathBuf, process::Command};

fn main() -> std::process::ExitCode {
    scenarios::run_scenarios(&[linux::ALL, windows::ALL])
}

/// Runs a build in the workspace, and returns the target's folder of artifacts.
fn build(target: &str, command: &mut Command) -> PathBuf {
    // Scenarios run side by side, and two runs of dlltool spoil each other's temporary files.
    let turn = File::open(artifacts()).unwrap();
    // SAFETY: the descriptor is open.
    assert_eq!(unsafe { libc::flock(turn.as_raw_fd(), libc::LOCK_EX) }, 0);
    command.current_dir(workspace()).ok();
    artifacts().with_file_name(target).join("release")
}
