//! The report of `icd-scan`, and `cllayerinfo`.

mod report;
mod verdicts;

fn main() -> std::process::ExitCode {
    scenarios::run_scenarios(&[report::ALL, verdicts::ALL])
}
