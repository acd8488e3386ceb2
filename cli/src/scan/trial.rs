//! Tries each driver or layer in a process of its own, and works out what went wrong.

use super::report::{Entry, Finding, Verdict};
use crate::child::{Ending, Job, Outcome};
use crate::installed::{self, SearchPath};
use crate::{Context, probe::Loaded, probe::ProbedDriver, probe::ProbedLayer};
use anyhow::Result;
use icd_scan::discovery::Candidate;
use serde::de::DeserializeOwned;
use std::path::{Path, PathBuf};

pub struct Trial<T> {
    pub candidate: Candidate,
    pub finding: Finding,
    /// The library's file, as far as it is known.
    pub path: Option<PathBuf>,
    /// None if it was not opened, or if the child did not survive.
    pub probed: Option<T>,
    pub output: String,
    /// How the process failed to exit, after all else had gone well.
    pub bad_exit: Option<String>,
}

pub trait Probed: DeserializeOwned + Send {
    fn loaded(&self) -> &Loaded;
}

/// A child answers with one entry for each library that it was given.
impl Probed for [ProbedDriver; 1] {
    fn loaded(&self) -> &Loaded {
        &self[0].loaded
    }
}

impl Probed for ProbedLayer {
    fn loaded(&self) -> &Loaded {
        &self.loaded
    }
}

pub type DriverTrial = Trial<[ProbedDriver; 1]>;

pub fn drivers(context: &Context, candidates: Vec<Candidate>, search_path: &SearchPath) -> Result<Vec<DriverTrial>> {
    let job = |library: &Path| Job::Drivers(vec![library.into()]);
    let mut trials: Vec<DriverTrial> = try_each(context, "Trying drivers", candidates, search_path, job)?;
    for trial in trials.iter_mut().filter(|trial| trial.finding.verdict == Verdict::Ok) {
        if trial.probed.iter().flat_map(|[driver]| &driver.platforms).all(|platform| platform.devices.is_empty()) {
            trial.finding = Finding::new(Verdict::NoDevice, "has a platform, but no device");
        }
    }
    Ok(trials)
}

pub fn layers(
    context: &Context,
    candidates: Vec<Candidate>,
    search_path: &SearchPath,
) -> Result<Vec<Trial<ProbedLayer>>> {
    let job = |library: &Path| Job::Layer { library: library.into(), loader: context.loader.clone().map(Into::into) };
    try_each(context, "Trying layers", candidates, search_path, job)
}

fn try_each<T: Probed>(
    context: &Context,
    doing: &str,
    candidates: Vec<Candidate>,
    search_path: &SearchPath,
    job: impl Fn(&Path) -> Job,
) -> Result<Vec<Trial<T>>> {
    let jobs: Vec<_> =
        candidates.iter().filter(|candidate| candidate.skip.is_none()).map(|c| job(&c.library)).collect();
    let mut outcomes = context.children.run_all(doing, &jobs)?.into_iter();
    let mut trials: Vec<Trial<T>> = Vec::new();
    for candidate in candidates {
        let path = search_path.resolve(&candidate.library);
        let finding = candidate.skip.as_ref().map_or(Finding::new(Verdict::Ok, ""), Finding::from);
        let mut trial = Trial { candidate, finding, path, probed: None, output: String::new(), bad_exit: None };
        if let Some(outcome) = trial.candidate.skip.is_none().then(|| outcomes.next()).flatten() {
            trial.take(outcome, search_path);
        }
        if let Some(earlier) = trials.iter().find(|earlier| earlier.is_same_library(&trial)) {
            trial.finding = Finding::from(&icd_scan::Skip::Duplicate(earlier.candidate.source.to_string()));
        }
        trials.push(trial);
    }
    Ok(trials)
}

impl<T: Probed> Trial<T> {
    fn take(&mut self, outcome: Outcome<T>, search_path: &SearchPath) {
        let mishap = outcome.mishap();
        match outcome.answer.as_ref().map(T::loaded) {
            None if matches!(outcome.ending, Ending::Hung(_)) => self.finding = Finding::new(Verdict::Hang, mishap),
            None => self.finding = Finding::new(Verdict::Crash, mishap),
            Some(loaded) => {
                self.path = loaded.path.clone().map(PathBuf::from).or(self.path.take());
                self.bad_exit = (outcome.ending != Ending::Clean).then_some(mishap);
                self.finding = self.explain(&loaded.finding, search_path).unwrap_or(loaded.finding.clone());
            }
        }
        (self.probed, self.output) = (outcome.answer, outcome.output);
    }

    /// The system's text is the same for a missing library, a missing dependency, and often a foreign architecture.
    fn explain(&self, finding: &Finding, search_path: &SearchPath) -> Option<Finding> {
        if finding.verdict != Verdict::CannotLoad {
            return None;
        }
        let library = self.candidate.library.display().to_string();
        if let Some(architecture) = self.path.as_deref().and_then(installed::foreign_architecture) {
            return Some(Finding::new(Verdict::OtherArchitecture, format!("is built for {architecture:?}")));
        }
        let text = finding.detail.split_once(": ").map_or("", |(_, text)| text);
        let named_by_glibc = text.split_once(": cannot open shared object file: No such file").map(|(name, _)| name);
        let named_by_musl =
            || text.strip_prefix("Error loading shared library ")?.split_once(": No such file").map(|s| s.0);
        let dependency = match &self.path {
            Some(path) if cfg!(windows) => installed::missing_import(path, search_path),
            _ => named_by_glibc.or_else(named_by_musl).filter(|name| *name != library).map(str::to_owned),
        };
        match dependency {
            Some(name) => {
                Some(Finding::new(Verdict::MissingDependency, format!("needs {name}, which cannot be found")))
            }
            None if self.path.is_none() => {
                Some(Finding::new(Verdict::LibraryNotFound, format!("names {library}, which cannot be found")))
            }
            None => None,
        }
    }

    /// Whether a program has this library in memory, whatever the verdict on it.
    pub fn is_mapped(&self) -> bool {
        self.probed.as_ref().is_some_and(|probed| probed.loaded().path.is_some())
    }

    fn is_same_library(&self, other: &Self) -> bool {
        let paths = self.path.as_deref().zip(other.path.as_deref());
        self.is_mapped() && other.is_mapped() && paths.is_some_and(|(one, other)| installed::is_same_file(one, other))
    }

    pub fn entry(&self) -> Entry {
        Entry {
            name: self.candidate.name(),
            source: self.candidate.source.to_string(),
            library: Some(self.candidate.library.display().to_string()).filter(|library| !library.is_empty()),
            path: self.path.as_ref().map(|path| path.display().to_string()),
            finding: self.finding.clone(),
            load_ms: self.probed.as_ref().map(|probed| probed.loaded().milliseconds),
            output: self.output.clone(),
        }
    }
}

/// Drivers that survive alone, and not together.
pub struct Clash<'a> {
    pub drivers: Vec<&'a DriverTrial>,
    pub mishap: String,
}

/// Loads all survivors into one process. If that fails, drops each driver that the failure does not need.
pub fn clash<'a>(context: &Context, trials: &'a [DriverTrial]) -> Result<Option<Clash<'a>>> {
    let fails = |drivers: Vec<&'a DriverTrial>| -> Result<Option<Clash<'a>>> {
        if drivers.len() < 2 {
            return Ok(None);
        }
        let job = Job::Drivers(drivers.iter().map(|trial| trial.candidate.library.clone().into()).collect());
        let outcome = context.children.run_all::<Vec<ProbedDriver>>("Trying drivers together", &[job])?.pop();
        Ok(outcome
            .filter(|outcome| outcome.answer.is_none())
            .map(|outcome| Clash { drivers, mishap: outcome.mishap() }))
    };
    let survivors =
        trials.iter().filter(|trial| trial.is_mapped() && trial.finding.verdict != Verdict::RegisteredTwice);
    let Some(mut clash) = fails(survivors.collect())? else { return Ok(None) };
    for suspect in clash.drivers.clone() {
        let others = clash.drivers.iter().copied().filter(|&other| !std::ptr::eq(other, suspect));
        clash = fails(others.collect())?.unwrap_or(clash);
    }
    Ok(Some(clash))
}
