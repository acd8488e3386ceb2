//! `icd-scan check`.

mod ci;
mod command;
mod mistakes;
mod real_drivers;
mod results;
mod rules;

use std::time::Duration;

fn main() -> std::process::ExitCode {
    // Real drivers compile their kernels, on machines that may be busy.
    let patience = Duration::from_secs(900);
    scenarios::run_scenarios_within(patience, &[ci::ALL, command::ALL, mistakes::ALL, real_drivers::ALL, rules::ALL])
}
