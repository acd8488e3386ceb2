//! What every subcommand works from.

use crate::child::{NOWHERE, Runner, Variables};
use crate::installed;
use discovery::Search;
use discovery::settings::{Environment, Settings, Source, environment};
use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

pub struct Context {
    pub settings: Settings,
    /// The canonical path of this project's loader, or of the one that `--loader` names.
    pub loader: Option<PathBuf>,
    pub loader_is_given: bool,
    pub timeout_is_given: bool,
    /// The program that the command speaks about, if one is named.
    pub program: Option<PathBuf>,
    pub children: Runner,
}

impl Context {
    pub fn new(loader: Option<PathBuf>, children: Runner) -> Self {
        let settings = read_settings(children.variables());
        Context { settings, loader, loader_is_given: false, timeout_is_given: false, program: None, children }
    }

    /// As if these variables were set, for the settings and for every child. The files are read again.
    pub fn with_variables(&self, variables: &[(&str, impl AsRef<OsStr>)]) -> Context {
        let mut changes = Variables::default();
        for (name, value) in variables {
            changes.set(name, value);
        }
        self.with_changes(&changes)
    }

    pub fn with_changes(&self, changes: &Variables) -> Context {
        let children = self.children.with_variables(changes);
        Context {
            settings: read_settings(children.variables()),
            loader: self.loader.clone(),
            loader_is_given: self.loader_is_given,
            timeout_is_given: self.timeout_is_given,
            program: self.program.clone(),
            children,
        }
    }

    /// With the settings that `programs` has for this one. It may be a name or a path.
    pub fn for_program(self, program: Option<&Path>) -> Context {
        let Some(program) = program else { return self };
        // A program that is started through a link answers to both paths.
        let file = installed::find_program(program).and_then(|file| std::path::absolute(file).ok());
        let real_file = file.as_deref().map(installed::canonical);
        let paths = [file.as_deref().or(Some(program)), real_file.as_deref()].into_iter().flatten();
        // The list has no way to write a path with a colon in it.
        let names =
            std::env::join_paths(paths.clone()).or_else(|_| std::env::join_paths(paths.filter_map(Path::file_name)));
        let names = names.unwrap_or_default();
        Context { program: Some(program.to_owned()), ..self.with_variables(&[(environment::PROGRAM, names)]) }
    }

    /// A variable's value, as the children get it. An empty one is still set.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        self.children.variables().get(name)
    }

    pub fn drivers(&self) -> Search {
        self.drivers_of(self.loader.as_deref())
    }

    /// What that copy of this project's loader finds. It may read a folder twice, and each file is listed once.
    pub fn drivers_of(&self, loader: Option<&Path>) -> Search {
        let mut search = discovery::drivers(&self.settings, &|| loader.map(Path::to_owned));
        let (mut folders, mut files) = (HashSet::new(), HashSet::new());
        let is_new = |seen: &mut HashSet<PathBuf>, source: &Source| match source {
            Source::File(path) => seen.insert(path.clone()),
            _ => true,
        };
        search.places.retain(|place| is_new(&mut folders, &place.source));
        search.candidates.retain(|candidate| is_new(&mut files, &candidate.source));
        search
    }

    /// The libraries of the drivers that this project's loader would open, in its order.
    pub fn chosen_libraries(&self) -> Vec<PathBuf> {
        self.drivers().candidates.into_iter().filter(|it| it.skip.is_none()).map(|it| it.library).collect()
    }

    /// With none of this shell's variables for the loader.
    pub fn without_steering(&self) -> Context {
        let mut changes = Variables::default();
        for name in environment::STEERING {
            changes.unset(name);
        }
        self.with_changes(&changes)
    }

    /// As a user sees the machine who has no configuration of their own.
    pub fn without_own_configuration(&self) -> Context {
        self.with_variables(&[(if cfg!(windows) { "APPDATA" } else { "XDG_CONFIG_HOME" }, NOWHERE)])
    }
}

fn read_settings(variables: &Variables) -> Settings {
    Settings::read(Environment::new(discovery::os::is_privileged(), &|name| variables.get(name)))
}
