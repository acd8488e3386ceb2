//! The passes over a capture: on the device, under the simulator, and on a second device.

use crate::code::{Edit, Unit};
use crate::compare::Tolerance;
use crate::protocol::{Fault, Request, Skipped, Task, Timing};
use crate::schedule::{self, Record};
use crate::simulator::{self, Simulation};
use crate::uses;
use anyhow::{Context as _, Result};
use captures::{Capture, Device, Kept};
use probe::Context;
use probe::installed::{SearchPath, is_same_file};
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// After its first launch, one kernel gets so long on the device, and so long in all under the simulator.
const TIME_PER_KERNEL: Duration = Duration::from_secs(10);
const SIMULATION_PER_KERNEL: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Plan {
    pub checks: bool,
    pub times: bool,
    /// In place of the one that the program used.
    pub device: Option<Device>,
    pub compare_on: Option<Device>,
    pub tolerance: Tolerance,
    pub edit: Option<Edit>,
    /// Oclgrind's library.
    pub simulator: Option<PathBuf>,
    /// The user has named the launches, so none is left out to save time.
    pub takes_all: bool,
}

pub struct Examined<'a> {
    pub kept: &'a Kept,
    /// The name of the device that it was run on.
    pub device: String,
    pub(crate) record: Record,
    pub(crate) simulation: Option<Simulation>,
    /// On the second device.
    pub(crate) comparison: Option<Record>,
    /// Of the program's own code, with the edited one.
    pub(crate) unedited: Option<Record>,
}

impl Examined<'_> {
    pub fn timing(&self) -> Option<&Timing> {
        self.record.timing.as_ref()
    }

    /// Why it could not be run, or not be compared.
    pub fn failure(&self) -> Option<&str> {
        [&self.record].into_iter().chain(&self.comparison).find_map(|record| match &record.skipped {
            Some(Skipped::Because(reason)) => Some(reason.as_str()),
            _ => None,
        })
    }

    /// What the edit has done to the result.
    pub fn effect_of_edit(&self) -> Option<String> {
        let record = self.unedited.as_ref()?;
        Some(match (record.faults.first(), &record.skipped) {
            (Some(Fault::Differs { difference, .. }), _) => format!(
                "The edit changes the result: {}",
                crate::text::contrast(&record.names, difference, ["now", "before"])
            ),
            (None, None) if record.limits.is_empty() => "The edit does not change the result.".into(),
            _ => "The code before the edit gives no steady result to compare with.".into(),
        })
    }
}

/// `launches` are ready, and in the order of the run. `scratch` is a private folder.
pub fn examine<'a>(
    context: &Context,
    capture: &Capture,
    launches: &'a [Kept],
    plan: &Plan,
    scratch: &Path,
) -> Result<Vec<Examined<'a>>> {
    // A launch that the program has waited for cannot have taken longer than the program.
    let program_time = capture.manifest.seconds.and_then(|it| Duration::try_from_secs_f64(it.min(1e6)).ok());
    let extra_time = program_time.filter(|_| !context.timeout_is_given).unwrap_or_default();
    let compares_edit = plan.edit.is_some() && plan.compare_on.is_none();
    let saves = plan.compare_on.is_some() || compares_edit;
    let request = Request {
        capture: capture.folder.clone().into(),
        scratch: scratch.into(),
        launches: Vec::new(),
        device: Device::default(),
        other_libraries: context.chosen_libraries().into_iter().map(Into::into).collect(),
        edit: plan.edit.clone(),
        task: Task::Examine { times: plan.times, checks: plan.checks, saves },
        limit: context.children.timeout() + extra_time,
        time_per_kernel: (!plan.takes_all).then_some(TIME_PER_KERNEL),
        names_first: false,
    };

    let all: Vec<_> = launches.iter().collect();
    let mut examined = Vec::new();
    for (kept, record) in launches.iter().zip(on_devices(context, &request, plan.device.as_ref(), &all)?) {
        let device = plan.device.as_ref().unwrap_or(&kept.launch.device).name.clone();
        examined.push(Examined { kept, device, record, simulation: None, comparison: None, unedited: None });
    }
    for it in
        examined.iter_mut().filter(|it| capture.manifest.has_succeeded && has_failed(it) && it.record.has_crashed())
    {
        if it.kept.memory()?.iter().any(|bytes| uses::seems_to_hold_addresses(bytes)) {
            it.record = Record::skipped(Skipped::Because(uses::FOLLOWS_ADDRESSES.into()));
        }
    }
    if let (true, Some(library)) = (plan.checks, &plan.simulator) {
        simulate(context, capture, &request, library, &mut examined)?;
    }

    let mut ran: Vec<_> = examined.iter_mut().filter(|it| it.record.skipped.is_none() && !has_failed(it)).collect();
    if let Some(second) = &plan.compare_on {
        let search_path = SearchPath::of_process();
        for it in &mut ran {
            let first = plan.device.as_ref().unwrap_or(&it.kept.launch.device);
            if is_same_device(first, second, &search_path) {
                let reason = "--compare names the device that it ran on";
                it.comparison = Some(Record::skipped(Skipped::Because(reason.into())));
            }
        }
        ran.retain(|it| it.comparison.is_none());
    }
    let kept: Vec<_> = ran.iter().map(|it| it.kept).collect();
    let task = Task::Compare(plan.tolerance);
    if let Some(device) = &plan.compare_on {
        let records = on_devices(context, &Request { task, ..request }, Some(device), &kept)?;
        ran.iter_mut().zip(records).for_each(|(examined, record)| examined.comparison = Some(record));
    } else if compares_edit {
        let records = on_devices(context, &Request { task, edit: None, ..request }, plan.device.as_ref(), &kept)?;
        ran.iter_mut().zip(records).for_each(|(examined, record)| examined.unedited = Some(record));
    }
    Ok(examined)
}

/// Or why it cannot be opened.
pub fn name_of_device(context: &Context, device: &Device) -> Result<Result<String, String>> {
    let request = Request { device: device.clone(), ..Request::default() };
    let Record { mut names, skipped, .. } = schedule::run_child(&context.children, &request)?.swap_remove(0);
    Ok(if let Some(Skipped::Because(reason)) = skipped { Err(reason) } else { Ok(names.pop().unwrap_or_default()) })
}

fn is_same_device(one: &Device, other: &Device, search_path: &SearchPath) -> bool {
    let file = |device: &Device| search_path.resolve(device.library.as_ref());
    let is_same_driver = || file(one).zip(file(other)).is_some_and(|(one, other)| is_same_file(&one, &other));
    one.name == other.name && one.uuid == other.uuid && is_same_driver()
}

/// Whether it gave no result.
pub(crate) fn has_failed(examined: &Examined) -> bool {
    use crate::protocol::Experiment::Plain;
    examined.record.faults.iter().any(|fault| matches!(fault, Fault::Crashes(Plain, _) | Fault::Hangs(Plain, _)))
}

/// On `chosen`, or else each on its own device.
fn on_devices(
    context: &Context,
    request: &Request,
    chosen: Option<&Device>,
    launches: &[&Kept],
) -> Result<Vec<Record>> {
    let mut groups: Vec<(&Device, Vec<usize>)> = Vec::new();
    for (index, kept) in launches.iter().enumerate() {
        let device = chosen.unwrap_or(&kept.launch.device);
        match groups.iter_mut().find(|(other, _)| *other == device) {
            Some((_, indices)) => indices.push(index),
            None => groups.push((device, vec![index])),
        }
    }
    let mut records = vec![Record::default(); launches.len()];
    for (device, indices) in groups {
        let group: Vec<_> = indices.iter().map(|&index| launches[index]).collect();
        let request = Request { device: device.clone(), ..request.clone() };
        for (index, record) in indices.into_iter().zip(schedule::run_all(&context.children, &request, &group)?) {
            records[index] = record;
        }
    }
    Ok(records)
}

/// Several kernels at once. Of each, it takes the first launch with a fault, and then the others while time lasts.
fn simulate(
    context: &Context,
    capture: &Capture,
    request: &Request,
    library: &Path,
    examined: &mut [Examined],
) -> Result<()> {
    let mut kernels: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, it) in examined.iter().enumerate().filter(|(_, it)| it.record.skipped.is_none()) {
        kernels.entry((it.kept.launch.program.identity(), &it.kept.launch.kernel)).or_default().push(index);
    }
    let mut kernels: Vec<_> = kernels.into_values().collect();
    for indices in &mut kernels {
        indices.sort_by_key(|&index| examined[index].record.faults.is_empty());
    }
    let simulate_kernel = |indices: &Vec<usize>| {
        let (start, mut simulations) = (Instant::now(), Vec::new());
        let unit = Unit::of(capture, &examined[indices[0]].kept.launch, request.edit.as_ref())?;
        for &index in indices {
            let Examined { kept, record, .. } = &examined[index];
            let simulation = simulator::simulate(&context.children, request, library, kept, &unit, &record.faults);
            let simulation = simulation.context("cannot run Oclgrind")?;
            let is_enough = simulation.record.skipped.is_some()
                || !simulation.reports.is_empty()
                || start.elapsed() > SIMULATION_PER_KERNEL;
            simulations.push((index, simulation));
            if is_enough && request.time_per_kernel.is_some() {
                break;
            }
        }
        if simulations.iter().all(|(_, simulation)| simulation.reports.is_empty()) {
            let count = if request.time_per_kernel.is_some() { 1 } else { usize::MAX };
            let faultless = simulations.iter_mut().filter(|(index, _)| examined[*index].record.faults.is_empty());
            for (index, simulation) in faultless.take(count) {
                let kept = examined[*index].kept;
                simulator::seek_unset_variables(&context.children, request, library, kept, &unit, simulation)
                    .context("cannot run Oclgrind")?;
            }
        }
        Ok(simulations)
    };
    // Each may take a gigabyte or two.
    let jobs = std::thread::available_parallelism()?.min(NonZeroUsize::MIN.saturating_add(3));
    let simulations = context.children.with_jobs(jobs).for_each("simulating kernels", &kernels, simulate_kernel)?;
    for (index, simulation) in simulations.into_iter().flatten() {
        examined[index].simulation = Some(simulation);
    }
    Ok(())
}
