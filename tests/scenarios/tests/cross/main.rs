//! The loader on other targets: under qemu, under Wine, or at least linked.

mod linux;
mod windows;

use scenarios::{Run, artifacts, workspace};
use std::{fs::File, os::fd::AsRawFd, path::PathBuf, process::Command, time::Duration};

fn main() -> std::process::ExitCode {
    // The scenarios build for their targets, one at a time.
    scenarios::run_scenarios_within(Duration::from_secs(1800), &[linux::ALL, &windows::all()])
}

/// Scenarios run side by side. While the result lives, no other one builds.
fn take_turn() -> File {
    let turn = File::open(artifacts()).unwrap();
    // SAFETY: the descriptor is open.
    assert_eq!(unsafe { libc::flock(turn.as_raw_fd(), libc::LOCK_EX) }, 0);
    turn
}

/// Runs a build in the workspace, and returns the target's folder of artifacts.
fn build(target: &str, command: &mut Command) -> PathBuf {
    let _turn = take_turn();
    command.current_dir(workspace()).ok();
    artifacts().with_file_name(target).join("release")
}
