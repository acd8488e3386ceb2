//! The first stage: gathers facts. Whatever runs a driver's code does so in a child.

mod accesses;
pub mod child;
mod clash;
mod environment;
mod identify;
mod investigation;
mod load_order;
mod loaders;
mod plugins;
mod program;
pub mod scratch;
mod shadowing;
#[cfg(unix)]
mod unix;
mod unregistered;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;

pub use environment::enter as enter_environment;
pub use identify::identify;
pub use investigation::investigate;
pub use loaders::foreign_loader;
pub use plugins::{located, try_all_alone};
pub use program::{bundled_loader, kind_of as program_kind};
pub use system::machine;

use super::model::clash::Clash;
use super::model::facts::Facts;
use super::model::loaders::Loader;
use super::model::permission::BlockingFile;
use super::model::plugin::{PluginId, Role};
use anyhow::Result;
use discovery::marks::{self, Record};
use discovery::settings::{Problem, Source};
use probe::Context;
use probe::child::Variables;
use probe::installed::{self, SearchPath};
use scratch::ScratchConfig;
use std::path::PathBuf;

/// All that the report needs.
pub fn everything(context: &Context) -> Result<Facts> {
    let search_path = SearchPath::of_process();
    let mut facts = registrations(context)?;
    facts.program_kind = context.program.as_deref().and_then(program::kind_of);
    facts.is_program_absent = context.program.as_deref().is_some_and(|it| installed::find_program(it).is_none());
    facts.machine = system::machine(&facts.settings);
    facts.closed_places = closed_places(&facts);
    facts.records = records(&facts);
    facts.is_protected = facts.foreign_loader().is_none() && marks::protects(&facts.settings);
    plugins::add_hidden_by_variable(context, &mut facts, &search_path);
    unregistered::add(&mut facts, &search_path);
    run_programs(context, &mut facts)?;
    let failing = investigation::failing_plugins(&facts);
    investigate(context, &mut facts, &failing)?;
    Ok(facts)
}

/// Only what the registered plugins do, alone and together.
pub fn behaviour(context: &Context) -> Result<Facts> {
    let mut facts = registrations(context)?;
    run_programs(context, &mut facts)?;
    Ok(facts)
}

/// The faults that show when a driver joins those that are registered, but for `left_out`. All must have been tried
/// alone. `system_name` is the name that it gets in the system's folder, if it goes there.
pub fn clashes_with(
    context: &Context,
    facts: &Facts,
    new: PluginId,
    system_name: Option<&str>,
    left_out: &[PluginId],
) -> Result<Vec<Clash>> {
    let mut members = facts.loaded_plugins();
    members.retain(|id| !left_out.contains(id));
    facts.insert_new(&mut members, new, system_name);
    let mut clashes = clash::find(context, facts, members, None)?;
    clashes.retain(|clash| clash.plugins.contains(&new));
    Ok(clashes)
}

/// What the files and variables say. No driver runs.
pub fn registrations(context: &Context) -> Result<Facts> {
    let search_path = &SearchPath::of_process();
    let environment = environment::find(context);
    let loaders = loaders::find(context, search_path, environment.as_ref().and_then(|it| it.loader.as_deref()))?;
    // The folder of drivers beside a loader counts, so it matters which copy of this project's it is.
    let observed_own = loaders.observed.as_ref().filter(|loader| loader.is_ocl_loader);
    let own_file = observed_own.map(|loader| loader.path.clone()).or(context.loader.clone());
    let reread = context.with_changes(&Variables::default());
    let drivers = reread.drivers_of(own_file.as_deref());
    let settings = reread.settings;
    let layers = discovery::layers(&settings);
    let mut plugins = plugins::of_candidates(Role::Driver, drivers.candidates, search_path);
    plugins.extend(plugins::of_candidates(Role::Layer, layers.candidates, search_path));
    let mut facts = Facts {
        program: context.program.clone(),
        environment,
        plugins,
        driver_places: drivers.places,
        layer_places: layers.places,
        ..Facts::new(settings, loaders)
    };
    for (name, value) in std::env::vars_os() {
        let name = name.to_string_lossy().into_owned();
        if context.variable(&name).as_ref() == Some(&value) {
            facts.variables.insert(name, value.to_string_lossy().into_owned());
        }
    }
    plugins::mark_those_of_foreign_loader(&mut facts, search_path);
    Ok(facts)
}

/// One child of the first round. They all run at once, which is what keeps a healthy machine's report quick.
enum FirstTrial<'a> {
    Programs,
    OwnLoader(&'a Loader),
    Unhidden(Option<&'a Loader>),
    Unversioned(&'a Loader),
    OutsideEnvironment(&'a Loader),
    Alone(usize),
}

fn run_programs(context: &Context, facts: &mut Facts) -> Result<()> {
    let loaders = facts.loaders.clone();
    let observed = loaders.observed.as_ref();
    let is_foreign = facts.foreign_loader().is_some();
    let mut trials = vec![FirstTrial::Programs];
    if is_foreign {
        trials.extend(loaders.own.as_ref().map(FirstTrial::OwnLoader));
    }
    if !facts.settings.visible_devices.is_empty() && (!is_foreign || loaders.own.is_some()) {
        trials.push(FirstTrial::Unhidden(if is_foreign { loaders.own.as_ref() } else { observed }));
    }
    if let (Some(unversioned), Some(versioned)) = (&loaders.unversioned, &loaders.of_programs) {
        if !facts.has_chosen_loader() && !installed::is_same_file(&unversioned.path, &versioned.path) {
            trials.push(FirstTrial::Unversioned(unversioned));
        }
    }
    trials.extend(
        (0..facts.plugins.len()).filter(|&id| plugins::is_to_be_tried(&facts.plugins[id])).map(FirstTrial::Alone),
    );

    if facts.observed_environment().is_some() {
        trials.extend(loaders.of_programs.as_ref().map(FirstTrial::OutsideEnvironment));
    }

    let observations = context.children.for_each("Trying drivers", &trials, |trial| {
        let list_devices = |loader, config| scratch::list_devices(context, facts, loader, &config);
        match trial {
            FirstTrial::Programs => {
                let config = ScratchConfig { variables: child::without_caches(), ..ScratchConfig::real() };
                list_devices(observed, config.with_kernel(true))
            }
            FirstTrial::OwnLoader(loader) | FirstTrial::Unversioned(loader) => {
                list_devices(Some(loader), ScratchConfig::real())
            }
            FirstTrial::OutsideEnvironment(loader) => {
                let mut config = ScratchConfig::real();
                let added = environment::VARIABLES.into_iter().filter(|name| facts.variable(name).is_none());
                added.for_each(|name| config.variables.unset(name));
                list_devices(Some(loader), config)
            }
            FirstTrial::Unhidden(loader) => list_devices(*loader, ScratchConfig::real().unhidden()),
            FirstTrial::Alone(id) => plugins::try_alone(context, &facts.plugins[*id], observed),
        }
    })?;
    for (trial, observation) in trials.iter().zip(observations) {
        match trial {
            FirstTrial::Programs => facts.programs = observation,
            FirstTrial::OwnLoader(_) => facts.with_own_loader = Some(observation),
            FirstTrial::OutsideEnvironment(_) => facts.outside_environment = Some(observation),
            FirstTrial::Unhidden(_) => facts.unhidden = Some(observation),
            FirstTrial::Unversioned(_) => facts.with_unversioned = Some(observation),
            FirstTrial::Alone(id) => plugins::record(&mut facts.plugins[*id], observation),
        }
    }
    plugins::mark_repeats(&mut facts.plugins);

    // Only now is it known what each driver's platforms look like.
    let is_loaded = |id: usize| facts.plugins[id].is_loaded;
    let is_chosen = |id: usize| facts.plugins[id].is_chosen;
    identify(&facts.plugins, &is_loaded, &mut facts.programs);
    for observation in [&mut facts.with_own_loader, &mut facts.unhidden].into_iter().flatten() {
        identify(&facts.plugins, &is_chosen, observation);
    }
    // What another make of loader reads was only worked out from its file. What it gave is certain.
    for id in facts.programs.platforms.iter().filter_map(|platform| platform.plugin) {
        facts.plugins[id].is_loaded = true;
    }
    let hides_devices = !facts.settings.visible_devices.is_empty() && !is_foreign;
    let seen = if hides_devices { None } else { Some(&facts.programs) };
    facts.clashes = clash::find(context, facts, facts.loaded_plugins(), seen)?;
    Ok(())
}

fn records(facts: &Facts) -> Vec<Record> {
    let asked_about = facts.program.as_deref().and_then(installed::find_program);
    let counts =
        |record: &Record| installed::is_same_file(&record.program, asked_about.as_ref().unwrap_or(&record.program));
    marks::all(&facts.settings.environment).into_iter().filter(counts).collect()
}

fn closed_places(facts: &Facts) -> Vec<(PathBuf, BlockingFile)> {
    let mut paths = Vec::new();
    for place in facts.driver_places.iter().chain(&facts.layer_places) {
        match (&place.source, &place.skip) {
            (Source::File(folder), Some(skip)) if !skip.is_absence() => paths.push(folder),
            _ => {}
        }
    }
    for problem in &facts.settings.problems {
        if let Problem::File(file, _) = problem {
            paths.push(file);
        }
    }
    paths.into_iter().filter_map(|path| Some((path.clone(), system::blocking_file(path, false)?))).collect()
}
