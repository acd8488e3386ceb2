//! The trials that `edit` and `run` need, on top of `scan`.

use crate::child::Job;
use crate::context::Context;
use crate::installed::{LOADER_NAME, SearchPath};
use crate::scan::trial;
pub use crate::scan::{Finding, Verdict};
use anyhow::Result;
use std::path::{Path, PathBuf};

pub struct Addition {
    pub alone: Finding,
    pub harm: Option<String>,
}

pub struct UnsafePart {
    pub pattern: String,
    pub is_layer: bool,
    pub why: String,
}

pub struct NumberedDevice {
    pub driver: usize,
    pub types: u64,
    pub name: Vec<u8>,
    pub uuid: Option<[u8; 16]>,
}

pub fn try_addition(context: &Context, library: &Path) -> Result<Addition> {
    let trials = trial::drivers(context, vec![super::registration::unregistered(library)], &SearchPath::of_process())?;
    Ok(Addition { alone: trials[0].finding.clone(), harm: None })
}

pub fn try_layer(context: &Context, library: &Path) -> Result<Finding> {
    let trials = trial::layers(context, vec![super::registration::unregistered(library)], &SearchPath::of_process())?;
    Ok(trials[0].finding.clone())
}

pub fn loader_of_programs(context: &Context) -> Result<Option<PathBuf>> {
    let outcome = context.children.run::<Option<std::ffi::OsString>>(&Job::Locate(LOADER_NAME.into()))?;
    Ok(outcome.answer.flatten().map(PathBuf::from))
}

pub fn unsafe_parts(context: &Context) -> Result<Vec<UnsafePart>> {
    let trials = trial::drivers(context, context.drivers().candidates, &SearchPath::of_process())?;
    let deadly = trials.into_iter().filter(|trial| matches!(trial.finding.verdict, Verdict::Crash | Verdict::Hang));
    Ok(deadly.map(|it| UnsafePart { pattern: it.candidate.name(), is_layer: false, why: it.finding.detail }).collect())
}

pub fn numbered_devices(_: &Context) -> Result<Result<Vec<NumberedDevice>, String>> {
    Ok(Err("cannot be listed".into()))
}
