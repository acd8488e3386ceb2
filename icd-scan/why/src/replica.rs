//! A child of the command that is like the program in chosen ways.

use crate::in_child::{LibraryToLoad, Note, Request};
use crate::model::facts::{Client, Difference, Facts, Symptom};
use crate::model::listing::{Listing, device_count};
use crate::model::process::RunStage;
use anyhow::Result;
use discovery::settings::environment::{FILENAMES, PROGRAM, STEERING, VENDORS};
use probe::Context;
use probe::child::{Job, NOWHERE, Outcome, Variables};
use probe::installed::PATH_VARIABLE;
use std::path::{Path, PathBuf};

/// Some libraries cannot live outside their program. A replica goes on without up to this many.
const MOST_LEFT_OUT: usize = 8;

#[derive(Clone)]
pub struct Replica {
    pub request: Request,
    pub variables: Variables,
}

impl Replica {
    pub fn plain(loader: &Path) -> Self {
        let request = Request { loader: loader.into(), is_loader_global: true, ..Request::default() };
        Replica { request, variables: Variables::default() }
    }

    /// A plain process that can show the symptom, but for these differences.
    pub fn of(facts: &Facts, client: &Client, symptom: Option<&Symptom>, differences: &[Difference]) -> Self {
        let mut replica = Replica::plain(facts.plain_loader.as_ref().map_or(&facts.own_loader, |loader| &loader.path));
        match symptom {
            Some(Symptom::Loss(lost)) => {
                replica.request.loader = facts.available[*lost].loader.clone().into();
                replica.request.doubtful_drivers.extend(facts.available[*lost].platform.driver.clone());
            }
            Some(Symptom::Failure(platforms)) => replica.request.kernel_on = platforms.clone(),
            None => {}
        }
        // The loader is last, since a static one overrules the variables.
        for difference in differences.iter().filter(|difference| **difference != Difference::Loader) {
            replica.add(client, difference);
        }
        replica.request.libraries.reverse();
        if differences.contains(&Difference::Loader) {
            replica.take_loader_of(facts, client);
        }
        replica
    }

    fn add(&mut self, client: &Client, difference: &Difference) {
        let process = &client.process;
        match difference {
            Difference::Loader => {}
            Difference::Folder => self.request.folder = Some(process.folder.clone().into()),
            Difference::ProgramName => {
                let names = [&process.started_as, &process.executable].map(|file| file.file_name().unwrap_or_default());
                let names = names.into_iter().chain([process.executable.as_os_str()]);
                self.variables.set(PROGRAM, std::env::join_paths(names).unwrap_or_default());
            }
            Difference::Library(library) => self.request.libraries.push(LibraryToLoad {
                path: client.library(library.id).into(),
                global_rank: library.is_global.then_some(library.id),
                is_late: library.is_global && process.libraries[library.id].moment == RunStage::Later,
            }),
            Difference::Variable(at) => match &client.changed_variables[*at] {
                variable if variable.value.is_none() => self.variables.unset(&variable.name),
                variable => self.variables.set(&variable.name, variable.value.as_deref().unwrap_or_default()),
            },
        }
    }

    fn take_loader_of(&mut self, facts: &Facts, client: &Client) {
        self.request.is_loader_global = !client.opens_loader_itself && !client.loader.is_static;
        if !client.loader.is_static {
            self.request.loader = client.loader.path.clone().into();
            return;
        }
        // It cannot be loaded without its program. Ours stands in for it, with just the drivers that it has opened.
        self.request.loader = facts.own_loader.clone().into();
        STEERING.iter().for_each(|name| self.variables.unset(name));
        self.variables.set(VENDORS, NOWHERE);
        self.variables.set("XDG_CONFIG_HOME", NOWHERE);
        let drivers = client.drivers.iter().map(|&driver| client.library(driver));
        self.variables.set(FILENAMES, std::env::join_paths(drivers).unwrap_or_default());
    }

    pub fn run(&self, context: &Context) -> Result<Listing> {
        Ok(self.run_for_loader(context)?.0)
    }

    /// With the file that the loader's name has led to.
    pub fn run_for_loader(&self, context: &Context) -> Result<(Listing, Option<PathBuf>)> {
        let mut children = context.children.with_variables(&self.variables);
        let mut request = self.request.clone();
        let mut has_linkers_variables = true;
        loop {
            let mut outcome: Outcome<bool> = children.run(&Job::Replica(serde_json::to_value(&request)?))?;
            // This command cannot start on a C library that the program brings with it.
            if outcome.posts.is_empty() && std::mem::take(&mut has_linkers_variables) {
                let mut usual = Variables::default();
                for name in [PATH_VARIABLE, "LD_PRELOAD"] {
                    usual.set(name, context.variable(name).unwrap_or_default());
                }
                children = children.with_variables(&usual);
                continue;
            }
            let (mut listing, mut loader, mut loading) = (Listing::default(), None, None);
            for note in outcome.posts.drain(..).filter_map(|post| serde_json::from_value(post).ok()) {
                match note {
                    Note::Loading(library) => loading = Some(library),
                    Note::Loaded => loading = None,
                    Note::Loader(file) => loader = Some(file.into()),
                    Note::Platforms(platforms) => (listing.platforms, listing.is_complete) = (platforms, true),
                    Note::LinkError(error) => listing.link_errors.push(error),
                    Note::KernelFailure(how) => listing.failure = Some(how),
                    Note::Libraries(files) => listing.libraries = files.into_iter().map(PathBuf::from).collect(),
                }
            }
            match loading {
                Some(fatal) if self.request.libraries.len() - request.libraries.len() < MOST_LEFT_OUT => {
                    request.libraries.retain(|library| library.path != fatal);
                    continue;
                }
                None if outcome.answer.is_none() => listing.failure = Some(outcome.failure()),
                _ => {}
            }
            return Ok((listing, loader));
        }
    }
}

/// Whether a replica has the symptom.
pub fn shows(facts: &Facts, symptom: &Symptom, listing: &Listing) -> bool {
    match symptom {
        Symptom::Loss(lost) => {
            let wanted = &facts.available[*lost].platform;
            let has_answer = listing.is_complete || listing.failure.is_some();
            has_answer && device_count(&listing.platforms, &wanted.name) < wanted.devices.len()
        }
        Symptom::Failure(_) => listing.failure.is_some(),
    }
}
