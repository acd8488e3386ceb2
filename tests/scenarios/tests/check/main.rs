//! `icd-scan check`.

mod check;
mod rules;

fn main() -> std::process::ExitCode {
    scenarios::run_scenarios(&[check::ALL, rules::ALL])
}
