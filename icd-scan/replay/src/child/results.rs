//! Times a launch, and carries its results from the child of one device to that of another.

use super::driver::Result;
use super::rig::Filling;
use super::subject::Subject;
use crate::compare::{Tolerance, View, checksum};
use crate::layout::Layout;
use crate::protocol::{BenignCause, Fault, Note, Timing};
use captures::Launch;
use probe::child::post;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io};

/// The baseline has warmed the device up.
pub fn time(subject: &mut Subject) -> Result<()> {
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < 3 || (times.len() < 21 && start.elapsed() < Duration::from_millis(500)) {
        times.push(subject.rig.run(&Filling::default())?.nanoseconds);
    }
    times.sort_unstable();
    let mut checksums = Vec::new();
    for (argument, region) in subject.rig.launch.regions() {
        let result = &subject.baseline.memory[region.memory][region.range()];
        if result != &subject.rig.inputs[region.memory][region.range()] {
            checksums.push((argument, checksum(result)));
        }
    }
    let (runs, median_ns, least_ns) = (times.len(), times[times.len() / 2], times[0]);
    post(&Note::Timing(Timing { runs, median_ns, least_ns, checksums }));
    Ok(())
}

#[derive(Serialize, Deserialize)]
pub struct SavedResults {
    varying: BTreeSet<usize>,
    /// The memories that have a file. The others came out as they went in.
    changed: Vec<usize>,
    /// Both devices must find the same bytes there.
    pub unwritten: Vec<crate::ranges::Ranges>,
}

fn file(folder: &Path, launch: &Launch, part: impl std::fmt::Display) -> PathBuf {
    folder.join(format!("{}-{part}", launch.name()))
}

pub fn save(subject: &Subject, folder: &Path) -> io::Result<()> {
    let (rig, results) = (&subject.rig, &subject.baseline.memory);
    let changed: Vec<_> = (0..results.len()).filter(|&memory| results[memory] != rig.inputs[memory]).collect();
    for &memory in &changed {
        fs::write(file(folder, rig.launch, memory), &results[memory])?;
    }
    let saved = SavedResults { varying: subject.varying.clone(), changed, unwritten: rig.unwritten.clone() };
    fs::write(file(folder, rig.launch, "list"), serde_json::to_vec(&saved)?)
}

pub fn saved(folder: &Path, launch: &Launch) -> Option<SavedResults> {
    serde_json::from_slice(&fs::read(file(folder, launch, "list")).ok()?).ok()
}

pub fn compare(subject: &mut Subject, folder: &Path, saved: &SavedResults, tolerance: Tolerance) -> Result<()> {
    let launch = subject.rig.launch;
    let mut expected = subject.rig.inputs.clone();
    for &memory in &saved.changed {
        expected[memory] = fs::read(file(folder, launch, memory)).map_err(|error| error.to_string())?;
    }
    for (argument, region) in launch.regions() {
        let [expected, found] = [&expected, &subject.baseline.memory].map(|it| &it[region.memory][region.range()]);
        if expected == found {
            continue;
        }
        let view = subject.parameters.view(argument, region);
        let Some(difference) = view.difference(expected, found, Some(tolerance)) else { continue };
        let has_atomics = subject.has_atomics();
        if has_atomics && view.is_permutation(expected, found, tolerance) {
            continue;
        }
        if saved.varying.contains(&argument) {
            post(&Note::Limit(format!("argument {argument} varies from run to run, so it was not compared")));
            continue;
        }
        let is_untyped = !view.layout.is_known() || (view.layout.size == 1 && view.image.is_none());
        let is_equal_as = |name| {
            let layout = Layout::of_built_in(name).filter(|layout| found.len() % layout.size == 0);
            layout.is_some_and(|layout| View { layout, ..view }.difference(expected, found, Some(tolerance)).is_none())
        };
        let benign_causes = [
            (is_untyped && ["float", "double"].into_iter().any(is_equal_as), BenignCause::HiddenFloats),
            (has_atomics, BenignCause::Atomics),
            (subject.uses.groups && launch.local_size.is_none(), BenignCause::GroupSize),
        ];
        let benign_cause =
            benign_causes.into_iter().find(|(applies, _)| *applies).map(|(_, benign_cause)| benign_cause);
        subject.parameters.report(Fault::Differs { difference, benign_cause });
        if benign_cause.is_none() {
            break;
        }
    }
    Ok(())
}
