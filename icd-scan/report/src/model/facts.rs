//! All that was observed.

use super::clash::Clash;
use super::loaders::{Loader, Loaders};
use super::machine::Machine;
use super::observation::Observation;
use super::plugin::{Plugin, PluginId, Role};
use super::{permission::BlockingFile, program::ProgramKind};
use discovery::settings::{Settings, Source, environment};
use discovery::{Place, marks::Record};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub struct Facts {
    pub settings: Settings,
    /// The user's environment. Bytes that are not UTF-8 are replaced.
    pub variables: BTreeMap<String, String>,
    pub program: Option<PathBuf>,
    /// What keeps settings from reaching that program, if anything does.
    pub program_kind: Option<ProgramKind>,
    pub is_program_absent: bool,
    pub environment: Option<Environment>,
    pub plugins: Vec<Plugin>,
    pub driver_places: Vec<Place>,
    pub layer_places: Vec<Place>,
    /// What keeps this user out of a place or a settings file, for each that has such a thing.
    pub closed_places: Vec<(PathBuf, BlockingFile)>,
    pub loaders: Loaders,
    /// What a program got from [`Loaders::observed`].
    pub programs: Observation,
    /// What it got from this project's loader, if that is another.
    pub with_own_loader: Option<Observation>,
    /// What it got from this project's loader with no device hidden, if a setting hides some.
    pub unhidden: Option<Observation>,
    /// What it got by opening `libOpenCL.so`, if that is another loader.
    pub with_unversioned: Option<Observation>,
    /// What it got from [`Loaders::of_programs`], if the observed one is an environment's.
    pub outside_environment: Option<Observation>,
    pub clashes: Vec<Clash>,
    /// The failed starts that the loader remembers, of programs that still exist.
    pub records: Vec<Record>,
    /// Whether a program that dies in a driver's start works at its next.
    pub is_protected: bool,
    pub machine: Machine,
}

/// A virtual environment of Python's, or one of conda's.
pub struct Environment {
    pub prefix: PathBuf,
    /// The one that its programs bring along. The report then speaks for those.
    pub loader: Option<PathBuf>,
}

impl Facts {
    /// With nothing observed yet but these.
    pub fn new(settings: Settings, loaders: Loaders) -> Self {
        Facts {
            settings,
            variables: BTreeMap::new(),
            program: None,
            program_kind: None,
            is_program_absent: false,
            environment: None,
            plugins: Vec::new(),
            driver_places: Vec::new(),
            layer_places: Vec::new(),
            closed_places: Vec::new(),
            loaders,
            programs: Observation::default(),
            with_own_loader: None,
            unhidden: None,
            with_unversioned: None,
            outside_environment: None,
            clashes: Vec::new(),
            records: Vec::new(),
            is_protected: false,
            machine: Machine::default(),
        }
    }

    pub fn plugins_in(&self, role: Role) -> impl Iterator<Item = (PluginId, &Plugin)> {
        self.plugins.iter().enumerate().filter(move |(_, plugin)| plugin.role == role)
    }

    /// Those that the observed loader opens, in its order.
    pub fn loaded_plugins(&self) -> Vec<PluginId> {
        (0..self.plugins.len()).filter(|&id| self.plugins[id].is_loaded).collect()
    }

    /// Puts a new driver where this project's loader would load it: first if it is the user's, and else by its name.
    pub fn insert_new(&self, members: &mut Vec<PluginId>, new: PluginId, system_name: Option<&str>) {
        let places = &self.settings.places;
        let comes_later = |id: &PluginId| match (self.plugins[*id].file(), system_name, places.system_vendors.first()) {
            (Some(file), Some(name), Some(folder)) if file.starts_with(folder) => {
                *file > *folder.join(format!("{name}.icd"))
            }
            (Some(file), Some(_), _) => places.system_vendors.iter().any(|later| file.starts_with(later)),
            _ => system_name.is_none(),
        };
        members.insert(members.iter().position(comes_later).unwrap_or(members.len()), new);
    }

    pub fn records_of(&self, id: PluginId) -> impl Iterator<Item = &Record> {
        let Plugin { candidate, role, .. } = &self.plugins[id];
        self.records.iter().filter(move |it| it.library == candidate.library && it.is_layer == (*role == Role::Layer))
    }

    /// The observed loader, if it is of another make.
    pub fn foreign_loader(&self) -> Option<&Loader> {
        self.loaders.observed.as_ref().filter(|loader| !loader.is_ocl_loader)
    }

    /// The environment whose loader the report speaks for.
    pub fn observed_environment(&self) -> Option<&Environment> {
        self.environment.as_ref().filter(|environment| environment.loader.is_some())
    }

    /// Whether the observed loader is not the one that programs find by its name.
    pub fn has_chosen_loader(&self) -> bool {
        self.loaders.is_given || self.observed_environment().is_some()
    }

    /// The list in a variable, with `item` at its head.
    pub fn with_first(&self, name: &str, item: &str) -> String {
        let others = self.variable(name).into_iter().flat_map(|list| list.split(':')).filter(|other| *other != item);
        [item].into_iter().chain(others).collect::<Vec<_>>().join(":")
    }

    /// The variable, and its value, with which programs take `library` before all others of its name.
    pub fn preloading(&self, library: &Path) -> (&'static str, String) {
        let path = library.to_string_lossy();
        // The linker splits LD_PRELOAD at blanks too.
        match path.rsplit_once('/') {
            Some((folder, _)) if path.contains(' ') => ("LD_LIBRARY_PATH", self.with_first("LD_LIBRARY_PATH", folder)),
            _ => ("LD_PRELOAD", self.with_first("LD_PRELOAD", &path)),
        }
    }

    /// What programs would get if no setting hid a device.
    pub fn programs_unhidden(&self) -> &Observation {
        match &self.unhidden {
            Some(observation) if self.foreign_loader().is_none() => observation,
            _ => &self.programs,
        }
    }

    /// What this project's loader gives, or the one that stands in for it.
    pub fn own_observation(&self) -> &Observation {
        self.with_own_loader.as_ref().unwrap_or(&self.programs)
    }

    /// The option that a source stands for. The command passes its options on to the loader as variables.
    pub fn option_behind(&self, source: &Source) -> Option<&'static str> {
        let options = [
            (environment::SELECT, "--select"),
            (environment::DISABLE, "--disable"),
            (environment::ENABLE, "--enable"),
            (environment::VISIBLE_DEVICES, "--devices"),
            (environment::PROGRAM, "--program"),
        ];
        let (name, option) = options.into_iter().find(|(name, _)| *source == Source::Variable(name))?;
        if self.variables.contains_key(name) { None } else { Some(option) }
    }

    /// Whether options of `run` are in force.
    pub fn is_preview(&self) -> bool {
        let names = [environment::SELECT, environment::DISABLE, environment::ENABLE, environment::VISIBLE_DEVICES];
        let is_option = |name| self.option_behind(&Source::Variable(name)).is_some();
        names.into_iter().any(|name| self.settings.environment.get(name).is_some() && is_option(name))
    }

    /// A source as the user knows it.
    pub fn name_of(&self, source: &Source) -> String {
        self.option_behind(source).map_or(source.to_string(), str::to_owned)
    }

    /// An empty variable counts as unset.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }
}
