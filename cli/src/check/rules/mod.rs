//! The rules, by topic. `subject` states the reason for their unsafe blocks.

mod commands;
mod conduct;
mod entry;
mod extensions;
mod icd2;
mod kernels;
mod objects;
mod programs;
mod queries;
mod tables;

use super::rule::{Judgement, Rule, fail};

// The sections that several topics rest on.
const ADDING: &str = "cl_khr_icd, Adding a Vendor Library";
const INFERRING: &str = "cl_khr_icd, Inferring Vendors From Function Call Arguments";
const PLATFORM_INFO: &str = "OpenCL API, Querying Platform Info";

pub fn all() -> impl Iterator<Item = &'static Rule> {
    let objects = [objects::RULES, programs::RULES, commands::RULES, queries::RULES];
    [entry::RULES, icd2::RULES]
        .into_iter()
        .chain(objects)
        .chain([tables::RULES, extensions::RULES, kernels::RULES, conduct::RULES])
        .flatten()
}

/// Passes with `detail`, unless there are faults.
fn unless(faults: Vec<String>, detail: impl Into<String>) -> Judgement {
    if faults.is_empty() { Ok(detail.into()) } else { fail(faults.join("; ")) }
}
