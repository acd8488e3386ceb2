//! The drivers and layers: who loads them, and what each does alone.

use super::child::run_child;
use crate::in_child::Request;
use crate::model::facts::Facts;
use crate::model::loaders::Loader;
use crate::model::observation::Observation;
use crate::model::plugin::{Plugin, PluginId, Role};
use anyhow::Result;
use discovery::Candidate;
use discovery::settings::{Source, environment::*};
use discovery::text;
use probe::Context;
use probe::child::Variables;
use probe::installed::{self, SearchPath};
use std::{fs, path::Path, path::PathBuf};

pub fn of_candidates(role: Role, candidates: Vec<Candidate>, search_path: &SearchPath) -> Vec<Plugin> {
    let name_of = |candidate: &Candidate| {
        let has_library = !candidate.library.as_os_str().is_empty();
        if has_library { discovery::distinct_name(candidate, &candidates) } else { candidate.name() }
    };
    let names: Vec<_> = candidates.iter().map(name_of).collect();
    let plugin = |(candidate, name): (Candidate, String)| {
        let is_chosen = candidate.skip.is_none();
        Plugin { name, is_chosen, is_loaded: is_chosen, ..located(role, candidate, search_path) }
    };
    candidates.into_iter().zip(names).map(plugin).collect()
}

pub fn located(role: Role, candidate: Candidate, search_path: &SearchPath) -> Plugin {
    let path = search_path.resolve(&candidate.library);
    let foreign_architecture = path.as_deref().and_then(installed::foreign_architecture);
    let foreign_architecture = foreign_architecture.map(|architecture| format!("{architecture:?}"));
    let has_untidy_file = matches!(&candidate.source, Source::File(file) if is_untidy(file));
    Plugin { path, foreign_architecture, has_untidy_file, ..Plugin::new(role, candidate) }
}

fn is_untidy(file: &Path) -> bool {
    let Ok(bytes) = text::read_file(file) else { return false };
    text::library_line(&bytes).is_ok_and(|line| line != bytes.strip_suffix(b"\n").unwrap_or(&bytes))
}

/// Another make of loader knows neither this project's folders nor its settings, and may have a folder of its own.
pub fn mark_those_of_foreign_loader(facts: &mut Facts, search_path: &SearchPath) {
    let Some(loader) = facts.foreign_loader().cloned() else { return };
    for plugin in &mut facts.plugins {
        let is_in_known_variable = matches!(plugin.candidate.source, Source::Variable(name) if loader.knows(name));
        plugin.is_loaded = match plugin.role {
            Role::Layer => is_in_known_variable || (loader.knows(LAYER_PATH) && !is_users(plugin, &facts.settings)),
            // On Windows all loaders read the same places.
            _ => is_in_known_variable || (cfg!(windows) && is_registered_with_system(plugin)),
        };
    }
    for file in files_of(&loader, facts) {
        let source = Source::File(file.clone());
        let is_it = |plugin: &&mut Plugin| plugin.role == Role::Driver && plugin.candidate.source == source;
        match facts.plugins.iter_mut().find(is_it) {
            Some(plugin) if matches!(plugin.candidate.skip, Some(discovery::Skip::Hidden(_))) => {
                let hidden = plugin.candidate.skip.take();
                *plugin = located(Role::Driver, Candidate::from_file(&file, false), search_path);
                (plugin.candidate.skip, plugin.is_loaded) = (hidden, true);
            }
            Some(plugin) => plugin.is_loaded = true,
            None => {
                let mut candidate = Candidate::from_file(&file, false);
                // A loader in a prefix of its own finds a bare name beside itself.
                let beside = loader.path.with_file_name("").join(&candidate.library);
                if beside.is_file() {
                    candidate.library = beside;
                }
                facts.plugins.push(Plugin { is_loaded: true, ..located(Role::Driver, candidate, search_path) });
            }
        }
    }
}

fn is_users(plugin: &Plugin, settings: &discovery::settings::Settings) -> bool {
    plugin.file().zip(settings.places.user.as_ref()).is_some_and(|(file, user)| file.starts_with(user))
}

fn is_registered_with_system(plugin: &Plugin) -> bool {
    use discovery::Skip::{Disabled, NotSelected};
    matches!(plugin.candidate.source, Source::System(_))
        && matches!(plugin.candidate.skip, None | Some(Disabled { .. } | NotSelected(_)))
}

/// The `.icd` files that another make of loader reads.
fn files_of(loader: &Loader, facts: &Facts) -> Vec<PathBuf> {
    let named = |variable| facts.settings.environment.get(variable).filter(|_| loader.knows(variable)).map(Path::new);
    let Some(usual) = named(VENDOR_PATH).or(loader.vendor_folder.as_deref()) else { return Vec::new() };
    let place = named(VENDORS).unwrap_or(usual);
    if place.extension().is_some_and(|extension| extension == "icd") {
        let registered = usual.join(place);
        return vec![if registered.exists() { registered } else { place.to_owned() }];
    }
    [icd_files_in(place), loader.own_folder.as_deref().map(icd_files_in).unwrap_or_default()].concat()
}

pub fn icd_files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map_while(Result::ok);
    let mut files: Vec<_> = entries.map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "icd"));
    files.sort();
    files
}

/// Adds the drivers that are registered in the usual places, if a variable replaces those.
pub fn add_hidden_by_variable(context: &Context, facts: &mut Facts, search_path: &SearchPath) {
    let is_set = |name: &&str| facts.settings.environment.get(name).is_some();
    let Some(variable) = [VENDORS, VENDOR_PATH].into_iter().find(is_set) else { return };
    for candidate in context.without_steering().drivers().candidates {
        let plugin = located(Role::HiddenBy(variable), candidate, search_path);
        if plugin.path.as_ref().is_some_and(|path| !has_library(&facts.plugins, path)) {
            facts.plugins.push(plugin);
        }
    }
}

pub fn has_library(plugins: &[Plugin], library: &Path) -> bool {
    plugins.iter().filter_map(|plugin| plugin.path.as_deref()).any(|known| installed::is_same_file(known, library))
}

/// A driver that the user has left out is not opened, unless programs open it all the same.
pub fn is_to_be_tried(plugin: &Plugin) -> bool {
    let has_library = !plugin.candidate.library.as_os_str().is_empty();
    has_library && (plugin.is_loaded || plugin.candidate.skip.is_none())
}

pub fn try_alone(context: &Context, plugin: &Plugin, loader: Option<&Loader>) -> Result<Observation> {
    let library = plugin.candidate.library.clone().into();
    if plugin.role == Role::Layer {
        let loader = loader.map(|loader| loader.path.clone().into());
        return run_child(context, &Request::Layer { library, loader }, &Variables::without_layers());
    }
    let request = Request::Drivers { libraries: vec![library], runs_kernel: false, is_traced: false };
    run_child(context, &request, &Variables::isolating())
}

pub fn try_all_alone(context: &Context, facts: &mut Facts, ids: impl IntoIterator<Item = PluginId>) -> Result<()> {
    let ids: Vec<PluginId> = ids.into_iter().filter(|&id| is_to_be_tried(&facts.plugins[id])).collect();
    let try_one = |&id: &PluginId| try_alone(context, &facts.plugins[id], facts.loaders.observed.as_ref());
    let observations = context.children.for_each("Trying each alone", &ids, try_one)?;
    for (id, observation) in ids.into_iter().zip(observations) {
        record(&mut facts.plugins[id], observation);
    }
    mark_repeats(&mut facts.plugins);
    Ok(())
}

pub fn record(plugin: &mut Plugin, alone: Observation) {
    if let Some(path) = alone.libraries.first().and_then(|loaded| loaded.path.as_ref()) {
        (plugin.path, plugin.foreign_architecture) = (Some(path.into()), None);
    }
    plugin.alone = Some(alone);
}

pub fn mark_repeats(plugins: &mut [Plugin]) {
    let mapped_file = |plugin: &Plugin| plugin.loaded().and_then(|loaded| loaded.path.clone());
    for id in 0..plugins.len() {
        let Some(file) = mapped_file(&plugins[id]) else { continue };
        let plugin = &plugins[id];
        let has_same_library = |earlier: &Plugin| {
            let is_rival = (earlier.is_chosen && plugin.is_chosen) || (earlier.is_loaded && plugin.is_loaded);
            let is_same = |other: std::ffi::OsString| installed::is_same_file(other.as_ref(), file.as_ref());
            earlier.role == plugin.role && is_rival && mapped_file(earlier).is_some_and(is_same)
        };
        // Of the two, the one that programs load is the one that counts.
        match plugins[..id].iter().position(has_same_library) {
            Some(earlier) if plugin.is_loaded && !plugins[earlier].is_loaded => plugins[earlier].repeats = Some(id),
            earlier => plugins[id].repeats = earlier,
        }
    }
}
