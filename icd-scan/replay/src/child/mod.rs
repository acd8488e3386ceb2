//! What a child does. This is the only part of a replay that runs a driver's code.

mod bounds;
mod built;
mod driver;
mod local_memory;
mod results;
mod rig;
mod simulation;
mod subject;
mod unwritten;
mod watchdog;

pub use rig::PAD;

use crate::code::Unit;
use crate::protocol::{Note, Request, Skipped, Task};
use crate::uses::Uses;
use built::Built;
use captures::{Argument, Capture, Kept};
use driver::{Device, Result};
use local_memory::LocalMemoryFiller;
use probe::child::{post, stage};
use rig::Rig;
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};
use subject::{Parameters, Subject};

pub fn serve(request: serde_json::Value) {
    let Ok(request) = serde_json::from_value::<Request>(request) else { return };
    stage("starting the driver");
    let device = Device::open(&request.device, &request.other_libraries);
    let mut work = Work {
        request: &request,
        programs: BTreeMap::new(),
        spent: BTreeMap::new(),
        history: <_>::default(),
        local_filler: OnceCell::new(),
    };
    if let Task::Open = request.task {
        post(&Note::Begins);
        post(&Note::Names(device.iter().map(|device| device.name.clone()).collect()));
        post(&Note::Ends(device.as_ref().map(drop).map_err(|error| Skipped::Because(error.clone()))));
    }
    for folder in &request.launches {
        stage("building the kernel");
        post(&Note::Begins);
        let outcome = match &device {
            Ok(device) => work.take_up(device, folder.as_ref()),
            Err(error) => Err(Skipped::Because(error.clone())),
        };
        post(&Note::Ends(outcome));
    }
    // To release them can only go wrong.
    std::mem::forget(work);
    std::mem::forget(device);
}

struct Work<'a> {
    request: &'a Request,
    programs: BTreeMap<u64, Result<Built<'a>>>,
    /// The time that the launches of each kernel have taken, but for its first.
    spent: BTreeMap<(u64, String), Duration>,
    history: unwritten::History,
    local_filler: OnceCell<Option<LocalMemoryFiller>>,
}

impl<'a> Work<'a> {
    fn take_up(&mut self, device: &'a Device, folder: &Path) -> std::result::Result<(), Skipped> {
        let because = |error: captures::Damaged| Skipped::Because(error.to_string());
        let capture = Capture::open(self.request.capture.as_ref()).map_err(because)?;
        let kept = capture.launch(folder).map_err(because)?;
        let (identity, start) = (kept.launch.program.identity(), Instant::now());
        let key = (identity, kept.launch.kernel.clone());
        if self.spent.get(&key).zip(self.request.time_per_kernel).is_some_and(|(&spent, most)| spent > most) {
            return Err(Skipped::Enough);
        }

        const MOST_PROGRAMS: usize = 64;
        if !self.programs.contains_key(&identity) {
            if self.programs.len() == MOST_PROGRAMS {
                self.programs.clear();
            }
            let unit = Unit::of(&capture, &kept.launch, self.request.edit.as_ref()).map_err(because)?;
            // For the headers that macros name. The parent gives absolute paths.
            let units = kept.launch.program.units();
            _ = units.first().map(|unit| std::env::set_current_dir(&unit.folder));
            self.programs.insert(identity, Built::new(device, unit));
        }
        let outcome = match &self.programs[&identity] {
            Ok(built) => replay(self.request, built, &kept, &mut self.history, &self.local_filler),
            Err(error) => Err(error.clone()),
        };
        self.spent.entry(key).and_modify(|spent| *spent += start.elapsed()).or_default();
        outcome.map_err(Skipped::Because)
    }
}

fn replay(
    request: &Request,
    built: &Built,
    kept: &Kept,
    history: &mut unwritten::History,
    local_filler: &OnceCell<Option<LocalMemoryFiller>>,
) -> Result<()> {
    stage("setting the launch up");
    let (launch, scratch) = (&kept.launch, Path::new(&request.scratch));
    let (mut uses, inputs) = (Uses::of(&built.unit, &launch.kernel), kept.memory().map_err(|error| error.to_string())?);
    uses.program_variables |= !built.unit.is_all_source() && built.device.has_global_variables(&built.program);
    if let Some(reason) = uses.obstacle(launch, &inputs) {
        return Err(reason.into());
    }
    let parameters = Parameters::new(built, launch);
    if request.names_first {
        parameters.learn();
    }

    let pad = if matches!(request.task, Task::Simulate { .. }) { 0 } else { PAD };
    let mut rig = Rig::new(built, launch, inputs, pad, request.limit)?;
    match &request.task {
        Task::Open => Ok(()),
        Task::Simulate { insists, unwritten } => {
            if let Some((memory, ranges)) = unwritten {
                (rig.unwritten[*memory], rig.leaves_unwritten) = (ranges.clone(), true);
            }
            simulation::simulate(rig, &parameters, uses, *insists)
        }
        Task::Compare(tolerance) => {
            let saved = results::saved(scratch, launch).ok_or("it has no result to compare with")?;
            rig.unwritten.clone_from(&saved.unwritten);
            let mut subject = Subject::new(rig, parameters, uses)?;
            results::compare(&mut subject, scratch, &saved, *tolerance)?;
            end(subject)
        }
        Task::Examine { times, checks, saves } => {
            rig.unwritten = launch.memory.iter().map(|memory| history.unwritten(memory)).collect();
            let has_local_memory =
                uses.local_memory || launch.arguments.iter().any(|it| matches!(it, Argument::Size(_)));
            if *checks && has_local_memory {
                rig.local_filler = local_filler.get_or_init(|| LocalMemoryFiller::new(built.device).ok()).as_ref();
            }
            let mut subject = Subject::new(rig, parameters, uses)?;
            if *times {
                results::time(&mut subject)?;
            }
            if *checks || *saves {
                subject.find_variation()?;
            }
            if let Some(Err(error)) = saves.then(|| results::save(&subject, scratch)) {
                post(&Note::Limit(format!("its result could not be kept for the comparison: {error}")));
            }
            if *checks {
                bounds::check_read_only(&subject);
                bounds::check(&mut subject)?;
                if subject.rig.local_filler.is_some() {
                    unwritten::check_local(&mut subject)?;
                }
                let written = (0..launch.memory.len()).map(|memory| unwritten::check(&mut subject, memory));
                history.add(launch, &written.collect::<Result<Vec<_>>>()?);
            }
            end(subject)
        }
    }
}

/// The verdict stands even if the driver dies while it releases the objects.
fn end(subject: Subject) -> Result<()> {
    post(&Note::Ends(Ok(())));
    drop(subject);
    Ok(())
}
