//! `icd-scan` and `cllayerinfo`.

mod check;
mod edit;
mod report;
mod rules;
mod run;
mod verdicts;

use scenarios::{Ran, Run, World};
use serde_json::Value;

fn main() -> std::process::ExitCode {
    scenarios::run_scenarios(&[report::ALL, verdicts::ALL, edit::ALL, run::ALL, check::ALL, rules::ALL])
}

fn scan(world: &World, arguments: &[&str]) -> Ran {
    world.command("icd-scan").args(arguments).run()
}

/// One string field of each object in an array.
fn column<'a>(rows: &'a Value, field: &str) -> Vec<&'a str> {
    rows.as_array().unwrap().iter().map(|row| row[field].as_str().unwrap()).collect()
}

#[track_caller]
fn row<'a>(rows: &'a Value, field: &str, value: &str) -> &'a Value {
    rows.as_array()
        .unwrap()
        .iter()
        .find(|row| row[field] == value)
        .unwrap_or_else(|| panic!("no {field} is {value} in {rows:#}"))
}
