//! Choosing drivers, layers and devices with `icd-scan`.

mod edit;
mod run;

fn main() -> std::process::ExitCode {
    scenarios::run_scenarios(&[edit::ALL, run::ALL])
}
