//! Running `icd-scan`, and reading its JSON.

use crate::{Ran, Run, World};
use serde_json::Value;

pub fn scan(world: &World, arguments: &[&str]) -> Ran {
    world.command("icd-scan").args(arguments).run()
}

/// One string field of each object in an array.
pub fn column<'a>(rows: &'a Value, field: &str) -> Vec<&'a str> {
    rows.as_array().unwrap().iter().map(|row| row[field].as_str().unwrap()).collect()
}

#[track_caller]
pub fn row<'a>(rows: &'a Value, field: &str, value: &str) -> &'a Value {
    rows.as_array()
        .unwrap()
        .iter()
        .find(|row| row[field] == value)
        .unwrap_or_else(|| panic!("no {field} is {value} in {rows:#}"))
}
