//! What to say of an edit where programs get a loader of another make, such as their distribution's.
//!
//! Such a loader reads the system's `.icd` and `.lay` files, and neither the user's folders nor any `loader.json`.

use super::outcome::Outcome;
use anyhow::Result;
use discovery::{Candidate, settings::Source};
use edit::scope::Scope;
use probe::{Context, installed};
use std::path::Path;
use terminal::command;

/// Says so, if programs get another loader, and returns whether they do.
pub fn note(context: &Context, outcome: &mut Outcome, shortcoming: &str) -> Result<bool> {
    let Some(loader) = report::foreign_loader(context)? else { return Ok(false) };
    outcome
        .note(format!("programs will not notice: they get another loader, {}, which {shortcoming}", loader.display()));
    outcome.offer("to put one program on ocl-loader", "icd-scan run -- PROGRAM");
    Ok(true)
}

/// The same for an edit of `loader.json`, which does reach a program that brings this project's loader.
pub fn note_on_settings(context: &Context, outcome: &mut Outcome, scope: &Scope) -> Result<bool> {
    let bundled = scope.program.as_ref().and_then(|program| report::bundled_loader(program.as_ref()));
    if bundled.is_some_and(|loader| installed::is_ocl_loader(&loader)) {
        return Ok(false);
    }
    note(context, outcome, "ignores loader.json")
}

pub fn offer_to_remove(outcome: &mut Outcome, named: &[Candidate], scope: &Scope) {
    let for_all = Scope { is_system: true, is_layer: scope.is_layer, program: None };
    let mut names = Vec::new();
    for candidate in named {
        let is_loaded = matches!(&candidate.source, Source::File(file) if is_read_by_all(file));
        if is_loaded && !names.contains(&candidate.name()) {
            names.push(candidate.name());
        }
    }
    for name in names {
        let step = command(&format!("remove{}", for_all.options()), &name);
        outcome.offer("to delete its registration for every loader, as root", step);
    }
}

/// On Windows, every registration is in the registry, which all loaders read.
pub fn is_read_by_all(registration: &Path) -> bool {
    let system = if cfg!(target_os = "freebsd") { "/usr/local/etc/OpenCL" } else { "/etc/OpenCL" };
    cfg!(windows) || registration.starts_with(system)
}
