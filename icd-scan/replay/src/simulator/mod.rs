//! Has Oclgrind run a launch, and keeps those of its reports that hold on a real device.

mod log;

pub use log::{Access, Kind, Line, Report};

use crate::code::{Edit, Unit};
use crate::protocol::{Coverage, Fault, Request, Skipped, Task};
use crate::schedule::{self, Record};
use crate::uses::Uses;
use anyhow::Result;
use captures::Kept;
use probe::child::{Runner, Variables};
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Oclgrind's race detector takes 50 to 100 bytes for each byte of global memory.
const MOST_BYTES_FOR_RACES: usize = 16 << 20;
const MOST_REPORTS: usize = 20_000;
const TIME_LIMIT: Duration = Duration::from_secs(5);
const CANNOT_FOLLOW: &str = "Oclgrind could not follow uninitialised values";

/// Its driver, which distributions do not register, beside the `oclgrind` of the search path.
pub fn find_oclgrind() -> Option<PathBuf> {
    let name = format!("{DLL_PREFIX}oclgrind-rt-icd{DLL_SUFFIX}");
    let command = probe::installed::find_program(Path::new("oclgrind"))?;
    let prefix = probe::installed::canonical(&command).parent()?.parent()?.to_owned();
    let folders = ["lib/oclgrind", "lib64/oclgrind", "lib", "lib64", "bin"];
    folders.iter().map(|folder| prefix.join(folder).join(&name)).find(|library| library.is_file())
}

#[derive(Default)]
pub struct Simulation {
    pub record: Record,
    pub reports: Vec<Report>,
    /// A suspicion of an uninitialised value has been settled, so [`seek_unset_variables`] would learn nothing.
    had_suspicion: bool,
}

/// `request` names the capture and the edit. `faults` are those that the device has shown.
pub fn simulate(
    runner: &Runner,
    request: &Request,
    library: &Path,
    kept: &Kept,
    unit: &Unit,
    faults: &[Fault],
) -> Result<Simulation> {
    let launch = &kept.launch;
    if !unit.is_all_source() {
        let record = Record::skipped(Skipped::Because("it has no source".into()));
        return Ok(Simulation { record, ..Simulation::default() });
    }
    let unwritten = faults.iter().find_map(|fault| match fault {
        Fault::Unwritten { argument, ranges, .. } => {
            let (_, region) = launch.regions().find(|(index, _)| index == argument)?;
            // Oclgrind follows only one write to a buffer, at its start.
            let is_the_end = matches!(&ranges[..], [only] if only.end == launch.memory[region.memory].size);
            is_the_end.then(|| (region.memory, ranges.clone()))
        }
        _ => None,
    });
    let insists = faults.iter().any(|fault| !matches!(fault, Fault::Hangs(..) | Fault::WritesReadOnly(_)));
    let request = Request {
        task: Task::Simulate { insists, unwritten },
        limit: if insists { 2 * TIME_LIMIT } else { TIME_LIMIT },
        ..request_for(request, library, kept)
    };
    let finds_races = launch.memory.iter().map(|memory| memory.size).sum::<usize>() <= MOST_BYTES_FOR_RACES;

    let (mut record, mut reports) = run(runner, &request, finds_races, true)?;
    if failure(&record, &reports).is_some() && !record.has_hung() && !record.addresses.is_empty() {
        // The tracking of uninitialised values knows fewer instructions than the rest of Oclgrind.
        (record, reports) = run(runner, &request, finds_races, false)?;
        record.limits.insert(CANNOT_FOLLOW.into());
    }
    if let Some(reason) = failure(&record, &reports) {
        (record.skipped, record.coverage) = (Some(Skipped::Because(reason)), None);
        record.limits.clear();
    } else if !finds_races {
        record
            .limits
            .insert(format!("Oclgrind looks for races only up to {} MiB of memory", MOST_BYTES_FOR_RACES >> 20));
    }
    if reports.len() >= MOST_REPORTS {
        record.coverage = record.coverage.map(|_| Coverage::FirstAndLastGroup);
    }
    let uses = Uses::of(unit, &launch.kernel);
    let is_plain_race = |report: &&Report| report.is_race() && !report.accesses.iter().any(is_atomic);
    if let Some(line) = reports.iter().filter(|_| uses.locks).find(is_plain_race).and_then(|it| lines(it).pop()) {
        record.limits.insert(format!("line {line} has a race, unless the kernel's atomics form a lock around it"));
    }
    let (suspected, mut reports): (Vec<_>, Vec<_>) =
        trusted(reports, uses).into_iter().partition(|report| report.kind == Kind::Uninitialised);
    let had_suspicion = !suspected.is_empty();
    if let Some(first) = suspected.into_iter().next() {
        // Local memory cannot be set for a second opinion, so there the device has to give one.
        let is_unsteady = faults.iter().any(|fault| matches!(fault, Fault::UnwrittenLocal(_) | Fault::Varies(_)));
        let has_images = launch.memory.iter().any(|memory| memory.image.is_some());
        let is_confirmed = is_unsteady && uses.local_memory && !has_images;
        reports.extend(if is_confirmed {
            Some(first)
        } else {
            find_uninitialised(runner, &request, uses, &mut record)?
        });
    }
    if uses.groups && reports.iter().any(Report::is_race) {
        mark_missing_flags(runner, &request, record.coverage, &mut reports)?;
    }
    add_source(&mut reports, unit);
    Ok(Simulation { record, reports, had_suspicion })
}

/// The optimiser replaces a variable that may be unset with any value that suits it, and so hides the fault. This
/// looks again without it, at a launch in which nothing was found.
pub fn seek_unset_variables(
    runner: &Runner,
    request: &Request,
    library: &Path,
    kept: &Kept,
    unit: &Unit,
    simulation: &mut Simulation,
) -> Result<()> {
    let Simulation { record, reports, had_suspicion } = simulation;
    if record.skipped.is_none() && !*had_suspicion && !record.limits.contains(CANNOT_FOLLOW) {
        let uses = Uses::of(unit, &kept.launch.kernel);
        reports.extend(find_uninitialised(runner, &request_for(request, library, kept), uses, record)?);
        add_source(reports, unit);
    }
    Ok(())
}

fn request_for(request: &Request, library: &Path, kept: &Kept) -> Request {
    Request {
        launches: vec![kept.folder.clone().into()],
        device: captures::Device { library: library.to_string_lossy().into_owned(), ..<_>::default() },
        task: Task::Simulate { insists: false, unwritten: None },
        limit: TIME_LIMIT,
        ..request.clone()
    }
}

fn add_source(reports: &mut [Report], unit: &Unit) {
    for line in reports.iter_mut().flat_map(|report| &mut report.accesses).flat_map(|access| &mut access.line) {
        line.text = unit.line(&line.file, line.line).map(str::to_owned);
    }
}

/// Oclgrind also takes the results of some built-in functions, and what its optimiser leaves open, for uninitialised.
/// So a report counts only if it comes without the optimiser, and goes once the variables and the memory are set.
fn find_uninitialised(runner: &Runner, request: &Request, uses: Uses, record: &mut Record) -> Result<Option<Report>> {
    let Task::Simulate { insists, unwritten } = request.task.clone() else { return Ok(None) };
    let mut uninitialised = |options: &str, unwritten| {
        let mut edit = request.edit.clone().unwrap_or_default();
        edit.options += options;
        let request = Request { edit: Some(edit), task: Task::Simulate { insists, unwritten }, ..request.clone() };
        let (unoptimised, mut reports) = run(runner, &request, false, true)?;
        let has_run = failure(&unoptimised, &reports).is_none();
        if !has_run {
            record.limits.insert(CANNOT_FOLLOW.into());
        }
        reports.retain(|report| report.kind == Kind::Uninitialised);
        anyhow::Ok(has_run.then(|| trusted(reports, uses)))
    };
    let is_shown_by_device = unwritten.is_some();
    let Some(mut reports) = uninitialised(" -cl-opt-disable", unwritten)?.filter(|it| !it.is_empty()) else {
        return Ok(None);
    };
    let Some(control) = uninitialised(" -cl-opt-disable -ftrivial-auto-var-init=pattern", None)? else {
        return Ok(None);
    };
    reports.retain(|report| control.iter().all(|other| is_shown_by_device && lines(other) != lines(report)));
    Ok(reports.into_iter().next())
}

/// Most devices order all memory at any barrier, so working programs often name only one kind.
fn mark_missing_flags(
    runner: &Runner,
    request: &Request,
    coverage: Option<Coverage>,
    reports: &mut [Report],
) -> Result<()> {
    let edit = Edit { fences_all: true, ..request.edit.clone().unwrap_or_default() };
    let task = Task::Simulate { insists: coverage == Some(Coverage::AllGroups), unwritten: None };
    let (record, control) = run(runner, &Request { edit: Some(edit), task, ..request.clone() }, true, false)?;
    if failure(&record, &control).is_none() && record.coverage >= coverage && control.len() < MOST_REPORTS {
        for report in reports.iter_mut().filter(|report| report.is_race()) {
            report.lacks_only_a_flag = !control.iter().any(|other| other.is_race() && lines(other) == lines(report));
        }
    }
    Ok(())
}

fn lines(report: &Report) -> Vec<usize> {
    let mut lines: Vec<_> = report.accesses.iter().flat_map(|access| &access.line).map(|line| line.line).collect();
    lines.sort_unstable();
    lines
}

fn run(runner: &Runner, request: &Request, races: bool, uninitialised: bool) -> Result<(Record, Vec<Report>)> {
    let log = tempfile::NamedTempFile::new_in(Path::new(&request.scratch))?.into_temp_path();
    let mut variables = Variables::default();
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"OCLGRIND_")) {
        if name != "OCLGRIND_PCH_DIR" {
            variables.unset(name);
        }
    }
    variables.set("OCLGRIND_LOG", &log);
    // The device has taken the launch, so the simulator's limits must not refuse it.
    for (name, value) in [
        ("DATA_RACES", usize::from(races)),
        ("UNINITIALIZED", usize::from(uninitialised)),
        ("NUM_THREADS", 1),
        ("MAX_ERRORS", MOST_REPORTS),
        ("MAX_WGSIZE", 1 << 14),
        ("LOCAL_MEM_SIZE", 1 << 24),
        ("CONSTANT_MEM_SIZE", 1 << 30),
        ("GLOBAL_MEM_SIZE", i32::MAX as usize),
    ] {
        variables.set(format!("OCLGRIND_{name}"), value.to_string());
    }
    let record = schedule::run_child(&runner.with_variables(&variables), request)?.swap_remove(0);
    Ok((record, log::reports(&terminal::lossy(&std::fs::read(&log)?))))
}

/// Why the simulator has run no work-group to its end.
fn failure(record: &Record, reports: &[Report]) -> Option<String> {
    if let Some(fatal) = reports.iter().find(|report| report.kind == Kind::Fatal) {
        return Some(format!("Oclgrind gave up: {}", fatal.detail.as_deref().unwrap_or_default()));
    }
    match &record.skipped {
        _ if record.coverage.is_some() => None,
        Some(Skipped::Because(reason)) => Some(reason.clone()),
        _ if record.has_hung() => Some("one work-group takes Oclgrind too long".into()),
        _ => Some("Oclgrind crashed".into()),
    }
}

/// One report for each fault and pair of lines.
fn trusted(reports: Vec<Report>, uses: Uses) -> Vec<Report> {
    const MOST_OF_A_KIND: usize = 3;
    let has = |test: fn(Kind) -> bool| reports.iter().any(|report| test(report.kind));
    // These give the kernel undefined values, and so cause reports of their own.
    let has_cause = has(|kind| matches!(kind, Kind::Read | Kind::Write | Kind::Divergence))
        || reports.iter().any(|report| report.is_race() && report.is_in("local"));

    let mut kept: Vec<Report> = Vec::new();
    for report in &reports {
        let is_trusted = match report.kind {
            Kind::Fatal => false,
            // A loop around a compare-and-swap begins with a plain read, and a lock orders plain accesses.
            Kind::Race { .. } => !uses.locks && !report.accesses.iter().any(is_atomic),
            Kind::Uninitialised => !has_cause && !report.accesses.iter().any(may_move_padding),
            _ => true,
        };
        let kin =
            kept.iter().filter(|other| std::mem::discriminant(&other.kind) == std::mem::discriminant(&report.kind));
        let object =
            |report: &Report| report.address.as_ref().map(|(space, at)| (space.clone(), (at + (1 << 47)) >> 48));
        let is_new = kin.clone().all(|other| lines(other) != lines(report) || object(other) != object(report));

        if is_trusted && is_new && (report.kind == Kind::Uninitialised || kin.count() < MOST_OF_A_KIND) {
            kept.push(report.clone());
        }
    }
    kept
}

fn is_atomic(access: &Access) -> bool {
    access.instruction.contains("call") && access.instruction.contains("atom")
}

/// Oclgrind counts a structure's padding, and the fourth lane of a vector of three, as values.
fn may_move_padding(access: &Access) -> bool {
    let instruction = access.instruction.as_str();
    ["memcpy", "memmove", "store <3 x", "store <4 x", "store %"].iter().any(|part| instruction.contains(part))
}
