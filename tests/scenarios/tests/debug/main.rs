//! The debug layer, and the flags of `icd-scan run` that load it.

fn main() -> std::process::ExitCode {
    scenarios::run_scenarios(&[])
}
