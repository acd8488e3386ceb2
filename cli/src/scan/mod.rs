//! `icd-scan` alone: gathers the report.

mod advice;
mod render;
mod report;
pub mod trial;
mod unregistered;

pub use report::{Device, Finding, Verdict};

use crate::installed::{self, LOADER_NAME, SearchPath};
use crate::{Context, child::Job, output};
use anyhow::Result;
use icd_scan::order::{self, DeviceCounts};
use icd_scan::settings::{Settings, Source, Sourced, environment::*};
use icd_scan::{discovery, pattern::Pattern};
use report::*;
use std::{ffi::OsString, path::PathBuf, process::ExitCode};
use trial::DriverTrial;

pub fn command(context: &Context, as_json: bool) -> Result<ExitCode> {
    let report = gather(context)?;
    if as_json { output::print_json(&report) } else { render::page(&report).print() }?;
    Ok(if report.usable { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// In the format of the other loaders' `cllayerinfo`.
pub fn print_layer_info(context: &Context) -> Result<ExitCode> {
    let trials = trial::layers(context, discovery::layers(&context.settings).candidates, &SearchPath::of_process())?;
    let mut text = String::new();
    for trial in trials.iter().rev().filter(|trial| trial.finding.verdict == Verdict::Ok) {
        let library = icd_scan::text::printable(&trial.candidate.library.to_string_lossy());
        text += &format!("{library}:\n\tCL_LAYER_API_VERSION: {}\n", cl_abi::CL_LAYER_API_VERSION_100);
        if let Some(name) = trial.probed.as_ref().and_then(|layer| layer.name.as_ref()) {
            text += &format!("\tCL_LAYER_NAME: {}\n", icd_scan::text::printable(name));
        }
    }
    output::print(&text).map(|()| ExitCode::SUCCESS)
}

fn gather(context: &Context) -> Result<Report> {
    let (settings, search_path) = (&context.settings, SearchPath::of_process());
    let (driver_search, layer_search) = (context.drivers(), discovery::layers(settings));
    let registered = context.registered_drivers().candidates;
    let unregistered = unregistered::find(driver_search.candidates.iter().chain(&registered), &search_path);
    let drivers = trial::drivers(context, driver_search.candidates, &search_path)?;
    let layers = trial::layers(context, layer_search.candidates, &search_path)?;
    let (platforms, loaders) = (platforms(settings, &drivers), loaders(context, &search_path)?);

    let mut problems: Vec<_> = drivers.iter().flat_map(|trial| advice::on_driver(trial, settings)).collect();
    problems.extend(trial::clash(context, &drivers)?.as_ref().map(advice::on_clash));
    problems.extend(drivers.is_empty().then(advice::on_no_driver));
    problems.extend(unregistered.iter().map(|(vendor, file)| advice::on_unregistered(vendor, &file.to_string_lossy())));
    problems.extend(layers.iter().flat_map(advice::on_layer));
    problems.extend(driver_search.places.iter().chain(&layer_search.places).filter_map(advice::on_place));
    problems.extend(advice::on_settings(settings, &drivers, &platforms));
    problems.extend(advice::on_loaders(&loaders));
    problems.sort_by_key(|problem| problem.severity);

    let has_device =
        platforms.iter().flat_map(|platform| &platform.devices).any(|device| device.visible && device.available);
    let layer = |trial: &trial::Trial<crate::probe::ProbedLayer>| Layer {
        entry: trial.entry(),
        layer_name: trial.probed.as_ref().and_then(|layer| layer.name.clone()),
        can_stop: trial.probed.as_ref().is_some_and(|layer| layer.can_stop),
    };
    Ok(Report {
        format_version: FORMAT_VERSION,
        usable: has_device && !problems.iter().any(|problem| problem.kind.takes_programs_down()),
        drivers: drivers.iter().map(DriverTrial::entry).collect(),
        platforms,
        layers: layers.iter().rev().map(layer).collect(),
        places: places("drivers", &driver_search.places).chain(places("layers", &layer_search.places)).collect(),
        settings: settings_in_force(settings),
        loaders,
        problems,
    })
}

/// In the order that programs see, and then the hidden ones.
fn platforms(settings: &Settings, drivers: &[DriverTrial]) -> Vec<Platform> {
    let taken = drivers.iter().filter(|trial| trial.finding.verdict != Verdict::RegisteredTwice);
    let all = taken
        .flat_map(|trial| trial.probed.iter().flat_map(|[driver]| &driver.platforms).map(move |found| (trial, found)));
    let (shown, hidden): (Vec<_>, Vec<_>) = all.partition(|(_, found)| {
        settings.visible_devices.is_none() || found.devices.iter().any(|device| device.visible)
    });
    let shown = order::arrange(
        &shown,
        settings.sorts_by_devices(),
        |(trial, _)| trial.candidate.rank,
        |(_, found)| {
            let [gpus, cpus, all] = found.counts;
            DeviceCounts { gpus, cpus, all }
        },
    );
    let default = settings.default_platform.as_ref().map_or(0, |number| number.value);
    let numbers = (0..shown.len()).map(Some).chain(std::iter::repeat(None));
    let describe = |(number, (trial, found)): (_, (&DriverTrial, &crate::probe::ProbedPlatform))| Platform {
        number,
        default: number == Some(default),
        driver: trial.candidate.name(),
        name: found.name.clone(),
        version: found.version.clone(),
        icd: found.icd,
        devices: found.devices.clone(),
    };
    numbers.zip(shown.into_iter().chain(hidden)).map(describe).collect()
}

/// The one that programs get comes first.
fn loaders(context: &Context, search_path: &SearchPath) -> Result<Vec<Loader>> {
    let used =
        context.children.run::<Option<OsString>>(&Job::Locate(LOADER_NAME.into()))?.answer.flatten().map(PathBuf::from);
    let mut files: Vec<PathBuf> = Vec::new();
    for file in used.iter().cloned().chain(search_path.find(LOADER_NAME)).chain(context.loader.clone()) {
        if !files.iter().any(|known| installed::is_same_file(known, &file)) {
            files.push(file);
        }
    }
    let describe = |file: &PathBuf| Loader {
        path: file.display().to_string(),
        is_ocl_loader: installed::is_ocl_loader(file),
        is_used: used.as_ref() == Some(file),
    };
    Ok(files.iter().map(describe).collect())
}

fn places(holds: &'static str, places: &[discovery::Place]) -> impl Iterator<Item = Place> {
    places.iter().map(move |place| {
        let state = match &place.skip {
            None => PlaceState::Searched,
            Some(skip) if skip.is_absence() => PlaceState::Absent,
            Some(_) => PlaceState::Skipped,
        };
        Place { holds, place: place.source.to_string(), state }
    })
}

fn settings_in_force(settings: &Settings) -> Vec<Setting> {
    let setting = |name, value, source: &Source| Setting { name, value, source: source.to_string() };
    let list = |name, list: &Sourced<Vec<Pattern>>| {
        setting(name, list.value.iter().map(Pattern::as_str).collect::<Vec<_>>().join(","), &list.source)
    };
    let mut found: Vec<_> = settings.select.iter().map(|patterns| list("select", patterns)).collect();
    found.extend(settings.disable.iter().map(|patterns| list("disable", patterns)));
    found.extend(settings.visible_devices.iter().map(|patterns| list("visible_devices", patterns)));
    found.extend(settings.sort.iter().map(|sort| setting("sort", sort.value.name().into(), &sort.source)));
    found.extend(settings.default_platform.iter().map(|n| setting("default_platform", n.value.to_string(), &n.source)));
    let has_key = |name: &&str| [SELECT, DISABLE, VISIBLE_DEVICES, PLATFORM_SORT, DEFAULT_PLATFORM].contains(name);
    for name in STEERING.into_iter().chain(LOGGING).filter(|name| !has_key(name)) {
        found.extend(settings.environment.text(name).map(|value| setting(name, value, &Source::Variable(name))));
    }
    found
}
