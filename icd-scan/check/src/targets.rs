//! Finds the drivers that the command line means.

use anyhow::{Result, bail};
use discovery::{Candidate, Search};
use discovery::{Skip, os::is_bare_name, pattern::Pattern, settings::Source};
use probe::Context;
use probe::installed::{self, SearchPath};
use std::path::{Path, PathBuf};
use terminal::WrongUse;

pub fn drivers_to_check(context: &Context, arguments: &[PathBuf]) -> Result<Vec<Candidate>> {
    let mut drivers = if arguments.is_empty() { all_that_would_load(context) } else { Vec::new() };
    for argument in arguments {
        drivers.extend(resolve(context, argument)?);
    }
    if drivers.is_empty() {
        bail!(WrongUse("no driver is registered; name a library to check".into()));
    }
    Ok(drivers)
}

/// The drivers' names, with a number behind each that an earlier one has too.
pub fn distinct_names(drivers: &[Candidate]) -> Vec<String> {
    let mut names = Vec::new();
    for (at, driver) in drivers.iter().enumerate() {
        names.push(match drivers[..at].iter().filter(|earlier| earlier.name() == driver.name()).count() {
            0 => driver.name(),
            namesakes => format!("{} ({})", driver.name(), namesakes + 1),
        });
    }
    names
}

/// An argument that means this driver and no other.
pub fn argument_for(driver: &Candidate) -> PathBuf {
    SearchPath::of_process().resolve(&driver.library).unwrap_or_else(|| driver.library.clone())
}

fn all_that_would_load(context: &Context) -> Vec<Candidate> {
    let search_path = SearchPath::of_process();
    let mut drivers = Vec::new();
    for candidate in context.drivers().candidates {
        let foreign = search_path.resolve(&candidate.library).and_then(|file| installed::foreign_architecture(&file));
        match (&candidate.skip, foreign) {
            (Some(skip), _) => terminal::complain(&format!("note: {candidate} {skip}")),
            (None, Some(architecture)) => {
                terminal::complain(&format!("note: {candidate} is built for {architecture:?}"))
            }
            (None, None) => drivers.push(candidate),
        }
    }
    drivers
}

/// A file comes first, then a registered name, then a name on the library path.
fn resolve(context: &Context, argument: &Path) -> Result<Vec<Candidate>> {
    let text = argument.to_string_lossy();
    if argument.extension().is_some_and(|extension| extension == "icd") && argument.exists() {
        let candidate = Candidate::from_file(&std::path::absolute(argument)?, false);
        if let Some(skip) = &candidate.skip {
            bail!(WrongUse(format!("{text} {skip}")));
        }
        return Ok(vec![candidate]);
    }
    if is_bare_name(argument) && !argument.is_file() {
        for search in [context.drivers(), context.without_steering().drivers()] {
            let found = named(search, &Pattern::list(&text));
            if !found.is_empty() {
                return Ok(found);
            }
        }
        if SearchPath::of_process().resolve(argument).is_none() {
            bail!(WrongUse(format!("{text} is neither a file, nor a registered driver, nor on the library path")));
        }
    }
    Ok(vec![Candidate::new(Source::System("the command line".into()), Ok(installed::library_argument(argument)?))])
}

/// A driver that is switched off can still be checked by its name.
fn named(search: Search, patterns: &[Pattern]) -> Vec<Candidate> {
    let is_meant = |candidate: &Candidate| {
        matches!(candidate.skip, None | Some(Skip::Disabled { .. } | Skip::NotSelected(_)))
            && !candidate.library.as_os_str().is_empty()
            && patterns.iter().any(|pattern| candidate.is_named(pattern))
    };
    search.candidates.into_iter().filter(is_meant).collect()
}
