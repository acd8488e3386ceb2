//! What the other commands ask of the report. They all speak for the loader of the context, which `run` uses.

use crate::explain::{self, diagnosis_alone};
use crate::model::clash::{Symptom, least_useful};
use crate::model::facts::Facts;
use crate::model::observation::Phase;
use crate::model::plugin::{Plugin, Role};
use crate::model::verdict::{Diagnosis, Verdict};
use crate::observe::{self, scratch, scratch::ScratchConfig};
use anyhow::Result;
use discovery::settings::environment::{ENABLE, SELECT};
use discovery::{Candidate, settings::Source};
use probe::Context;
use probe::child::Variables;
use probe::installed::{SearchPath, is_same_file};
use std::path::{Path, PathBuf};

pub struct Addition {
    pub alone: Diagnosis,
    /// What goes wrong when it joins the other drivers, as words that follow its name.
    pub harm: Option<String>,
    /// The drivers in whose place it works without harm, if there are such.
    pub rivals: Vec<ConflictingDriver>,
}

impl Addition {
    /// What two trials have shown together.
    fn and(mut self, other: Addition) -> Addition {
        let cannot_replace = |it: &Addition| it.harm.is_some() && it.rivals.is_empty();
        if cannot_replace(&self) || cannot_replace(&other) {
            self.rivals.clear();
        } else {
            let is_new = |rival: &ConflictingDriver| self.rivals.iter().all(|known| known.library != rival.library);
            let more: Vec<_> = other.rivals.into_iter().filter(is_new).collect();
            self.rivals.extend(more);
        }
        Addition { harm: self.harm.or(other.harm), ..self }
    }
}

pub struct ConflictingDriver {
    /// A pattern that names it, and not the new driver.
    pub name: String,
    pub file: Option<PathBuf>,
    library: PathBuf,
}

pub struct UnsafePlugin {
    pub pattern: String,
    pub is_layer: bool,
    /// Words that follow its name.
    pub why: String,
}

pub struct NumberedDevice {
    /// An index into the candidates of [`Context::drivers`].
    pub driver: usize,
    pub types: u64,
    pub name: Vec<u8>,
    pub uuid: Option<[u8; 16]>,
}

fn on_own_loader(context: &Context) -> Context {
    Context { loader_is_given: true, ..context.with_changes(&Variables::default()) }
}

fn new_plugin(role: Role, library: &Path) -> Plugin {
    let candidate = Candidate::new(Source::System("the command line".into()), Ok(library.into()));
    observe::located(role, candidate, &SearchPath::of_process())
}

/// Tries a driver alone, and then with those that are registered. `system_name` is its name, if it is to go into
/// the system's folder.
pub fn try_addition(context: &Context, library: &Path, system_name: Option<&str>) -> Result<Addition> {
    let own = try_among_drivers(context, library, system_name)?;
    if system_name.is_none() || !matches!(own.alone.verdict, Verdict::Ok | Verdict::NoDevice) {
        return Ok(own);
    }
    // There it also meets what this user has left out. Another make of loader leaves nothing out.
    let mut of_others = context.without_steering().without_own_configuration();
    if observe::foreign_loader(context)?.is_some() {
        of_others = of_others.with_variables(&[(SELECT, "*"), (ENABLE, "*")]);
    }
    if of_others.chosen_libraries() == context.chosen_libraries() {
        return Ok(own);
    }
    Ok(own.and(try_among_drivers(&of_others, library, system_name)?))
}

fn try_among_drivers(context: &Context, library: &Path, system_name: Option<&str>) -> Result<Addition> {
    let context = &on_own_loader(context);
    let mut facts = observe::registrations(context)?;
    facts.machine = observe::machine(&facts.settings);
    let id = facts.plugins.len();
    facts.plugins.push(new_plugin(Role::Unregistered, library));
    observe::try_all_alone(context, &mut facts, id..id + 1)?;
    if facts.plugins[id].device_count_alone() == 0 {
        observe::investigate(context, &mut facts, &[id])?;
    }
    let alone = explain::diagnosis_with_cause(&facts, id);

    let is_registered = facts.loaded_plugins().into_iter().any(|other| {
        let paths = facts.plugins[other].path.as_deref().zip(facts.plugins[id].path.as_deref());
        paths.is_some_and(|(registered, new)| is_same_file(registered, new))
    });
    if facts.plugins[id].platforms_alone().is_empty() || is_registered {
        return Ok(Addition { alone, harm: None, rivals: Vec::new() });
    }
    observe::try_all_alone(context, &mut facts, 0..id)?;
    let mut clashes = observe::clashes_with(context, &facts, id, system_name, &[])?;
    let harm = clashes.first().map(|clash| explain::harm(&facts, clash, id));
    let mut left_out = Vec::new();
    while let Some(clash) = clashes.first() {
        let others: Vec<_> = clash.plugins.iter().copied().filter(|&other| other != id).collect();
        let Some(rival) = least_useful(&facts.plugins, &others).filter(|&it| facts.plugins[it].role == Role::Driver)
        else {
            return Ok(Addition { alone, harm, rivals: Vec::new() });
        };
        left_out.push(rival);
        clashes = observe::clashes_with(context, &facts, id, system_name, &left_out)?;
    }
    let all: Vec<_> = facts.plugins.into_iter().map(|plugin| plugin.candidate).collect();
    let describe = |id: usize| {
        let file = if let Source::File(file) = &all[id].source { Some(file.clone()) } else { None };
        ConflictingDriver { name: discovery::distinct_name(&all[id], &all), file, library: all[id].library.clone() }
    };
    Ok(Addition { alone, harm, rivals: left_out.into_iter().map(describe).collect() })
}

pub fn try_layer(context: &Context, library: &Path) -> Result<Diagnosis> {
    let context = &on_own_loader(context);
    let mut facts = observe::registrations(context)?;
    let id = facts.plugins.len();
    facts.plugins.push(new_plugin(Role::Layer, library));
    observe::try_all_alone(context, &mut facts, id..id + 1)?;
    observe::investigate(context, &mut facts, &[id])?;
    Ok(diagnosis_alone(&facts.plugins, id))
}

/// The layers that start, first called first, each with the name that it gives itself.
pub fn working_layers(context: &Context) -> Result<Vec<(PathBuf, Option<String>)>> {
    let context = &on_own_loader(context);
    let mut facts = observe::registrations(context)?;
    let ids: Vec<_> = facts.plugins_in(Role::Layer).map(|(id, _)| id).collect();
    observe::try_all_alone(context, &mut facts, ids.iter().copied())?;
    let works = |id: &usize| explain::diagnosis(&facts.plugins, *id).verdict == Verdict::Ok;
    let describe = |id: usize| {
        let plugin = &facts.plugins[id];
        (plugin.candidate.library.clone(), plugin.loaded().and_then(|loaded| loaded.layer_name.clone()))
    };
    Ok(ids.into_iter().rev().filter(works).map(describe).collect())
}

/// The least that must be left out so that a program neither crashes nor hangs.
pub fn unsafe_plugins(context: &Context) -> Result<Vec<UnsafePlugin>> {
    let facts = observe::behaviour(&on_own_loader(context))?;
    let mut found: Vec<(usize, String)> = Vec::new();
    for (id, plugin) in facts.plugins.iter().enumerate().filter(|(_, plugin)| plugin.is_loaded) {
        found.extend(plugin.death_alone().or(plugin.bad_exit_alone()).map(|failure| (id, failure.text.clone())));
    }
    for clash in &facts.clashes {
        let is_mended = clash.plugins.iter().any(|id| found.iter().any(|(known, _)| known == id));
        if clash.observation.failure.is_some() && !is_mended && !matches!(clash.symptom, Symptom::Loss(_)) {
            found.extend(least_useful(&facts.plugins, &clash.plugins).map(|id| (id, explain::harm(&facts, clash, id))));
        }
    }
    found.extend(dies_in_kernel(&facts).filter(|(id, _)| !found.iter().any(|(known, _)| known == id)));
    let describe = |(id, why): (usize, String)| {
        let plugin: &Plugin = &facts.plugins[id];
        UnsafePlugin { pattern: plugin.name.clone(), is_layer: plugin.role == Role::Layer, why }
    };
    Ok(found.into_iter().map(describe).collect())
}

/// The driver that took the program down while it built or ran a kernel, with no other driver's help.
fn dies_in_kernel(facts: &Facts) -> Option<(usize, String)> {
    let failure = facts.programs.failure.as_ref().filter(|failure| failure.phase == Phase::Kernel)?;
    let platform =
        facts.programs.platforms.iter().rfind(|platform| platform.devices.iter().any(|it| it.fails_kernel()))?;
    let id = platform.plugin.filter(|&id| facts.clashes.iter().all(|clash| clash.symptom != Symptom::Kernel(id)))?;
    Some((id, failure.text.clone()))
}

/// The devices in the order of their numbers, or how the program that listed them went wrong.
pub fn numbered_devices(context: &Context) -> Result<Result<Vec<NumberedDevice>, String>> {
    let context = &on_own_loader(context);
    let mut facts = observe::registrations(context)?;
    let mut observation =
        scratch::list_devices(context, &facts, facts.loaders.observed.as_ref(), &ScratchConfig::real().unhidden())?;
    if let Some(death) = observation.death() {
        return Ok(Err(death.text.clone()));
    }
    // A platform whose code is in a helper library is known only by comparing.
    if observation.platforms.iter().any(|platform| platform.plugin.is_none()) {
        let drivers: Vec<_> = facts.plugins_in(Role::Driver).map(|(id, _)| id).collect();
        observe::try_all_alone(context, &mut facts, drivers)?;
        observe::identify(&facts.plugins, &|_| true, &mut observation);
    }
    let mut devices = Vec::new();
    for platform in observation.platforms {
        for device in platform.devices {
            let driver = platform.plugin.unwrap_or_default();
            devices.push(NumberedDevice { driver, types: device.types, name: device.name.into(), uuid: device.uuid });
        }
    }
    Ok(Ok(devices))
}
